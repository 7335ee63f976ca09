/* Each cell has points of its own, as the heat flux and the stress jump between cells. They are equidistant in the
 * reference cell, where VTK expects them. The arrays follow the XML as raw bytes, each after its length. */
#include "app/output/vtu.h"
#include "app/output/authorship.h"
#include "app/output/vtk_cells.h"

enum { CHUNK_POINTS = 1 << 19 };

/* The equation's own arrays come first. */
typedef enum {
  MATERIAL = MAX_FIELD_ARRAYS,
  LEVEL,
  ERROR,
  RANK,
  POINTS,
  CONNECTIVITY,
  OFFSETS,
  TYPES,
  ARRAY_COUNT
} ArrayId;

typedef struct {
  const char *opens, *name, *type, *closes; /* the XML elements that begin before it and end after it */
  int components, bytes;
  bool per_point;
} Array;

static const Array common_arrays[ARRAY_COUNT] = {
    [MATERIAL] = {"</PointData>\n<CellData>\n", "material", "Int32", "", 1, 4, false},
    {"", "level", "Int32", "", 1, 4, false},
    {"", "error", "Float64", "", 1, 8, false},
    {"", "rank", "Int32", "</CellData>\n", 1, 4, false},
    {"<Points>\n", "Points", "Float64", "</Points>\n", 3, 8, true},
    {"<Cells>\n", "connectivity", "Int64", "", 1, 8, true},
    {"", "offsets", "Int64", "", 1, 8, false},
    {"", "types", "UInt8", "</Cells>\n", 1, 1, false}};

typedef struct {
  const Model *model;
  const FieldArrays *field;
  const double *solution, *errors;
  Array arrays[ARRAY_COUNT];
  Basis basis;
  int rank, points_per_cell;
  int order[MAX_SAMPLES];         /* for each of VTK's nodes, the point that it is */
  size_t cell_bytes[ARRAY_COUNT]; /* 0 for an array that is left out */
  MPI_Offset start[ARRAY_COUNT];  /* of each array's data in the file */
  char *buffers[ARRAY_COUNT];
  MPI_File file;
  int error; /* the first of MPI's on this rank */
} Writer;

static void write_bytes(Writer *writer, MPI_Offset at, const void *data, size_t bytes) {
  if (writer->error != MPI_SUCCESS || bytes == 0) return;
  MPI_Status status;
  int written = 0;
  writer->error = MPI_File_write_at(writer->file, at, data, (int)bytes, MPI_BYTE, &status);
  if (writer->error == MPI_SUCCESS) MPI_Get_count(&status, MPI_BYTE, &written);
  if (writer->error == MPI_SUCCESS && written != (int)bytes) writer->error = MPI_ERR_NO_SPACE;
}

/* Every rank composes the XML, to learn where the arrays start. */
static PetscErrorCode write_frame(Writer *writer) {
  PetscFunctionBeginUser;
  const int64_t cells = writer->model->mesh->global_cell_count;
  char *xml;
  size_t length;
  FILE *text = open_memstream(&xml, &length);
  PetscCheck(text, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  fprintf(text,
          FIELD_OPENING "\"1.0\" byte_order=\"%s\" header_type=\"UInt64\">\n"
                        "<UnstructuredGrid>\n<Piece NumberOfPoints=\"%" PRId64 "\" NumberOfCells=\"%" PRId64 "\">\n",
          __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "LittleEndian" : "BigEndian", cells * writer->points_per_cell,
          cells);
  fprintf(text, "<PointData Scalars=\"%s\" Vectors=\"%s\">\n", writer->field->scalars, writer->field->vectors);
  const Array *arrays = writer->arrays;
  uint64_t sizes[ARRAY_COUNT] = {0}, offset = 0;
  for (int a = 0; a < ARRAY_COUNT; a++) {
    if (!writer->cell_bytes[a]) continue;
    fprintf(text,
            "%s<DataArray type=\"%s\" Name=\"%s\" NumberOfComponents=\"%d\" format=\"appended\" offset=\"%" PRIu64
            "\"/>\n%s",
            arrays[a].opens, arrays[a].type, arrays[a].name, arrays[a].components, offset, arrays[a].closes);
    sizes[a] = (uint64_t)cells * writer->cell_bytes[a];
    offset += sizeof sizes[a];
    writer->start[a] = (MPI_Offset)offset;
    offset += sizes[a];
  }
  fputs("</Piece>\n</UnstructuredGrid>\n<AppendedData encoding=\"raw\">\n_", text);
  PetscCheck(fclose(text) == 0, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  for (int a = 0; a < ARRAY_COUNT; a++) writer->start[a] += (MPI_Offset)length;

  static const char closing[] = "\n</AppendedData>\n</VTKFile>\n";
  if (writer->rank == 0) {
    write_bytes(writer, 0, xml, length);
    for (int a = 0; a < ARRAY_COUNT; a++)
      if (sizes[a]) write_bytes(writer, writer->start[a] - (MPI_Offset)sizeof sizes[a], &sizes[a], sizeof sizes[a]);
    write_bytes(writer, (MPI_Offset)length + (MPI_Offset)offset, closing, sizeof closing - 1);
  }
  free(xml);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void *slot(const Writer *writer, ArrayId array, int32_t position) {
  return writer->buffers[array] + (size_t)position * writer->cell_bytes[array];
}

static void fill_point(const Writer *writer, int32_t position, size_t i, const Sample *sample, double flux[3][3]) {
  double values[MAX_FIELD_VALUES], *next = values;
  memcpy((double *)slot(writer, POINTS, position) + 3 * i, sample->x, sizeof sample->x);
  writer->field->evaluate(sample, flux, values);
  for (int a = 0; a < writer->field->count; a++) {
    const int components = writer->field->arrays[a].components;
    double *entries = (double *)slot(writer, (ArrayId)a, position) + components * i;
    for (int c = 0; c < components; c++) entries[c] = *next++;
  }
}

static void fill_cell(const Writer *writer, int32_t cell, int32_t position) {
  const Mesh *mesh = writer->model->mesh;
  const Region *region = &writer->model->regions[CELLS];
  const int64_t first_point = (mesh->first_cell + cell) * writer->points_per_cell;
  Sample samples[MAX_SAMPLES];
  double fluxes[MAX_SAMPLES][3][3];
  sample_fluxes(region, &writer->basis, cell, writer->solution, samples, fluxes);
  int64_t *connectivity = slot(writer, CONNECTIVITY, position);
  for (int i = 0; i < writer->points_per_cell; i++) {
    fill_point(writer, position, (size_t)i, &samples[writer->order[i]], fluxes[writer->order[i]]);
    connectivity[i] = first_point + i;
  }
  *(int32_t *)slot(writer, MATERIAL, position) = region->elements.materials[cell];
  *(int32_t *)slot(writer, LEVEL, position) = refinement_level(mesh, cell);
  if (writer->errors) *(double *)slot(writer, ERROR, position) = writer->errors[cell];
  *(int32_t *)slot(writer, RANK, position) = writer->rank;
  *(int64_t *)slot(writer, OFFSETS, position) = first_point + writer->points_per_cell;
  *(uint8_t *)slot(writer, TYPES, position) = vtk_cell_code(mesh_type(mesh));
}

static PetscErrorCode write_cells(Writer *writer) {
  PetscFunctionBeginUser;
  const Mesh *mesh = writer->model->mesh;
  const int32_t chunk = PetscMin(CHUNK_POINTS / writer->points_per_cell, mesh->cell_count);
  for (int a = 0; a < ARRAY_COUNT; a++) PetscCall(PetscMalloc1(chunk * writer->cell_bytes[a], &writer->buffers[a]));
  for (int32_t first = 0; first < mesh->cell_count && writer->error == MPI_SUCCESS; first += chunk) {
    const int32_t count = PetscMin(chunk, mesh->cell_count - first);
#pragma omp parallel for
    for (int32_t i = 0; i < count; i++) fill_cell(writer, first + i, i);
    for (int a = 0; a < ARRAY_COUNT; a++)
      write_bytes(writer, writer->start[a] + (mesh->first_cell + first) * (MPI_Offset)writer->cell_bytes[a],
                  writer->buffers[a], count * writer->cell_bytes[a]);
  }
  for (int a = 0; a < ARRAY_COUNT; a++) PetscCall(PetscFree(writer->buffers[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fail_if_any_did(const Writer *writer, const char *path) {
  char message[MESSAGE_BYTES] = "", reason[MPI_MAX_ERROR_STRING] = "";
  int length;
  if (writer->error != MPI_SUCCESS) {
    MPI_Error_string(writer->error, reason, &length);
    snprintf(message, sizeof message, "cannot write %.1000s (is the disk full?): %s", path, reason);
  }
  return fail_together(PETSC_ERR_FILE_WRITE, message);
}

static void lay_out_arrays(const FieldArrays *field, const Model *model, bool has_errors, Writer *writer) {
  const Elements *cells = &model->regions[CELLS].elements;
  const int degree = PetscMax(cells->degree, cells->curved_degree);
  *writer = (Writer){.model = model,
                     .field = field,
                     .basis = model_basis(model, equidistant_rule(degree + 1)),
                     .points_per_cell = node_count(type_of(cells), degree)};
  order_vtk_nodes(type_of(cells), degree, cells->orientation < 0, writer->order);
  Array *arrays = memcpy(writer->arrays, common_arrays, sizeof writer->arrays);
  for (int a = 0; a < field->count; a++)
    arrays[a] = (Array){"", field->arrays[a].name, "Float64", "", field->arrays[a].components, 8, true};
  for (int a = 0; a < ARRAY_COUNT; a++)
    writer->cell_bytes[a] =
        (size_t)arrays[a].components * arrays[a].bytes * (arrays[a].per_point ? writer->points_per_cell : 1);
  if (!has_errors) writer->cell_bytes[ERROR] = 0;
}

size_t vtu_bytes(const FieldArrays *field, const Model *model) {
  Writer writer;
  size_t bytes = 0;
  lay_out_arrays(field, model, false, &writer);
  for (int a = 0; a < ARRAY_COUNT; a++) bytes += writer.cell_bytes[a] * model->mesh->global_cell_count;
  return bytes;
}

PetscErrorCode vtu_write(const char *path, const FieldArrays *field, const Frame *frame) {
  PetscFunctionBeginUser;
  const Model *model = frame->solution->model;
  Writer writer;
  lay_out_arrays(field, model, frame->has_cell_errors, &writer);
  writer.solution = frame->solution->values.values;
  writer.errors = frame->cell_errors;
  PetscCallMPI(MPI_Comm_rank(model->mesh->comm, &writer.rank));
  writer.error = MPI_File_open(model->mesh->comm, path, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &writer.file);
  PetscCall(fail_if_any_did(&writer, path));
  PetscCall(write_frame(&writer));
  PetscCall(write_cells(&writer));
  const int closed = MPI_File_close(&writer.file);
  if (writer.error == MPI_SUCCESS) writer.error = closed;
  PetscCall(fail_if_any_did(&writer, path));
  PetscFunctionReturn(PETSC_SUCCESS);
}
