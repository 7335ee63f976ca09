#include "study/meshed_problem.h"
#include "model/adapt/estimate.h"
#include "model/adapt/marking.h"
#include "model/cell_values.h"
#include "model/mesh/initial_mesh.h"
#include "model/mesh/report.h"
#include "study/memory_limits.h"

PetscErrorCode stage_create_first(const Problem *problem, Device device, Stage *stage) {
  PetscFunctionBeginUser;
  *stage = (Stage){0};
  PetscCall(initial_mesh_create(problem, device, &stage->mesh));
  if (problem->file_origin) say_mesh_file(problem);
  say("Mesh: %s cells in %dD, degree %d", count_phrase((double)stage->mesh.global_cell_count).text, problem->dim,
      problem->degree);
  PetscCall(model_number(problem, &stage->mesh, device, &stage->model));
  /* Multigrid coarsens the forest, if there is anything above the trees. */
  if (!problem->adapt.origin && stage->mesh.global_cell_count == problem->coarse.tree_count) mesh_freeze(&stage->mesh);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_restore(const Problem *problem, Device device, const Checkpoint *checkpoint, Stage *stage) {
  PetscFunctionBeginUser;
  int rank, ranks;
  Cell *cells;
  *stage = (Stage){.has_inherited = true};
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(require_memory(problem, (double)checkpoint->cell_count, device));
  PetscCall(restart_require_width(checkpoint, problem));
  const int64_t first = checkpoint->cell_count * rank / ranks;
  const int32_t count = (int32_t)(checkpoint->cell_count * (rank + 1) / ranks - first);
  PetscCall(PetscMalloc1(count, &cells));
  PetscCall(PetscMalloc1((size_t)count * checkpoint->width, &stage->inherited));
  PetscCall(checkpoint_read_cells(checkpoint, first, count, cells));
  PetscCall(checkpoint_read_field(checkpoint, 0, first, count, stage->inherited));
  PetscCall(mesh_restore(PETSC_COMM_WORLD, &problem->coarse, count, cells, &stage->mesh));
  PetscCall(mesh_repartition(&stage->mesh, checkpoint->width, &stage->inherited));
  PetscCall(model_number(problem, &stage->mesh, device, &stage->model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode move_solution(const Stage *solved, const int32_t *origins, Stage *next) {
  PetscFunctionBeginUser;
  const Model *old = &solved->model;
  PetscCall(transfer_to_cells(old, solved->steady.solution.values.values, &next->mesh, origins, &next->inherited));
  PetscCall(mesh_repartition(&next->mesh, old->dofs.per_cell * component_count(old->problem), &next->inherited));
  PetscCall(model_number(old->problem, &next->mesh, old->device, &next->model));
  next->has_inherited = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_create_next(const Stage *solved, Stage *next, const char **stop) {
  PetscFunctionBeginUser;
  const Problem *problem = solved->model.problem;
  uint8_t *marks;
  int32_t *origins;
  int64_t refined;
  bool fits;
  *next = (Stage){0};
  PetscCall(PetscMalloc1(solved->mesh.cell_count, &marks));
  PetscCall(mark_by_error(&solved->model, solved->errors, marks, &refined));
  PetscCall(mesh_adapt(&solved->mesh, marks, &next->mesh, &origins));
  PetscCall(fits_memory(problem, (double)next->mesh.global_cell_count, solved->model.device, &fits));
  *stop = !refined ? "all cells are at the deepest level" : !fits ? "the next mesh would not fit the memory" : NULL;
  if (!*stop) PetscCall(move_solution(solved, origins, next));
  if (!*stop && (double)model_dof_count(&next->model) > problem->adapt.max_dofs)
    *stop = "the next mesh would pass max_dofs";
  if (*stop) PetscCall(stage_destroy(next));
  PetscCall(PetscFree(marks));
  PetscCall(PetscFree(origins));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_set_up(Stage *stage) {
  PetscFunctionBeginUser;
  PetscCall(model_complete(&stage->model));
  PetscCall(probes_locate(&stage->model, &stage->probes));
  PetscCall(steady_create(&stage->model, &stage->steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_solve(Stage *stage, double *solve_seconds) {
  PetscFunctionBeginUser;
  GhostedVector guess = {0};
  if (stage->has_inherited) PetscCall(transfer_to_dofs(&stage->model, stage->inherited, &guess));
  PetscCall(PetscFree(stage->inherited));
  PetscCall(steady_solve(&stage->steady, stage->has_inherited ? &guess : NULL, solve_seconds));
  PetscCall(vector_destroy(&guess));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_estimate(Stage *stage, json_t *summary) {
  PetscFunctionBeginUser;
  double square = 0;
  PetscCall(PetscMalloc1(stage->mesh.cell_count, &stage->errors));
  PetscCall(estimate_errors(&stage->model, stage->steady.solution.values.values, stage->errors));
  for (int32_t cell = 0; cell < stage->mesh.cell_count; cell++) square += stage->errors[cell] * stage->errors[cell];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &square, 1, MPI_DOUBLE, MPI_SUM, stage->mesh.comm));
  json_object_set_new(summary, "error_estimate", json_number(sqrt(square)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_summarize(Stage *stage, json_t **summary) {
  PetscFunctionBeginUser;
  const Model *model = &stage->model;
  PetscCall(describe_model(model, summary));
  add_solve_report(&stage->steady.report, *summary);
  PetscCall(add_cell_results(&stage->steady.solution, *summary));
  if (model->problem->adapt.origin) PetscCall(add_estimate(stage, *summary));
  PetscCall(add_probe_results(&stage->steady.solution, &stage->probes, *summary));
  PetscCall(add_boundary_results(&stage->steady.solution, *summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stage_destroy(Stage *stage) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(stage->errors));
  PetscCall(PetscFree(stage->inherited));
  PetscCall(steady_destroy(&stage->steady));
  PetscCall(probes_destroy(&stage->probes));
  PetscCall(model_destroy(&stage->model));
  PetscCall(mesh_destroy(&stage->mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}
