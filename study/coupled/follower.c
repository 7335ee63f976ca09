#include "study/coupled/follower.h"
#include "model/doubts/unresolved_data.h"
#include "model/setup.h"
#include "model/supports/facets.h"
#include "physics/catalog.h"

/* Both parts have the same entries, which select the same. But a group may be unfit for the follower's loads. */
static PetscErrorCode share_domain(const Domain *leader, Domain *domain) {
  PetscFunctionBeginUser;
  const Problem *problem = leader->problem->follower;
  GroupList *lists;
  PetscCall(find_groups(problem, leader->coarse, &problem->boundaries, &lists));
  PetscCall(group_lists_destroy(&problem->boundaries, &lists));
  *domain = *leader;
  domain->problem = problem;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follower_create(const Model *leader, Follower *follower) {
  PetscFunctionBeginUser;
  Model *model = &follower->model;
  *follower = (Follower){.physics = physics_of(leader->problem->follower->equation),
                         .is_solved_again = leader->problem->time.origin};
  PetscCall(share_domain(leader->domain, &follower->domain));
  PetscCall(model_create(&follower->domain, leader->mesh, leader->hardware, model));
  PetscCall(follower->physics->null_space.refuse(model));
  PetscCall(probes_locate(model, &follower->probes));
  PetscCall(warn_of_unresolved_data(model));
  PetscCall(warn_of_faceted_supports(model));
  PetscCall(PetscMalloc1((size_t)leader->mesh->cell_count * model->dofs.per_cell + 1, &follower->temperatures));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_temperatures(Follower *follower, const Solution *leader, double time) {
  PetscFunctionBeginUser;
  Model *model = &follower->model;
  const Elements *cells = &leader->model->regions[CELLS].elements;
#pragma omp parallel for
  for (int32_t cell = 0; cell < cells->count; cell++)
    element_values(cells, cell, leader->values.values, 0, &follower->temperatures[(size_t)cell * model->dofs.per_cell]);
  model->regions[CELLS].temperatures = follower->temperatures;
  timed_code_set(&model->code, time);
  for (Region *region = model->regions; region < model->regions + REGION_COUNT; region++) {
    PetscCall(region_free_upload(region));
    PetscCall(region_upload(region, model->hardware.device));
  }
  PetscCall(model_require_sound_state(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool operator_changes(const Region *cells) {
  for (int m = 0; m < cells->material_count; m++)
    for (const Expression *property = cells->materials[m].properties;
         property < cells->materials[m].properties + SOURCE; property++)
      if (property->uses_field || expression_uses(property, OP_TIME)) return true;
  return false;
}

PetscErrorCode follower_solve(Follower *follower, const Solution *leader, double time, double *solve_seconds) {
  PetscFunctionBeginUser;
  Model *model = &follower->model;
  PetscCall(take_temperatures(follower, leader, time));
  if (operator_changes(&model->regions[CELLS])) {
    PetscCall(steady_solve_destroy(&follower->solve));
    follower->solve = (SteadySolve){0};
    PetscCall(operator_update(model->op));
  }
  PetscCall(follower->solve.is_reusable
                ? steady_solve_reload(&follower->solve)
                : steady_solve_create(follower->physics, model, follower->is_solved_again, &follower->solve));
  PetscCall(steady_solve_run(&follower->solve, NULL, solve_seconds));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode follower_destroy(Follower *follower) {
  PetscFunctionBeginUser;
  if (!follower->physics) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(steady_solve_destroy(&follower->solve));
  PetscCall(probes_destroy(&follower->probes));
  PetscCall(model_destroy(&follower->model));
  PetscCall(PetscFree(follower->temperatures));
  *follower = (Follower){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
