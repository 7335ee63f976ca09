#include "app/report/view/field_view.h"
#include "app/output/field/field_file.h"
#include "app/output/field/vtk_cells.h"
#include "app/output/field/vtu_file.h"
#include "app/report/view/view.h"
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_XML_BYTES = 1 << 15 };

typedef struct {
  VtuType type;
  const char *data;
  int64_t count; /* of its numbers; 0 if the file lacks it */
} StoredArray;

typedef struct {
  const char *bytes, *appended, *end;
  char xml[MOST_XML_BYTES];
  const FieldArrays *field;
  StoredArray values[MAX_FIELD_ARRAYS], positions, connectivity, materials, labels;
  int nodes_per_cell;
  int place_of_node[MAX_SAMPLES]; /* in VTK's order */
} StoredField;

static StoredArray find_array(const StoredField *file, const char *name) {
  char attribute[64];
  snprintf(attribute, sizeof attribute, "\" Name=\"%s\"", name);
  const char *named = strstr(file->xml, attribute), *offset = named ? strstr(named, "offset=\"") : NULL;
  const uint64_t start = offset ? strtoull(offset + strlen("offset=\""), NULL, 10) : UINT64_MAX,
                 room = (uint64_t)(file->end - file->appended);
  uint64_t bytes;
  if (start > room || room - start < sizeof bytes) return (StoredArray){0};
  memcpy(&bytes, file->appended + start, sizeof bytes);
  for (VtuType type = FLOAT32; type <= UINT8 && bytes <= room - start - sizeof bytes; type++)
    if (strncmp(named - strlen(vtu_types[type].name), vtu_types[type].name, strlen(vtu_types[type].name)) == 0)
      return (StoredArray){type, file->appended + start + sizeof bytes, (int64_t)(bytes / vtu_types[type].bytes)};
  return (StoredArray){0};
}

/* NaN beyond the array. */
static double number_in(const StoredArray *array, double index) {
  union {
    float single;
    double real;
    int32_t index;
    int64_t long_index;
    uint8_t byte;
  } stored = {0};
  if (!(index >= 0 && index < (double)array->count)) return NAN;
  memcpy(&stored, array->data + (size_t)index * vtu_types[array->type].bytes, vtu_types[array->type].bytes);
  switch (array->type) {
  case FLOAT32: return stored.single;
  case FLOAT64: return stored.real;
  case INT32: return stored.index;
  case INT64: return (double)stored.long_index;
  default: return stored.byte;
  }
}

static LabelRow read_row(const void *context, size_t row) {
  const StoredArray *labels = &((const StoredField *)context)->labels;
  const double first = 3.0 * (double)row;
  return (LabelRow){(int64_t)number_in(labels, first), (int64_t)number_in(labels, first + 1),
                    (int64_t)number_in(labels, first + 2)};
}

static int material_of(const void *context, int64_t cell) {
  return (int)number_in(&((const StoredField *)context)->materials, (double)cell);
}

static void read_node(const void *context, int64_t cell, int node, double x[3], float values[MAX_FIELD_VALUES]) {
  const StoredField *file = context;
  const double point =
      number_in(&file->connectivity, (double)(cell * file->nodes_per_cell + file->place_of_node[node]));
  for (int d = 0; d < 3; d++) x[d] = number_in(&file->positions, 3 * point + d);
  for (int a = 0; a < file->field->count; a++)
    for (int c = 0, count = file->field->arrays[a].components; c < count; c++)
      *values++ = (float)number_in(&file->values[a], count * point + c);
}

static bool find_cell_type(StoredField *file, SurfaceSource *source) {
  const StoredArray types = find_array(file, "types"), offsets = find_array(file, "offsets");
  for (int kind = 0; kind < 5; kind++) {
    const CellType type = cell_type(1 + (kind + 1) / 2, kind % 2);
    for (int degree = 1; degree <= (type.is_simplex ? MAX_SIMPLEX_DEGREE : MAX_DEGREE); degree++)
      if (vtk_cell_code(type) == number_in(&types, 0) && node_count(type, degree) == number_in(&offsets, 0))
        source->type = type, source->degree = degree;
  }
  if (source->degree == 0) return false;
  int order[MAX_SAMPLES];
  file->nodes_per_cell = node_count(source->type, source->degree);
  order_vtk_nodes(source->type, source->degree, false, order);
  for (int k = 0; k < file->nodes_per_cell; k++) file->place_of_node[order[k]] = k;
  return true;
}

/* All rows are whole cells, or all are faces. */
static bool has_sound_rows(const SurfaceSource *source) {
  for (size_t r = 0; r < source->row_count; r++) {
    const LabelRow row = read_row(source->context, r);
    const bool is_whole = read_row(source->context, 0).face == WHOLE_CELL;
    const int dim = source->type.dim - !is_whole;
    if (row.cell < 0 || row.cell >= source->cell_count || dim < 1 || dim > 2 ||
        (is_whole ? row.face != WHOLE_CELL : row.face < 0 || row.face >= face_count(source->type)))
      return false;
  }
  return true;
}

static const char *find_arrays(StoredField *file, SurfaceSource *source, json_t **names) {
  static const char MARK[] = "encoding=\"raw\">\n_", DAMAGED[] = "it is damaged, or is not this run's";
  snprintf(file->xml, sizeof file->xml, "%.*s", (int)PetscMin(MOST_XML_BYTES - 1, file->end - file->bytes),
           file->bytes);
  char *mark = strstr(file->xml, MARK);
  if (!mark) return DAMAGED;
  file->appended = file->bytes + (mark - file->xml) + strlen(MARK);
  *mark = '\0';
  if (!strstr(file->xml, LABEL_NAMES_ARRAY)) return "an earlier release wrote it, without its boundary; solve again";
  file->positions = find_array(file, "Points");
  file->connectivity = find_array(file, "connectivity");
  file->materials = find_array(file, "material");
  file->labels = find_array(file, FACE_LABELS_ARRAY);
  *source = (SurfaceSource){.cell_count = file->materials.count,
                            .row_count = (size_t)file->labels.count / 3,
                            .context = file,
                            .read_row = read_row,
                            .material_of = material_of,
                            .read_node = read_node};
  for (int a = 0; a < file->field->count; a++) {
    file->values[a] = find_array(file, file->field->arrays[a].name);
    if (3 * file->values[a].count != file->field->arrays[a].components * file->positions.count) return DAMAGED;
    source->value_count += file->field->arrays[a].components;
  }
  if (!find_cell_type(file, source) || !has_sound_rows(source)) return DAMAGED;
  if (source->row_count == 0 && source->type.dim == 3) return "the mesh has no boundary to draw";
  const StoredArray text = find_array(file, LABEL_NAMES_ARRAY);
  *names = text.count ? json_loadb(text.data, (size_t)text.count, 0, NULL) : NULL;
  return *names ? NULL : DAMAGED;
}

PetscErrorCode view_field_file(const char *path, const FieldArrays *field, double most_bytes, json_t **view,
                               const char **trouble) {
  PetscFunctionBeginUser;
  struct stat status = {0};
  const int opened = open(path, O_RDONLY | O_CLOEXEC);
  void *mapped = opened >= 0 && fstat(opened, &status) == 0
                     ? mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, opened, 0)
                     : MAP_FAILED;
  *view = NULL;
  *trouble = mapped == MAP_FAILED ? strerror(errno) : NULL;
  if (opened >= 0) close(opened);
  if (*trouble) PetscFunctionReturn(PETSC_SUCCESS);
  StoredField file = {.bytes = mapped, .end = (const char *)mapped + status.st_size, .field = field};
  SurfaceSource source;
  json_t *names = NULL;
  *trouble = find_arrays(&file, &source, &names);
  if (!*trouble) PetscCall(describe_view(&source, field, names, most_bytes, view));
  munmap(mapped, (size_t)status.st_size);
  PetscFunctionReturn(PETSC_SUCCESS);
}
