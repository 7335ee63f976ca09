#include "study/modes/nodal_operator.h"
#include "operator/groups/given_tensors.h"
#include "operator/laws/law.h"
#include "operator/sampling.h"
#include "study/modes/loops.h"

static PetscErrorCode start_region(const Model *model, Region *region) {
  const Region *cells = &model->regions[CELLS];
  *region = (Region){.elements = cells->elements, .material_count = cells->material_count};
  region->elements.is_vector = false;
  return PetscCalloc1(region->material_count, &region->materials);
}

static PetscErrorCode create_operator(const Model *model, NodalOperator *nodal) {
  PetscFunctionBeginUser;
  OperatorSettings settings = operator_settings(model->op);
  bool *constrained;
  nodal->components = model->problem->components;
  settings.no_integrals = true;
  settings.structure = STRUCTURE_NONE;
  PetscCall(
      ghost_layout_create(model->mesh->comm, model->hardware, FP64, ghost_pattern_of(&model->dofs), &nodal->layout));
  PetscCall(PetscCalloc1(local_length(&nodal->layout) + 1, &constrained));
  PetscCall(region_upload(&nodal->region, model->hardware.device));
  PetscCall(operator_create(&nodal->layout, settings, 1, &nodal->region, constrained, &nodal->op));
  PetscCall(PetscFree(constrained));
  PetscCall(vector_create(&nodal->layout, &nodal->in));
  PetscCall(vector_create(&nodal->layout, &nodal->out));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode finish_setup(NodalOperator *nodal) {
  PetscFunctionBeginUser;
  PetscCall(operator_finish_setup(nodal->op));
  PetscCall(region_free_upload(&nodal->region));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_mass_create(const Model *model, Property weight, NodalOperator *mass) {
  PetscFunctionBeginUser;
  PetscCall(start_region(model, &mass->region));
  for (int m = 0; m < mass->region.material_count; m++)
    mass->region.materials[m].properties[REACTION] = model->problem->materials.entries[m].property_origins[weight]
                                                         ? model->regions[CELLS].materials[m].properties[weight]
                                                         : (Expression){.constant = 1};
  PetscCall(create_operator(model, mass));
  PetscCall(finish_setup(mass));
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  const Solution *loaded;
  double *strains; /* [cell] */
} Stresses;

static void list_stresses(const void *context, const Basis *basis, int32_t cell, double (*tensors)[3][3]) {
  const Stresses *stresses = context;
  const Region *cells = &stresses->loaded->model->regions[CELLS];
  Sample samples[MAX_SAMPLES];
  const int count = sample_fluxes(cells, basis, cell, stresses->loaded->values.values, samples, tensors);
  const double modulus = property_at(&cells->materials[cells->elements.materials[cell]], MODULUS, samples->x);
  for (int k = 0; k < 9 * count; k++)
    stresses->strains[cell] = fmax(stresses->strains[cell], fabs(tensors[k / 9][k / 3 % 3][k % 3]) / modulus);
}

PetscErrorCode geometric_stiffness_create(const Solution *loaded, NodalOperator *stiffness, double *strain) {
  PetscFunctionBeginUser;
  const Model *model = loaded->model;
  Stresses stresses = {loaded, NULL};
  PetscCall(start_region(model, &stiffness->region));
  for (int m = 0; m < stiffness->region.material_count; m++)
    stiffness->region.materials[m] = material_of_given_tensors();
  PetscCall(create_operator(model, stiffness));
  PetscCall(PetscCalloc1(model->mesh->cell_count, &stresses.strains));
  PetscCall(operator_store_tensors(stiffness->op, list_stresses, &stresses));
  PetscCall(finish_setup(stiffness));
  *strain = 0;
  for (int32_t cell = 0; cell < model->mesh->cell_count; cell++) *strain = fmax(*strain, stresses.strains[cell]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, strain, 1, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  PetscCall(PetscFree(stresses.strains));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_operator_destroy(NodalOperator *nodal) {
  PetscFunctionBeginUser;
  PetscCall(operator_destroy(nodal->op));
  PetscCall(vector_destroy(&nodal->in));
  PetscCall(vector_destroy(&nodal->out));
  PetscCall(PetscFree(nodal->region.materials));
  PetscCall(ghost_layout_destroy(&nodal->layout));
  *nodal = (NodalOperator){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nodal_operator_add(NodalOperator *nodal, const double (*factors)[3], const GhostedVector *from,
                                  GhostedVector *to) {
  PetscFunctionBeginUser;
  const Device device = nodal->layout.device;
  const int32_t nodes = nodal->layout.pattern.owned_count;
  for (int d = 0; d < nodal->components; d++) {
    const ComponentArgs taken = {nodal->components, d, from->values, nodal->in.values, 1};
    RUN_LOOP(device, take_component, nodes, &taken);
    PetscCall(operator_apply_unconstrained(nodal->op, &nodal->in, &nodal->out));
    for (int c = 0; c < nodal->components; c++) {
      const ComponentArgs added = {nodal->components, c, to->values, nodal->out.values,
                                   factors ? factors[c][d] : c == d};
      if (added.factor != 0) RUN_LOOP(device, add_to_component, nodes, &added);
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
