#include "study/meshed_problem.h"
#include "device/profile.h"
#include "model/doubts/doubts.h"
#include "model/mesh/initial_mesh.h"
#include "model/mesh/report.h"
#include "model/setup.h"
#include "physics/catalog.h"
#include "study/memory_limits.h"
#include "study/results/lines.h"

PetscErrorCode initial_mesh_create(const Domain *domain, Device device, Mesh *mesh) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  ProfileCall(EVENT_PARTITION, mesh_create(PETSC_COMM_WORLD, domain->coarse, problem->mesh.refinements, mesh));
  if (problem->mesh.local_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  double most_cells, unbuilt;
  PetscCall(most_cells_that_fit(problem, device, &most_cells));
  PetscCall(refine_locally(domain, 1.1 * most_cells, mesh, &unbuilt));
  PetscCall(require_memory(problem, (double)mesh->global_cell_count + unbuilt, device));
  PetscCall(warn_of_idle_conditions(domain, mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode meshed_problem_begin(const StudyContext *context, MeshedProblem *meshed) {
  PetscFunctionBeginUser;
  const Problem *problem = context->domain->problem;
  Mesh *mesh = &meshed->mesh;
  PetscCall(initial_mesh_create(context->domain, context->hardware.device, mesh));
  if (problem->mesh.file_origin) say_mesh_file(problem);
  say("Mesh: %s cells in %dD, degree %d", count_phrase((double)mesh->global_cell_count).text, mesh->dim,
      problem->degree);
  say_lowered_shape(problem);
  PetscCall(model_number(context->domain, mesh, context->hardware, &meshed->model));
  /* The forest is needed later only to adapt the mesh, to number a follower, or for multigrid to merge refined cells.
   */
  if (!problem->adapt.origin && !problem->follower && mesh->global_cell_count == mesh->coarse->tree_count)
    mesh_free_forest(mesh);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_defaults(const Problem *problem, const Model *model) {
  PetscFunctionBeginUser;
  const Physics *physics = physics_of(problem->equation);
  if (!physics->warn_of_defaults) PetscFunctionReturn(PETSC_SUCCESS);
  const Elements *cells = model ? &model->regions[CELLS].elements : NULL;
  bool default_has_cells = problem->materials.count == 1;
  for (int32_t cell = 0; cells && cell < cells->count && !default_has_cells; cell++)
    default_has_cells = problem->materials.entries[cells->materials[cell]].is_default;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &default_has_cells, 1, MPI_C_BOOL, MPI_LOR, PETSC_COMM_WORLD));
  physics->warn_of_defaults(problem, default_has_cells);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode meshed_problem_complete(MeshedProblem *meshed) {
  PetscFunctionBeginUser;
  PetscCall(model_complete(&meshed->model));
  PetscCall(meshed_problem_review(meshed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode meshed_problem_review(MeshedProblem *meshed) {
  PetscFunctionBeginUser;
  PetscCall(probes_destroy(&meshed->probes));
  PetscCall(probes_locate(&meshed->model, &meshed->probes));
  PetscCall(require_lines_in_mesh(&meshed->model));
  PetscCall(warn_of_domain(meshed->model.domain));
  PetscCall(warn_of_model(&meshed->model, true));
  PetscCall(warn_of_defaults(meshed->model.problem, &meshed->model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode meshed_problem_destroy(MeshedProblem *meshed) {
  PetscFunctionBeginUser;
  PetscCall(probes_destroy(&meshed->probes));
  PetscCall(model_destroy(&meshed->model));
  PetscCall(mesh_destroy(&meshed->mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void finish_setup(Study *study) {
  study->setup_seconds = MPI_Wtime() - study->context.start;
  say("Set up %s DoFs in %.2f s", count_phrase((double)model_dof_count(study->model)).text, study->setup_seconds);
}
