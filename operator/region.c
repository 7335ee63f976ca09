#include "operator/region.h"
#include "device/memory.h"
#include "operator/groups/linearization_loops.h"

static bool is_diagonal(const Material *material) {
  const Expression *entries = &material->properties[CONDUCTIVITY];
  return expression_is_zero(&entries[symmetric_index(0, 1)]) && expression_is_zero(&entries[symmetric_index(0, 2)]) &&
         expression_is_zero(&entries[symmetric_index(1, 2)]);
}

bool any_material(const Region *region, bool (*has)(const Material *)) {
  for (int m = 0; m < region->material_count; m++)
    if (has(&region->materials[m])) return true;
  return false;
}

bool is_separable(const Region *region, int32_t element) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  return elements->dim == elements->space_dim && !elements->is_vector && elements->shapes[element] == SHAPE_BOX &&
         !stiffness_varies(material) && !reaction_varies(material) && is_diagonal(material) &&
         !is_nonlinear(material) && !elements->is_axisymmetric;
}

/* The code of all the materials' expressions is gathered in one array, so that one copy uploads it. */
PetscErrorCode region_update_materials(Region *region) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)region->material_count;
  size_t length = 0;
  for (size_t m = 0; m < count; m++)
    for (int p = 0; p < PROPERTY_COUNT; p++) length += (size_t)region->materials[m].properties[p].length;
  Material *materials;
  Instruction *code;
  PetscCall(PetscMalloc2(count, &materials, length, &code));
  if (!region->device_materials) {
    PetscCall(memory_allocate(region->device, length * sizeof *code, &region->device_code));
    PetscCall(memory_allocate(region->device, count * sizeof *materials, &region->device_materials));
  }
  size_t next = 0;
  for (size_t m = 0; m < count; m++) {
    materials[m] = region->materials[m];
    for (int p = 0; p < PROPERTY_COUNT; p++) {
      Expression *property = &materials[m].properties[p];
      if (!expression_varies(property)) continue;
      *property = expression_folded(property, code + next);
      property->code = region->device_code + next;
      next += (size_t)property->length;
    }
  }
  PetscCall(memory_transfer(region->device, region->device_code, code, next * sizeof *code));
  PetscCall(memory_transfer(region->device, region->device_materials, materials, count * sizeof *materials));
  PetscCall(PetscFree2(materials, code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_upload(Region *region, Device device) {
  PetscFunctionBeginUser;
  const Elements *host = &region->elements;
  Elements *uploaded = &region->device_elements;
  const size_t count = (size_t)host->count, coordinate_bytes = count * sizeof(double[3]);
  region->device = device;
  *uploaded = *host;
  uploaded->dofs = NULL;
  PetscCall(memory_mirror(device, host->shapes, count, &uploaded->shapes));
  PetscCall(memory_mirror(device, host->materials, count * sizeof(int32_t), &uploaded->materials));
  PetscCall(memory_mirror(device, host->corners, coordinate_bytes * corners_per_element(host), &uploaded->corners));
  PetscCall(memory_mirror(device, host->nodes, coordinate_bytes * nodes_per_curved_element(host), &uploaded->nodes));
  PetscCall(memory_mirror(device, host->masks, count * sizeof(HangingMask), &uploaded->masks));
  PetscCall(memory_mirror(device, host->sides, count, &uploaded->sides));
  if (region->temperatures && count > 0)
    PetscCall(memory_clone(device, region->temperatures, count * dofs_per_element(host) * sizeof(double),
                           &region->states.values));
  PetscCall(region_update_materials(region));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_upload_sharing(Region *region, const Region *owner) {
  region->device = owner->device;
  region->device_elements = owner->device_elements;
  region->device_elements.degree = region->elements.degree;
  region->borrows_device_elements = true;
  return region_update_materials(region);
}

PetscErrorCode region_set_state(Region *region, const double *values, double **state) {
  PetscFunctionBeginUser;
  const Elements *elements = &region->elements;
  const size_t count = (size_t)elements->count * dofs_per_element(elements);
  if (!region->state_halving) {
    PetscCall(memory_mirror(region->device, elements->dofs, count * sizeof(int32_t), &region->state_dofs));
    PetscCall(
        memory_mirror(region->device, halving_of_degree(elements->degree), sizeof(Halving), &region->state_halving));
  }
  const size_t components = (size_t)components_of(elements);
  if (!*state) PetscCall(memory_allocate(region->device, (count * components + 1) * sizeof(double), state));
  const GatherStateArgs args = {region->device_elements, region->state_dofs, region->state_halving, values, *state};
  RUN_SETUP_LOOP(region->device, gather_state, count * components, &args);
  if (elements->masks) RUN_SETUP_LOOP(region->device, resolve_state, elements->count * components, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_free_upload(Region *region) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(region->device, &region->states.values));
  PetscCall(memory_free(region->device, &region->states.earlier));
  PetscCall(memory_unmirror(region->device, &region->state_dofs));
  PetscCall(memory_unmirror(region->device, &region->state_halving));
  if (region->borrows_device_elements) region->device_elements = (Elements){0};
  PetscCall(memory_unmirror(region->device, &region->device_elements.shapes));
  PetscCall(memory_unmirror(region->device, &region->device_elements.materials));
  PetscCall(memory_unmirror(region->device, &region->device_elements.corners));
  PetscCall(memory_unmirror(region->device, &region->device_elements.nodes));
  PetscCall(memory_unmirror(region->device, &region->device_elements.masks));
  PetscCall(memory_unmirror(region->device, &region->device_elements.sides));
  PetscCall(memory_free(region->device, &region->device_materials));
  PetscCall(memory_free(region->device, &region->device_code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode upload_basis(const Region *region, Rule rule, Basis **uploaded) {
  const Basis basis = basis_of(&region->elements, rule);
  return memory_clone(region->device, &basis, sizeof basis, uploaded);
}

PetscErrorCode upload_expressions(Device device, int count, const Expression *expressions, void *uploaded,
                                  Instruction **uploaded_code) {
  PetscFunctionBeginUser;
  size_t length = 0, next = 0;
  for (int m = 0; m < count; m++) length += (size_t)expressions[m].length;
  Expression *copies;
  Instruction *code;
  PetscCall(PetscMalloc2(count, &copies, length + 1, &code));
  PetscCall(memory_allocate(device, (length + 1) * sizeof *code, uploaded_code));
  for (int m = 0; m < count; next += (size_t)copies[m++].length) {
    copies[m] = expression_folded(&expressions[m], code + next);
    copies[m].code = *uploaded_code + next;
  }
  PetscCall(memory_transfer(device, *uploaded_code, code, next * sizeof *code));
  PetscCall(memory_clone(device, copies, count * sizeof *copies, uploaded));
  PetscCall(PetscFree2(copies, code));
  PetscFunctionReturn(PETSC_SUCCESS);
}
