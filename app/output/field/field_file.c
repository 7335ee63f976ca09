/* In a full field each cell has points of its own, with the raw flux, which jumps between cells. The other kinds share
 * the points of a NodalField. Either way a cell's points are equidistant, where VTK expects them. */
#include "app/output/field/field_file.h"
#include "app/output/field/vtk_cells.h"
#include "app/output/field/vtu_file.h"
#include "model/field/face_labels.h"
#include "model/field/nodal_field.h"
#include "operator/laws/deformation.h"
#include "physics/catalog.h"

/* The equation's own arrays come first. */
enum {
  MATERIAL = MAX_FIELD_ARRAYS,
  LEVEL,
  ERROR,
  RANK,
  POSITIONS,
  CONNECTIVITY,
  OFFSETS,
  TYPES,
  LABELS,
  NAMES,
  FIRST_SHAPE
};
static_assert(FIRST_SHAPE + MOST_MODES <= MOST_VTU_ARRAYS, "each mode is an array");
enum { CELL_LIST, POINT_LIST, LABEL_LIST, NAME_LIST };

/* The arrays of one equation. */
typedef struct {
  const FieldArrays *field;
  int first_array;
  const Model *model;
  const double *solution;
  Basis basis;
  NodalField nodal; /* all parts have the same points */
} FieldPart;

struct FieldFile {
  Directory *directory;
  OutputFile which;
  FieldKind kind;
  const Model *model;
  FieldArrays field;
  int plastic_array; /* or 0 */
  int part_count;
  FieldPart parts[PART_COUNT];
  const double *errors;
  int rank;
  int shape_count;
  const GhostedVector *shapes;
  bool has_only_shapes;
  char shape_names[MOST_MODES][24];
  uint64_t *sources; /* [shared point]: the node of a cell that gives it the shapes' values, or its plastic strain */

  CellType type; /* of the file's cells, which may be faces */
  int degree, points_per_cell;
  int order[2][MAX_SAMPLES]; /* [whether it is mirrored][VTK's node]: the point that it is */

  FaceLabel *labels;
  char *names; /* of the labels, as JSON */

  VtuGrid grid;
  VtuWriter writer;
};

static void store_index(VtuType type, void *array, size_t i, int64_t index) {
  if (type == INT32)
    ((int32_t *)array)[i] = (int32_t)index;
  else
    ((int64_t *)array)[i] = index;
}

static inline void store_point_data(const FieldPart *part, Precision precision, const double value[3],
                                    const double flux[3][3], size_t point, void *const buffers[MOST_VTU_ARRAYS]) {
  double values[MAX_FIELD_VALUES], *next = values;
  part->field->evaluate(value, flux, values);
  for (int a = 0; a < part->field->count; a++)
    for (int c = 0, count = part->field->arrays[a].components; c < count; c++)
      store_entry(precision, buffers[part->first_array + a], point * count + c, *next++);
}

static int shape_width(const FieldFile *file) { return file->model->problem->components > 1 ? 3 : 1; }

static void store_shape(const FieldFile *file, int shape, Precision precision, const Sample *sample, size_t point,
                        void *const buffers[MOST_VTU_ARRAYS]) {
  for (int c = 0; c < shape_width(file); c++)
    store_entry(precision, buffers[FIRST_SHAPE + shape], point * shape_width(file) + c, sample->value[c]);
}

/* Points that follow each other mostly come from one cell. */
static void fill_shared_shapes(const FieldFile *file, int64_t first, int32_t count,
                               void *const buffers[MOST_VTU_ARRAYS]) {
  const Elements *cells = &file->model->regions[CELLS].elements;
  const uint64_t nodes = (uint64_t)dofs_per_element(cells);
  Sample samples[MAX_SAMPLES];
  for (int shape = 0; shape < file->shape_count; shape++)
    for (int32_t i = 0, sampled = -1; i < count; i++) {
      const int32_t cell = (int32_t)(file->sources[first + i] / nodes);
      if (cell != sampled)
        sample_element(cells, &file->parts->basis, sampled = cell, file->shapes[shape].values, samples);
      store_shape(file, shape, FP32, &samples[file->sources[first + i] % nodes], (size_t)i, buffers);
    }
}

/* A point has the plastic strain of one of the cells around it. The fit to a cell's points may dip below zero. */
static void fill_shared_plastic_strains(const FieldFile *file, int64_t first, int32_t count, float *strains) {
  const Region *cells = &file->model->regions[CELLS];
  const Basis *basis = &file->parts->basis;
  const uint64_t nodes = (uint64_t)dofs_per_element(&cells->elements);
  for (int32_t i = 0; i < count; i++) {
    const int32_t cell = (int32_t)(file->sources[first + i] / nodes);
    const int node = (int)(file->sources[first + i] % nodes);
    double on_line[MAX_POINTS];
    values_on_line(&cells->elements, basis, node / basis->per_line,
                   plastic_strains_of(&cells->elements, cells->plastic_strains, cell, EQUIVALENT_STRAIN), on_line);
    strains[i] = (float)fmax(0, on_line[node % basis->per_line]);
  }
}

static void fill_shared_points(const void *content, int64_t first, int32_t count,
                               void *const buffers[MOST_VTU_ARRAYS]) {
  const FieldFile *file = content;
  const size_t bytes = 3 * entry_bytes(file->parts->nodal.precision);
  memcpy(buffers[POSITIONS], (const char *)file->parts->nodal.positions + first * bytes, count * bytes);
  fill_shared_shapes(file, first, count, buffers);
  if (file->plastic_array) fill_shared_plastic_strains(file, first, count, buffers[file->plastic_array]);
  for (const FieldPart *part = file->parts; part < file->parts + file->part_count && !file->has_only_shapes; part++)
    for (int32_t i = 0; i < count; i++) {
      double value[3], flux[3][3];
      read_field_point(&part->nodal, (size_t)(first + i), value, flux);
      store_point_data(part, FP32, value, flux, (size_t)i, buffers);
    }
}

static void fill_own_points(const FieldFile *file, int32_t cell, size_t first, void *const buffers[MOST_VTU_ARRAYS]) {
  const int *order = file->order[file->model->regions[CELLS].elements.orientation < 0];
  Sample samples[MAX_SAMPLES];
  double fluxes[MAX_SAMPLES][3][3];
  for (const FieldPart *part = file->parts; part < file->parts + file->part_count; part++) {
    sample_fluxes(&part->model->regions[CELLS], &part->basis, cell, part->solution, samples, fluxes);
    for (int i = 0; i < file->points_per_cell; i++) {
      memcpy((double *)buffers[POSITIONS] + 3 * (first + i), samples[order[i]].x, sizeof samples->x);
      if (file->plastic_array)
        ((double *)buffers[file->plastic_array])[first + i] = fmax(0, samples[order[i]].plastic[EQUIVALENT_STRAIN]);
      if (!file->has_only_shapes)
        store_point_data(part, FP64, samples[order[i]].value, fluxes[order[i]], first + i, buffers);
    }
  }
  for (int shape = 0; shape < file->shape_count; shape++) {
    sample_element(&file->model->regions[CELLS].elements, &file->parts->basis, cell, file->shapes[shape].values,
                   samples);
    for (int i = 0; i < file->points_per_cell; i++)
      store_shape(file, shape, FP64, &samples[order[i]], first + i, buffers);
  }
}

/* The number in the file of one of VTK's nodes of an item, which is a cell or a face. A face's normal points outward.
 */
static int64_t point_of_item(const FieldFile *file, int32_t item, int node) {
  const Model *model = file->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const VtuList *lists = file->grid.lists;
  if (file->kind == FIELD_FULL) return (lists[CELL_LIST].first + item) * file->points_per_cell + node;
  if (file->kind == FIELD_COMPACT)
    return lists[POINT_LIST].first +
           point_of_node(&file->parts->nodal, item, file->order[cells->orientation < 0][node]);
  const int on_face = file->order[model->regions[FACES].elements.sides[item] < 0][node];
  const CellFace face = model->faces[item];
  return lists[POINT_LIST].first +
         point_of_node(&file->parts->nodal, face.cell, node_on_face(type_of(cells), cells->degree, face.face, on_face));
}

static void fill_cells(const void *content, int64_t first, int32_t count, void *const buffers[MOST_VTU_ARRAYS]) {
  const FieldFile *file = content;
  const Model *model = file->model;
  const VtuType index_type = file->grid.arrays[CONNECTIVITY].type;
  for (int32_t i = 0, item = (int32_t)first; i < count; i++, item++) {
    const int32_t cell = file->kind == FIELD_SURFACE ? model->faces[item].cell : item;
    const size_t first_node = (size_t)i * file->points_per_cell;
    if (file->kind == FIELD_FULL) fill_own_points(file, cell, first_node, buffers);
    for (int node = 0; node < file->points_per_cell; node++)
      store_index(index_type, buffers[CONNECTIVITY], first_node + node, point_of_item(file, item, node));
    store_index(index_type, buffers[OFFSETS], (size_t)i,
                (file->grid.lists[CELL_LIST].first + item + 1) * file->points_per_cell);
    ((int32_t *)buffers[MATERIAL])[i] = model->regions[CELLS].elements.materials[cell];
    ((int32_t *)buffers[LEVEL])[i] = refinement_level(model->mesh, cell);
    if (file->errors) ((double *)buffers[ERROR])[i] = file->errors[cell];
    ((int32_t *)buffers[RANK])[i] = file->rank;
    ((uint8_t *)buffers[TYPES])[i] = vtk_cell_code(file->type);
  }
}

/* VTK's cell is the mirror image of ours where that turns it the right way out, which swaps two of its faces. */
static int face_in_file(const Elements *cells, int face) {
  const int first = cells->is_simplex;
  return cells->orientation < 0 && (face == first || face == first + 1) ? 2 * first + 1 - face : face;
}

static void fill_labels(const void *content, int64_t first, int32_t count, void *const buffers[MOST_VTU_ARRAYS]) {
  const FieldFile *file = content;
  const bool is_surface = file->kind == FIELD_SURFACE;
  for (int32_t i = 0; i < count; i++) {
    const FaceLabel label = file->labels[first + i];
    const CellFace face = file->model->faces[label.face];
    const int64_t row[] = {file->grid.lists[CELL_LIST].first + (is_surface ? label.face : face.cell),
                           is_surface ? WHOLE_CELL : face_in_file(&file->model->regions[CELLS].elements, face.face),
                           label.label};
    for (int k = 0; k < 3; k++) store_index(file->grid.arrays[LABELS].type, buffers[LABELS], 3 * (size_t)i + k, row[k]);
  }
}

static void fill_names(const void *content, int64_t first, int32_t count, void *const buffers[MOST_VTU_ARRAYS]) {
  memcpy(buffers[NAMES], ((const FieldFile *)content)->names + first, (size_t)count);
}

static PetscErrorCode list_labels(FieldFile *file) {
  PetscFunctionBeginUser;
  size_t count;
  PetscCall(list_face_labels(file->model, &count, &file->labels));
  json_t *names = file->rank == 0 ? name_labels(file->model) : NULL;
  file->names = names ? json_dumps(names, JSON_COMPACT) : NULL;
  json_decref(names);
  file->grid.lists[LABEL_LIST] = (VtuList){.count = (int64_t)count, .fill = fill_labels};
  file->grid.lists[NAME_LIST] = (VtuList){.count = file->names ? (int64_t)strlen(file->names) : 0, .fill = fill_names};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only a full field has the points to show a shape of a higher degree than the solution's. */
static void choose_cells(const Model *model, FieldFile *file) {
  const Elements *cells = &model->regions[CELLS].elements;
  file->model = model;
  file->field = physics_of(model->problem->whole_equation)->field;
  for (int m = 0; m < model->regions[CELLS].material_count; m++)
    if (may_yield(&model->regions[CELLS].materials[m])) file->plastic_array = file->field.count;
  if (file->plastic_array) file->field = with_plastic_strain(file->field);
  file->kind = model->problem->output.field;
  file->has_only_shapes = finds_only_modes(&model->problem->modes);
  file->type = file->kind == FIELD_SURFACE ? face_type(type_of(cells)) : type_of(cells);
  file->degree = PetscMax(cells->degree, file->kind == FIELD_FULL ? cells->curved_degree : 1);
  file->points_per_cell = node_count(file->type, file->degree);
}

/* The grid must have its lists. */
static void list_arrays(FieldFile *file, bool has_errors) {
  VtuGrid *grid = &file->grid;
  const bool is_full = file->kind == FIELD_FULL;
  const int nodes = file->points_per_cell, list = is_full ? CELL_LIST : POINT_LIST, points = is_full ? nodes : 1;
  grid->cell_count = grid->lists[CELL_LIST].total;
  grid->point_count = grid->lists[list].total * points;
  grid->scalars = file->field.scalars;
  grid->vectors = file->field.vectors;
  grid->content = file;
  const VtuType index_type = is_full || grid->cell_count * nodes > INT32_MAX ? INT64 : INT32;
  VtuArray *arrays = grid->arrays;
  for (int k = 0; k < file->shape_count; k++) {
    snprintf(file->shape_names[k], sizeof file->shape_names[k], SHAPE_ARRAY, k + 1);
    arrays[FIRST_SHAPE + k] = (VtuArray){file->shape_names[k], POINT_DATA, is_full ? FLOAT64 : FLOAT32,
                                         shape_width(file),    list,       shape_width(file) * points};
  }
  if (file->has_only_shapes) grid->scalars = grid->vectors = file->shape_names[0];
  for (int a = 0; a < file->field.count && !file->has_only_shapes; a++) {
    const int count = file->field.arrays[a].components;
    arrays[a] =
        (VtuArray){file->field.arrays[a].name, POINT_DATA, is_full ? FLOAT64 : FLOAT32, count, list, count * points};
  }
  arrays[MATERIAL] = (VtuArray){"material", CELL_DATA, INT32, 1, CELL_LIST, 1};
  arrays[LEVEL] = (VtuArray){"level", CELL_DATA, INT32, 1, CELL_LIST, 1};
  arrays[ERROR] = (VtuArray){has_errors ? "error" : NULL, CELL_DATA, FLOAT64, 1, CELL_LIST, 1};
  arrays[RANK] = (VtuArray){"rank", CELL_DATA, INT32, 1, CELL_LIST, 1};
  arrays[POSITIONS] = (VtuArray){"Points", POINT_POSITIONS, file->parts->nodal.precision == FP32 ? FLOAT32 : FLOAT64, 3,
                                 list,     3 * points};
  arrays[CONNECTIVITY] = (VtuArray){"connectivity", CELL_NODES, index_type, 1, CELL_LIST, nodes};
  arrays[OFFSETS] = (VtuArray){"offsets", CELL_NODES, index_type, 1, CELL_LIST, 1};
  arrays[TYPES] = (VtuArray){"types", CELL_NODES, UINT8, 1, CELL_LIST, 1};
  arrays[LABELS] = (VtuArray){grid->lists[LABEL_LIST].total ? FACE_LABELS_ARRAY : NULL,
                              FIELD_DATA,
                              grid->cell_count > INT32_MAX ? INT64 : INT32,
                              3,
                              LABEL_LIST,
                              3};
  arrays[NAMES] = (VtuArray){LABEL_NAMES_ARRAY, FIELD_DATA, UINT8, 1, NAME_LIST, 1};
}

size_t field_file_bytes(const Model *model) {
  FieldFile file = {0};
  choose_cells(model, &file);
  int64_t faces = model->regions[FACES].elements.count;
  MPI_Allreduce(MPI_IN_PLACE, &faces, 1, MPI_INT64_T, MPI_SUM, model->mesh->comm);
  const bool is_surface = file.kind == FIELD_SURFACE;
  file.grid.lists[CELL_LIST].total = is_surface ? faces : model->mesh->global_cell_count;
  file.grid.lists[POINT_LIST].total =
      is_surface ? faces * integer_power(file.degree, file.type.dim) / cells_per_cube(file.type)
                 : model->dofs.global_count;
  file.shape_count = model->problem->modes.count;
  file.parts->nodal.precision = file.kind == FIELD_FULL ? FP64 : FP32;
  list_arrays(&file, false);
  return vtu_array_bytes(&file.grid);
}

static PetscErrorCode count_items(MPI_Comm comm, VtuList *list) {
  PetscFunctionBeginUser;
  PetscCallMPI(MPI_Scan(&list->count, &list->first, 1, MPI_INT64_T, MPI_SUM, comm));
  list->first -= list->count;
  PetscCallMPI(MPI_Allreduce(&list->count, &list->total, 1, MPI_INT64_T, MPI_SUM, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_part(const Frame *frame, FieldFile *file) {
  PetscFunctionBeginUser;
  const Model *model = frame->solution->model;
  FieldPart *part = &file->parts[file->part_count++];
  *part = (FieldPart){.field = &physics_of(model->problem->equation)->field,
                      .first_array = part > file->parts ? file->parts->field->count : 0,
                      .model = model,
                      .solution = frame->solution->values.values};
  part->basis = model_basis(model, equidistant_rule(file->degree + 1));
  if (file->kind == FIELD_FULL) PetscFunctionReturn(PETSC_SUCCESS);
  if (frame->nodal)
    part->nodal = *frame->nodal;
  else
    PetscCall(nodal_field_create(frame->solution, &part->nodal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_sources(FieldFile *file) {
  PetscFunctionBeginUser;
  const NodalField *nodal = &file->parts->nodal;
  PetscCall(PetscMalloc1(nodal->point_count, &file->sources));
  for (uint64_t slot = 0; slot < (uint64_t)nodal->cells->count * dofs_per_element(nodal->cells); slot++)
    if (nodal->points[slot] & GIVES_VALUES) file->sources[nodal->points[slot] & ~GIVES_VALUES] = slot;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode field_file_start(Directory *directory, OutputFile which, const Frame *frame, FieldFile **started) {
  PetscFunctionBeginUser;
  const Model *model = frame->solution->model;
  FieldFile *file;
  Path draft;
  PetscCall(directory_draft_slowly(directory, which, &draft));
  PetscCall(PetscNew(&file));
  *file = (FieldFile){directory, which, .errors = frame->cell_errors, .shape_count = frame->shape_count,
                      .shapes = frame->shapes};
  choose_cells(model, file);
  PetscCallMPI(MPI_Comm_rank(model->mesh->comm, &file->rank));
  for (int mirrored = 0; mirrored < 2; mirrored++)
    order_vtk_nodes(file->type, file->degree, mirrored, file->order[mirrored]);
  for (const Frame *own = frame; own; own = own->follower) PetscCall(add_part(own, file));
  if ((file->shape_count > 0 || file->plastic_array) && file->kind != FIELD_FULL) PetscCall(list_sources(file));
  VtuList *lists = file->grid.lists;
  lists[CELL_LIST] = (VtuList){.count = model->regions[file->kind == FIELD_SURFACE ? FACES : CELLS].elements.count,
                               .fill = fill_cells};
  lists[POINT_LIST] = (VtuList){.count = file->parts->nodal.point_count, .fill = fill_shared_points};
  PetscCall(list_labels(file));
  for (int l = 0; l < MOST_VTU_LISTS; l++) PetscCall(count_items(model->mesh->comm, &lists[l]));
  list_arrays(file, frame->has_cell_errors);
  vtu_start(draft.text, &file->grid, file->rank == 0, &file->writer);
  /* These are computed from the frame as they are written. */
  if (file->kind == FIELD_FULL || frame->has_cell_errors || file->plastic_array) vtu_wait(&file->writer);
  *started = file;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode field_file_is_done(const FieldFile *file, bool *is_done) {
  PetscFunctionBeginUser;
  *is_done = vtu_is_done(&file->writer);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_done, 1, MPI_C_BOOL, MPI_LAND, file->model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode field_file_finish(FieldFile **file) {
  PetscFunctionBeginUser;
  const int error = vtu_wait(&(*file)->writer);
  Directory *directory = (*file)->directory;
  const OutputFile which = (*file)->which;
  for (int part = 0; part < (*file)->part_count; part++) PetscCall(nodal_field_destroy(&(*file)->parts[part].nodal));
  PetscCall(PetscFree((*file)->labels));
  PetscCall(PetscFree((*file)->sources));
  free((*file)->names);
  PetscCall(PetscFree(*file));
  PetscCall(directory_finish_draft(directory, which, error));
  PetscFunctionReturn(PETSC_SUCCESS);
}
