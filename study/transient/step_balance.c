#include "study/transient/step_balance.h"
#include "ghost/algebra.h"
#include "model/measure/json.h"
#include <float.h>

static PetscErrorCode sum_rows(const MassOperator *mass, GhostedVector *scratch, GhostedVector *sums) {
  PetscFunctionBeginUser;
  PetscCall(vector_combine((Combination){.shift = 1}, scratch));
  PetscCall(operator_apply_unconstrained(mass->op, scratch, sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The load is that of the cells and the faces. The faces' part is what would enter through them if u were 0. */
static PetscErrorCode find_cell_load(const StepBalance *balance, Stepper *stepper, BoundaryIntegrals *faces,
                                     double *load) {
  PetscFunctionBeginUser;
  const Model *model = stepper->system.model;
  const Entries *boundaries = &model->problem->boundaries;
  FaceSums *sums;
  double of_faces = 0;
  PetscCall(PetscCalloc1(boundaries->count, &sums));
  PetscCall(vector_zero(&stepper->change));
  PetscCall(boundary_integrals_evaluate(faces, stepper->change.values, stepper->change.values, sums));
  for (int b = 0; b < boundaries->count; b++)
    if (boundaries->entries[b].role == ROLE_LOADED) of_faces += sums[b].inflow[0];
  PetscCall(PetscFree(sums));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &of_faces, 1, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  *load = balance->steady_load + stepper->timed_load - of_faces;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool has_timed_load(const Region *region) {
  for (int m = 0; m < region->material_count; m++)
    if (region->materials[m].has_timed_load) return true;
  return false;
}

PetscErrorCode step_balance_create(Stepper *stepper, BoundaryIntegrals *faces, StepBalance *balance) {
  PetscFunctionBeginUser;
  const Model *model = stepper->system.model;
  const Region *cells = &model->regions[CELLS];
  *balance = (StepBalance){.last_step = stepper->levels.steps};
  if (model->problem->is_nonlinear) PetscFunctionReturn(PETSC_SUCCESS);
  for (const Material *material = cells->materials; material < cells->materials + cells->material_count; material++) {
    balance->has_sources |= !expression_is_zero(&material->properties[SOURCE]);
    balance->has_reaction |= !expression_is_zero(&material->properties[REACTION]);
    balance->reaction_is_timed |= expression_uses(&material->properties[REACTION], OP_TIME);
  }
  PetscCall(vector_create(&model->layout, &balance->capacities));
  PetscCall(sum_rows(&stepper->system.capacity, &stepper->change, &balance->capacities));
  PetscCall(vector_reduce(REDUCE_SUM, &stepper->system.steady_load, NULL, &balance->steady_load));
  if (balance->has_sources && !has_timed_load(&model->regions[FACES])) {
    PetscCall(find_cell_load(balance, stepper, faces, &balance->steady_sources));
    balance->steady_sources -= stepper->timed_load;
  }
  if (!balance->has_reaction) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(vector_create(&model->layout, &balance->reactions));
  PetscCall(mass_operator_create(model, REACTION, &balance->reaction));
  PetscCall(sum_rows(&balance->reaction, &stepper->change, &balance->reactions));
  if (!balance->reaction_is_timed) PetscCall(mass_operator_destroy(&balance->reaction));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode step_balance_destroy(StepBalance *balance) {
  PetscFunctionBeginUser;
  if (balance->reaction_is_timed) PetscCall(mass_operator_destroy(&balance->reaction));
  if (balance->has_reaction) PetscCall(vector_destroy(&balance->reactions));
  PetscCall(vector_destroy(&balance->capacities));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_sources(StepBalance *balance, Stepper *stepper, BoundaryIntegrals *faces, Balance *rates) {
  PetscFunctionBeginUser;
  double load = 0, absorbed = 0;
  if (balance->has_sources && has_timed_load(&stepper->system.model->regions[FACES]))
    PetscCall(find_cell_load(balance, stepper, faces, &load));
  else if (balance->has_sources)
    load = balance->steady_sources + stepper->timed_load;
  if (balance->reaction_is_timed) {
    PetscCall(mass_operator_update(&balance->reaction));
    PetscCall(sum_rows(&balance->reaction, &stepper->change, &balance->reactions));
  }
  if (balance->has_reaction) PetscCall(vector_reduce(REDUCE_DOT, &balance->reactions, stepper->states, &absorbed));
  rates->sources[0] = load - absorbed;
  rates->turnover += fabs(load) + fabs(absorbed);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An entry that only reports may overlap the others, and is left out. */
static void add_boundaries(const Entries *entries, const char *inflow_key, const json_t *summary, Balance *rates) {
  for (const Entry *entry = entries->entries; entry < entries->entries + entries->count; entry++) {
    const json_t *results = json_object_get(json_object_get(summary, "boundaries"), entry->name);
    if (!results || entry->role == ROLE_REPORTED) continue;
    rates->boundaries[0] += number_at(results, inflow_key);
    rates->turnover += fabs(number_at(results, inflow_key));
  }
}

/* Heat that only moves within the body counts in the turnover too. That sum is made only where it can matter. */
static PetscErrorCode add_stored(StepBalance *balance, Stepper *stepper, Balance *rates) {
  PetscFunctionBeginUser;
  const BdfFormula formula = bdf_formula(&stepper->levels);
  const GhostedVector *states = stepper->states;
  GhostedVector *speed = &stepper->change;
  if (stepper->system.capacity_is_timed) PetscCall(sum_rows(&stepper->system.capacity, speed, &balance->capacities));
  PetscCall(vector_combine((Combination){formula.weight, &states[0], -formula.weight - formula.momentum, &states[1],
                                         formula.momentum, &states[2], 0},
                           speed));
  PetscCall(vector_reduce(REDUCE_DOT, &balance->capacities, speed, rates->stored));
  double moved = fabs(rates->stored[0]);
  if (imbalance_share(rates) > LARGEST_IMBALANCE || rates->turnover == 0) {
    PetscCall(vector_take_magnitudes(speed));
    PetscCall(vector_reduce(REDUCE_DOT, &balance->capacities, speed, &moved));
  }
  rates->turnover += fabs(moved);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The model still has the states of the step. */
static PetscErrorCode add_nonlinear_rates(Stepper *stepper, Balance *rates) {
  PetscFunctionBeginUser;
  const Model *model = stepper->system.model;
  const Region *cells = &model->regions[CELLS];
  GhostedVector *flows = &stepper->rhs;
  for (int is_stored = 0; is_stored < 2; is_stored++) {
    double moved;
    PetscCall(operator_integrate_region(model->op, cells, operator_rule(model->problem),
                                        is_stored ? INTEGRAND_GAIN : INTEGRAND_LOSS, flows));
    PetscCall(vector_combine((Combination){.a = is_stored ? bdf_formula(&stepper->levels).weight : -1,
                                           .x = flows,
                                           .b = -is_stored,
                                           .y = &stepper->history},
                             flows));
    PetscCall(vector_reduce(REDUCE_SUM, flows, NULL, is_stored ? rates->stored : rates->sources));
    PetscCall(vector_reduce(REDUCE_ABSOLUTE_SUM, flows, NULL, &moved));
    rates->turnover += moved;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode step_balance_add(StepBalance *balance, Stepper *stepper, BoundaryIntegrals *faces,
                                const char *inflow_key, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = stepper->system.model->problem;
  Balance rates = {0}, *run = &balance->run;
  PetscCall(problem->is_nonlinear ? add_nonlinear_rates(stepper, &rates)
                                  : add_sources(balance, stepper, faces, &rates));
  add_boundaries(&problem->boundaries, inflow_key, summary, &rates);
  if (!problem->is_nonlinear) PetscCall(add_stored(balance, stepper, &rates));
  add_balance(problem, &rates, summary);
  if (balance->last_step == stepper->levels.steps) PetscFunctionReturn(PETSC_SUCCESS);
  const double length = stepper->levels.lengths[0];
  balance->last_step = stepper->levels.steps;
  balance->duration += length;
  run->sources[0] += length * rates.sources[0];
  run->boundaries[0] += length * rates.boundaries[0];
  run->stored[0] += length * rates.stored[0];
  run->turnover += length * rates.turnover;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The steps are judged together, because a body that has come to rest turns over nothing but rounding errors. If those
 * explain what is left over, the stepper's own warning of rounding says whether they matter. */
PetscErrorCode warn_if_unbalanced(const StepBalance *balance, Stepper *stepper) {
  PetscFunctionBeginUser;
  const double share = imbalance_share(&balance->run);
  if (!(share > LARGEST_IMBALANCE)) PetscFunctionReturn(PETSC_SUCCESS);
  double terms;
  PetscCall(vector_multiply(&stepper->solver.diagonal, stepper->states, &stepper->change));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_SUM, &stepper->change, NULL, &terms));
  if (share * balance->run.turnover > 16 * DBL_EPSILON * terms * balance->duration)
    warn_of_imbalance(stepper->system.model->problem, &balance->run,
                      "that is the sum over the steps. Lower solver.tolerance");
  PetscFunctionReturn(PETSC_SUCCESS);
}
