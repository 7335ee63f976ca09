#include "operator/deformation/deformation.h"
#include "device/memory.h"
#include "device/profile.h"
#include "ghost/exchange.h"
#include "operator/deformation/tangent_loops.h"
#include "operator/groups/group.h"

PetscErrorCode deformation_create(Operator *op, Region *cells, Deformation *deformation) {
  PetscFunctionBeginUser;
  const Basis basis = basis_of(&cells->elements, op->rule);
  *deformation = (Deformation){.op = op, .cells = cells};
  for (int m = 0; m < cells->material_count; m++)
    if (may_yield(&cells->materials[m])) deformation->plastic_per_cell = (size_t)PLASTIC_ENTRIES * point_count(&basis);
  const size_t bytes = deformation->plastic_per_cell * cells->elements.count * sizeof(double);
  PetscCall(upload_basis(cells, op->rule, &deformation->basis));
  PetscCall(memory_allocate(cells->device, bytes, &deformation->earlier_plastic));
  PetscCall(memory_allocate(cells->device, bytes, &deformation->plastic));
  PetscCall(memory_allocate(cells->device, sizeof *deformation->first_inverted, &deformation->first_inverted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deformation_destroy(Deformation *deformation) {
  PetscFunctionBeginUser;
  void *arrays[] = {&deformation->basis, &deformation->displacements, &deformation->earlier_plastic,
                    &deformation->plastic, &deformation->first_inverted};
  for (size_t a = 0; deformation->cells && a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_free(deformation->cells->device, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode store_tangents(const Deformation *deformation, const Group *group, bool yields) {
  PetscFunctionBeginUser;
  const Region *cells = deformation->cells;
  const TangentArgs args = {.group = {.arrangement = group->is_simplex ? ON_HOST : cells->device,
                                      .elements = cells->device_elements,
                                      .materials = cells->device_materials,
                                      .basis = deformation->basis,
                                      .cells_per_batch = group->schedule.cells_per_batch,
                                      .slots = group->slots},
                            deformation->displacements,
                            deformation->earlier_plastic,
                            deformation->plastic,
                            yields,
                            group->tangents,
                            group->forces,
                            deformation->first_inverted};
  const size_t lines = (size_t)group->schedule.batch_count * group->schedule.cells_per_batch *
                       basis_of(&cells->elements, deformation->op->rule).lines;
  if (group->is_simplex)
    RUN_SETUP_LOOP(cells->device, deform_simplex_point, lines, &args);
  else
    RUN_SETUP_LOOP(cells->device, deform_cube_line, lines, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The apply then gives the forces in place of their derivative. What is linear needs no such switch. */
static void apply_forces(Operator *op, bool does) {
  for (Group *group = op->groups; group < op->groups + op->group_count; group++)
    if (group->variant.has_tangent) law_of_group(group)->forces = does ? group->forces : NULL;
  op->pressure.args.is_displacement = does;
}

PetscErrorCode deformation_evaluate(Deformation *deformation, GhostedVector *u, bool yields, GhostedVector *forces) {
  PetscFunctionBeginUser;
  Operator *op = deformation->op;
  const unsigned long long none = ULLONG_MAX;
  PetscCall(profile_begin(EVENT_LINEARIZE));
  PetscCall(memory_transfer(op->layout->device, deformation->first_inverted, &none, sizeof none));
  PetscCall(update_ghosts(u));
  PetscCall(region_set_state(deformation->cells, u->values, &deformation->displacements));
  PetscCall(zero_out_ghosts(u));
  for (const Group *group = op->groups; group < op->groups + op->group_count; group++)
    if (group->variant.has_tangent) PetscCall(store_tangents(deformation, group, yields));
  PetscCall(profile_end(EVENT_LINEARIZE));
  apply_forces(op, true);
  PetscCall(operator_apply_unconstrained(op, u, forces));
  apply_forces(op, false);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode deformation_find_inverted(const Deformation *deformation, int32_t *cell) {
  PetscFunctionBeginUser;
  unsigned long long first;
  PetscCall(memory_transfer(deformation->cells->device, &first, deformation->first_inverted, sizeof first));
  *cell = first == ULLONG_MAX ? NO_CELL : (int32_t)first;
  PetscFunctionReturn(PETSC_SUCCESS);
}

void deformation_accept(Deformation *deformation) {
  double *spare = deformation->earlier_plastic;
  deformation->earlier_plastic = deformation->plastic;
  deformation->plastic = spare;
}

double deformation_estimate_bytes(const DiscretizationSize *size) {
  const Elements cells = {.dim = size->type.dim, .is_simplex = size->type.is_simplex, .degree = 1, .curved_degree = 1};
  const Basis basis = basis_of(&cells, quadrature_rule(size->settings.quadrature, size->degree));
  int tangent = 0, plastic = 0;
  for (const Material *material = size->materials; material < size->materials + size->material_count; material++) {
    const int terms = tangent_terms(cells.dim, material->law == LAW_HOOKE_AXISYMMETRIC);
    if (needs_tangent(material)) tangent = symmetric_entries(terms) + terms;
    if (may_yield(material)) plastic = 2 * PLASTIC_ENTRIES;
  }
  const double per_node = size->components + 0.5 * (size->device == ON_GPU);
  return size->cells * sizeof(double) * ((tangent + plastic) * point_count(&basis) + per_node * nodes_per_cell(size));
}
