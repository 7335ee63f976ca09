#include "study/transient/system.h"
#include "ghost/algebra.h"
#include "model/setup.h"

static void find_time_dependence(TransientSystem *system) {
  for (const Region *region = system->model->regions; region < system->model->regions + REGION_COUNT; region++)
    for (const Material *material = region->materials; material < region->materials + region->material_count;
         material++) {
      for (int p = 0; p < SOURCE; p++) system->operator_is_timed |= expression_uses(&material->properties[p], OP_TIME);
      system->capacity_is_timed |= expression_uses(&material->properties[CAPACITY], OP_TIME);
      system->load_is_timed |= material->has_timed_load;
    }
}

PetscErrorCode mass_operator_create(const Model *model, Property weight, MassOperator *mass) {
  PetscFunctionBeginUser;
  const Region *cells = &model->regions[CELLS];
  Region *region = &mass->region;
  OperatorSettings settings = operator_settings(model->op);
  settings.no_integrals = true;
  *region = (Region){.elements = cells->elements, .material_count = cells->material_count, .patches = cells->patches};
  PetscCall(PetscCalloc1(region->material_count, &region->materials));
  for (int m = 0; m < region->material_count; m++)
    region->materials[m].properties[REACTION] = cells->materials[m].properties[weight];
  PetscCall(region_upload_sharing(region, cells));
  PetscCall(operator_create(&model->layout, settings, 1, region, model->constrained, &mass->op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mass_operator_update(MassOperator *mass) {
  PetscFunctionBeginUser;
  PetscCall(region_update_materials(&mass->region));
  PetscCall(operator_update(mass->op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode mass_operator_destroy(MassOperator *mass) {
  PetscFunctionBeginUser;
  PetscCall(operator_destroy(mass->op));
  PetscCall(region_free_upload(&mass->region));
  PetscCall(PetscFree(mass->region.materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode system_create(Model *model, TransientSystem *system) {
  PetscFunctionBeginUser;
  *system =
      (TransientSystem){.model = model, .state = {model->code.time, bdf_regular_weight(model->problem->time.grid)}};
  find_time_dependence(system);
  PetscCall(timed_values_create(model, &system->fixed));
  if (model->problem->is_nonlinear) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(mass_operator_create(model, CAPACITY, &system->capacity));
  if (!system->capacity_is_timed) PetscCall(operator_finish_setup(system->capacity.op));
  PetscCall(vector_create(&model->layout, &system->steady_load));
  PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_STEADY_LOAD, &system->steady_load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode system_destroy(TransientSystem *system) {
  PetscFunctionBeginUser;
  PetscCall(mass_operator_destroy(&system->capacity));
  PetscCall(vector_destroy(&system->steady_load));
  PetscCall(timed_values_destroy(&system->fixed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode system_move_to(TransientSystem *system, OperatorState state) {
  PetscFunctionBeginUser;
  Model *model = system->model;
  Region *cells = &model->regions[CELLS];
  const bool changes = !operators_agree(system, system->state, state);
  system->state = state;
  timed_code_set(&model->code, state.time);
  for (int m = 0; m < cells->material_count; m++) cells->materials[m].capacity_weight = state.weight;
  for (int r = 0; r < REGION_COUNT && (changes || system->load_is_timed || model->problem->is_nonlinear); r++)
    PetscCall(region_update_materials(&model->regions[r]));
  if (system->operator_is_timed) PetscCall(model_require_sound(model));
  if (changes) PetscCall(operator_update(model->op));
  if (system->capacity_is_timed && system->capacity.op) PetscCall(mass_operator_update(&system->capacity));
  PetscCall(timed_values_evaluate(&system->fixed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode system_add_load(const TransientSystem *system, GhostedVector *scratch, GhostedVector *sum) {
  PetscFunctionBeginUser;
  const Model *model = system->model;
  if (system->load_is_timed)
    PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_TIMED_LOAD, scratch));
  PetscCall(vector_combine((Combination){1, sum, 1, &system->steady_load, system->load_is_timed, scratch, 0}, sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode system_require_sound(const TransientSystem *system) {
  PetscFunctionBeginUser;
  PetscCall(model_require_sound(system->model));
  PetscCall(timed_values_require_finite(&system->fixed));
  PetscFunctionReturn(PETSC_SUCCESS);
}
