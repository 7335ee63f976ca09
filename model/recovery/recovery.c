#include "model/recovery/recovery.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "model/device_solution.h"
#include "model/fixed_values.h"
#include "model/measure/peaks.h"
#include "model/recovery/batches.h"
#include "operator/sampling.h"
#include "problem/warnings.h"
#include <omp.h>

/* The nodes in a window of cells. A batch has about an eighth of them. */
enum { HOST_WINDOW_NODES = 1 << 15, GPU_WINDOW_NODES = 1 << 24 };
enum { MOST_SCRATCH_NODES = 1 << 21, THREAD_SCRATCH_NODES = 1 << 9 };
enum { WARP_THREADS = 32, BUSY_GPU_THREADS = 1 << 16 };
static const double COARSE_MESH_ERROR = 0.15;
/* Stresses of less than a hundredth of those under an earlier load do not matter. */
static const double UNLOADED_NOISE = 1e-4;

typedef struct {
  DeviceSolution solution;
  Region boundary; /* only its materials */
  GhostLayout node_layout;
  GhostedVector sums[1 + MAX_RECOVERED]; /* the weights first */
  int sum_count;
  RecoveryBatches batches;
  const int32_t *ordered_cells;
  int32_t scratch_cells;
  RecoveryArgs args;
} Recovery;

static PetscErrorCode upload_conditions(const Model *model, Recovery *recovery) {
  PetscFunctionBeginUser;
  const Region *faces = &model->regions[FACES];
  const size_t per_cell = (size_t)face_count(mesh_type(model->mesh)),
               bytes = model->mesh->cell_count * per_cell * sizeof(FaceCondition);
  FaceCondition *conditions;
  PetscCall(memory_allocate(ON_HOST, bytes, &conditions));
  for (int32_t face = 0; face < faces->elements.count; face++) {
    const Entry *support = fixing_entry(model, face);
    FaceCondition *condition = &conditions[model->faces[face].cell * per_cell + model->faces[face].face];
    condition->material = faces->elements.materials[face];
    if (lies_on_axis(&faces->elements, face) || is_sliding(model, face) || is_joined(model, face)) continue;
    for (int c = 0; c < model->problem->components; c++)
      condition->loaded |= !(support && support->value_origins[c]) << c;
  }
  PetscCall(memory_move(model->hardware.device, bytes, &conditions));
  recovery->boundary = (Region){.material_count = faces->material_count, .materials = faces->materials};
  PetscCall(region_upload(&recovery->boundary, model->hardware.device));
  recovery->args.conditions = conditions;
  recovery->args.boundary_materials = recovery->boundary.device_materials;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upload_slopes(Device device, const Elements *cells, const Basis *at_nodes, RecoveryArgs *args) {
  SimplexSlopes slopes = {0};
  for (int i = 0; i < at_nodes->lines; i++) {
    SimplexFactors factors;
    simplex_factors(cells->dim, cells->degree, at_nodes->listed.at[i], &factors);
    for (int k = 0, steps[3] = {0}; k < at_nodes->lines; k++, next_node(type_of(cells), cells->degree, steps))
      simplex_function(&factors, steps, slopes[i][k]);
  }
  return memory_clone(device, slopes, sizeof slopes, &args->slopes);
}

static PetscErrorCode recovery_create(const Solution *solution, Recovery *recovery) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const Device device = model->hardware.device;
  const size_t count = (size_t)cells->count, per_cell = (size_t)dofs_per_element(cells);
  const Basis basis = model_basis(model, lobatto_rule(cells->degree + 1));
  RecoveryArgs *args = &recovery->args;
  *recovery = (Recovery){.sum_count = 1 + averaged_count(cells)};
  PetscCall(recovery_batches_create(
      model, (device == ON_GPU ? GPU_WINDOW_NODES : HOST_WINDOW_NODES) / (int32_t)per_cell, &recovery->batches));
  /* A GPU's scratch takes less memory than the solver has freed. A thread's stays in its core's cache. */
  const size_t scratch_nodes =
      device == ON_GPU ? PetscMin(MOST_SCRATCH_NODES, PetscMax(HOST_WINDOW_NODES, local_length(&model->layout) / 6))
                       : PetscMax(per_cell, THREAD_SCRATCH_NODES) * (size_t)omp_get_max_threads();
  recovery->scratch_cells = PetscMin(recovery->batches.largest_batch, (int32_t)(scratch_nodes / per_cell));
  args->spacing = 1;
  while (device == ON_GPU && args->spacing < WARP_THREADS &&
         2 * args->spacing * recovery->scratch_cells <= BUSY_GPU_THREADS)
    args->spacing *= 2;
  PetscCall(device_solution_create(solution, &recovery->solution));
  PetscCall(upload_conditions(model, recovery));
  args->cells = recovery->solution.cells;
  args->materials = recovery->solution.region.device_materials;
  args->halving = recovery->solution.halving;
  args->solution = recovery->solution.values;
  args->temperatures = recovery->solution.region.states.values;
  args->plastic_strains = recovery->solution.plastic_strains;
  PetscCall(memory_mirror(device, recovery->batches.cells, count * sizeof(int32_t), &recovery->ordered_cells));

  PetscCall(memory_clone(device, &basis, sizeof basis, &args->basis));
  if (cells->is_simplex) PetscCall(upload_slopes(device, cells, &basis, args));

  PetscCall(memory_allocate(device, recovery->scratch_cells * per_cell * sizeof(RecoveryNode), &args->nodes));
  PetscCall(memory_allocate(device, count * sizeof(CellEnergies), &args->energies));
  PetscCall(ghost_layout_create(model->mesh->comm, model->hardware, FP64, ghost_pattern_of(&model->dofs),
                                &recovery->node_layout));
  for (int k = 0; k < recovery->sum_count; k++) {
    PetscCall(vector_create(&recovery->node_layout, &recovery->sums[k]));
    *(k ? &args->sums[k - 1] : &args->weights) = recovery->sums[k].values;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode recovery_destroy(Recovery *recovery) {
  PetscFunctionBeginUser;
  const Device device = recovery->solution.region.device;
  RecoveryArgs *args = &recovery->args;

  void *owned[] = {&args->conditions, &args->basis, &args->slopes, &args->nodes, &args->energies};
  PetscCall(memory_unmirror(device, &recovery->ordered_cells));
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(owned); a++) PetscCall(memory_free(device, owned[a]));
  for (int k = 0; k < recovery->sum_count; k++) PetscCall(vector_destroy(&recovery->sums[k]));
  PetscCall(ghost_layout_destroy(&recovery->node_layout));
  PetscCall(device_solution_destroy(&recovery->solution));
  PetscCall(region_free_upload(&recovery->boundary));
  PetscCall(recovery_batches_destroy(&recovery->batches));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_round(Recovery *recovery, int round, const RecoveryVisitor *visitor) {
  PetscFunctionBeginUser;
  const RecoveryBatches *batches = &recovery->batches;
  const int32_t *start = batches->batch_start, first = batches->round_start[round],
                end = batches->round_start[round + 1];
  const Device device = recovery->solution.region.device;
  RecoveryArgs *args = &recovery->args;
  for (int k = 0; round > 0 && k < recovery->sum_count; k++) PetscCall(vector_zero(&recovery->sums[k]));
  for (int32_t b = first; b < end; b++)
    for (int32_t i = start[b]; i < start[b + 1]; i += recovery->scratch_cells) {
      args->batch = recovery->ordered_cells + i;
      RUN_SETUP_LOOP(device, add_raw_fluxes,
                     (size_t)PetscMin(recovery->scratch_cells, start[b + 1] - i) * args->spacing, args);
    }
  for (int k = 0; k < recovery->sum_count; k++) {
    PetscCall(compress_sums(&recovery->sums[k]));
    PetscCall(update_ghosts(&recovery->sums[k]));
  }
  for (int32_t i = start[first]; i < start[end]; i += recovery->scratch_cells) {
    const int32_t count = PetscMin(recovery->scratch_cells, start[end] - i);
    args->batch = recovery->ordered_cells + i;
    RUN_SETUP_LOOP(device, compare_fluxes, (size_t)count * args->spacing, args);
    for (const RecoveryVisitor *next = visitor; next; next = next->next)
      PetscCall(next->visit(next->context, device, args, count));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_up(const Solution *solution, double energy, ErrorEstimate *estimate) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Elements *cells = &model->regions[CELLS].elements;
  CellEnergies *total = &estimate->total;
  Peak worst[2] = {{.value = -INFINITY}, {.value = -INFINITY}}; /* the second carries the size in place of a point */
  int32_t worst_cell = 0;
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const CellEnergies *part = &estimate->of_cells[cell];
    *total =
        (CellEnergies){total->volume + part->volume, total->error + part->error, total->mean_flux + part->mean_flux,
                       total->unit_strain + part->unit_strain, total->gradient + part->gradient};
    if (part->error > estimate->of_cells[worst_cell].error) worst_cell = cell;
  }
  if (cells->count) {
    worst[0].value = worst[1].value = estimate->of_cells[worst_cell].error;
    double center[3];
    center_point(type_of(cells), center);
    memcpy(worst[0].at, map_reference_point(cells, worst_cell, center).x, sizeof worst[0].at);
    worst[1].at[0] = size_of_cell(cells, &estimate->of_cells[worst_cell]);
  }
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, total, sizeof *total / sizeof(double), MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCall(reduce_peaks(model->mesh->comm, 2, worst));
  memcpy(estimate->worst_at, worst[0].at, sizeof worst[0].at);
  estimate->worst_size = worst[1].at[0];

  /* A uniform field or a rigid motion has neither energy nor error, but the solver leaves a little of both. */
  const double share =
      fmin(1e-4, fmax(1e-6, 100 * model->problem->solver.tolerance)) / pow(total->volume, 1.0 / cells->dim);
  const double noise = share * share * total->unit_strain + UNLOADED_NOISE * solution->earlier_energy;
  estimate->noise = noise / total->volume;
  /* Under a thermal strain, a body may have stress without strain, or strain without stress. */
  estimate->energy = fmax(fmax(fabs(energy), total->mean_flux), solution->earlier_energy);
  estimate->relative_error = estimate->energy > noise ? sqrt(total->error / estimate->energy) : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode visit_recovered_fluxes(const Solution *solution, const RecoveryVisitor *visitor) {
  PetscFunctionBeginUser;
  Recovery recovery;
  PetscCall(recovery_create(solution, &recovery));
  for (int round = 0; round < recovery.batches.round_count; round++) PetscCall(run_round(&recovery, round, visitor));
  PetscCall(recovery_destroy(&recovery));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recover_fluxes(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary,
                              ErrorEstimate *estimate) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const size_t count = (size_t)model->mesh->cell_count;
  Recovery recovery;
  *estimate = (ErrorEstimate){0};
  PetscCall(recovery_create(solution, &recovery));
  for (int round = 0; round < recovery.batches.round_count; round++) PetscCall(run_round(&recovery, round, visitor));
  PetscCall(PetscMalloc1(count, &estimate->of_cells));
  PetscCall(memory_transfer(model->hardware.device, estimate->of_cells, recovery.args.energies,
                            count * sizeof(CellEnergies)));
  PetscCall(recovery_destroy(&recovery));
  PetscCall(add_up(solution, number_at(summary, "energy"), estimate));
  json_object_set_new(summary, "relative_error", json_number(estimate->relative_error));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode error_estimate_destroy(ErrorEstimate *estimate) { return PetscFree(estimate->of_cells); }

double local_relative_error(const ErrorEstimate *estimate, int32_t cell) {
  const CellEnergies *part = &estimate->of_cells[cell];
  const double energy = part->mean_flux + part->error + estimate->noise * part->volume;
  return estimate->relative_error > 0 && energy > 0 ? sqrt(part->error / energy) : 0;
}

/* Where `if` makes a material's law jump, the true flux jumps too, and the estimate takes that for an error. */
static bool has_jumping_law(const Model *model) {
  const Region *cells = &model->regions[CELLS];
  for (int m = 0; m < cells->material_count; m++)
    if (response_jumps(&cells->materials[m])) return true;
  return false;
}

bool is_mesh_too_coarse(const Model *model, const ErrorEstimate *estimate) {
  return estimate->relative_error > COARSE_MESH_ERROR && !has_jumping_law(model);
}

Phrase refinement_advice(const Problem *problem) {
  const bool is_highest = problem->degree == (problem->mesh.type.is_simplex ? MAX_SIMPLEX_DEGREE : MAX_DEGREE);
  const char *finer = problem->mesh.file.cad_path ? (is_highest ? "lower mesh.size" : " or lower mesh.size")
                      : is_highest                ? "raise mesh.refine"
                                                  : " or mesh.refine";
  Phrase advice;
  snprintf(advice.text, sizeof advice.text, "%s%s, or refine there with %s", is_highest ? "" : "raise degree", finer,
           has_steps(problem) || problem->whole_equation != problem->equation ? "mesh.refine_where"
           : problem->adapt.origin                                            ? "more cycles"
                                                                              : "adapt");
  return advice;
}

void warn_of_coarse_mesh(const Model *model, const ErrorEstimate *estimate) {
  warn(WARNING_COARSE_MESH,
       "the mesh is too coarse for its answer: the gradients are off by about %.0f%% (relative_error), most of all in "
       "the cell at %s, of size %.2g; %s",
       100 * estimate->relative_error, point_phrase(model->mesh->dim, estimate->worst_at).text, estimate->worst_size,
       refinement_advice(model->problem).text);
}
