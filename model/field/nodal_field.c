#include "model/field/nodal_field.h"
#include "device/memory.h"
#include "model/field/points.h"
#include <float.h>

/* Single precision must place a point to within this share of the distance between two points. */
static const double PLACING_ERROR = 2e-3;

static PetscErrorCode choose_precision(const Model *model, Precision *precision) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  bool is_enough = true;
#pragma omp parallel for reduction(&& : is_enough)
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const double *corner = element_corners(cells, cell), edge = shortest_first_edge(cells, cell);
    const double size = fmax(fabs(corner[0]), fmax(fabs(corner[1]), fabs(corner[2])));
    is_enough = is_enough && size * FLT_EPSILON / 2 <= PLACING_ERROR * edge / cells->degree;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &is_enough, 1, MPI_C_BOOL, MPI_LAND, model->mesh->comm));
  *precision = is_enough ? FP32 : FP64;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode visit_cells(void *context, Device device, const RecoveryArgs *recovery, int32_t count) {
  PetscFunctionBeginUser;
  FieldPointArgs *args = context;
  args->cells = recovery->cells;
  args->batch = recovery->batch;
  args->nodes = recovery->nodes;
  RUN_SETUP_LOOP(device, store_field_points, (size_t)count * (values_per_point(&args->cells) + 3), args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t position_bytes(const NodalField *field) { return 3 * entry_bytes(field->precision) * field->point_count; }
static size_t value_bytes(const NodalField *field) {
  return values_per_point(field->cells) * sizeof(float) * field->point_count;
}

PetscErrorCode nodal_field_begin(const Model *model, NodalField *field, RecoveryVisitor *visitor) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const Device device = model->hardware.device;
  FieldPointArgs *args = &field->on_device;
  *field = (NodalField){.cells = cells};
  PetscCall(choose_precision(model, &field->precision));
  PetscCall(
      number_field_points(model, model->problem->output.field == FIELD_SURFACE, &field->points, &field->point_count));
  args->precision = field->precision;
  if (!cells->is_simplex && cells->degree > 2) {
    const Rule equidistant = equidistant_rule(cells->degree + 1);
    const Table table = lagrange_table(cells->degree, &equidistant);
    PetscCall(memory_clone(device, &table, sizeof table, &args->to_equidistant));
  }
  PetscCall(memory_mirror(device, field->points, (size_t)cells->count * dofs_per_element(cells) * sizeof(uint32_t),
                          &args->points));
  PetscCall(memory_allocate(device, position_bytes(field), &args->positions));
  PetscCall(memory_allocate(device, value_bytes(field), &args->values));
  *visitor = (RecoveryVisitor){visit_cells, args, NULL};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_field_end(const Model *model, NodalField *field) {
  PetscFunctionBeginUser;
  const Device device = model->hardware.device;
  FieldPointArgs *args = &field->on_device;
  PetscCall(memory_unmirror(device, &args->points));
  PetscCall(memory_free(device, &args->to_equidistant));
  PetscCall(memory_fetch(device, position_bytes(field), &args->positions));
  PetscCall(memory_fetch(device, value_bytes(field), &args->values));
  field->positions = args->positions;
  field->values = args->values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_field_create(const Solution *solution, NodalField *field) {
  PetscFunctionBeginUser;
  RecoveryVisitor visitor;
  PetscCall(nodal_field_begin(solution->model, field, &visitor));
  PetscCall(visit_recovered_fluxes(solution, &visitor));
  PetscCall(nodal_field_end(solution->model, field));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_field_destroy(NodalField *field) {
  PetscFunctionBeginUser;
  void *arrays[] = {&field->points, &field->positions, &field->values};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(ON_HOST, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double nodal_field_estimate_bytes(const DiscretizationSize *size, bool only_boundary) {
  const int numbers = 3 + size->components + flux_entries(size->components > 1);
  return size->cells * nodes_per_cell(size) * sizeof(uint32_t) +
         size->dofs / size->components * (only_boundary ? 1 : numbers) * sizeof(float);
}
