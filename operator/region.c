#include "operator/region.h"
#include "device/memory.h"

static bool is_diagonal(const Material *material) {
  const Expression *entries = &material->properties[CONDUCTIVITY];
  return expression_is_zero(&entries[symmetric_index(0, 1)]) && expression_is_zero(&entries[symmetric_index(0, 2)]) &&
         expression_is_zero(&entries[symmetric_index(1, 2)]);
}

bool is_separable(const Region *region, int32_t element) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  return elements->dim == elements->space_dim && !elements->is_vector && elements->shapes[element] == SHAPE_BOX &&
         !stiffness_varies(material) && !reaction_varies(material) && is_diagonal(material);
}

/* The materials' code moves into one array. */
PetscErrorCode region_update_materials(Region *region) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)region->material_count;
  size_t length = 0;
  for (size_t m = 0; m < count; m++)
    for (int p = 0; p < PROPERTY_COUNT; p++) length += (size_t)region->materials[m].properties[p].length;
  Material *materials;
  Instruction *code;
  PetscCall(PetscMalloc2(count, &materials, length, &code));
  if (!region->placed_materials) {
    PetscCall(memory_allocate(region->place, length * sizeof *code, &region->placed_code));
    PetscCall(memory_allocate(region->place, count * sizeof *materials, &region->placed_materials));
  }
  size_t next = 0;
  for (size_t m = 0; m < count; m++) {
    materials[m] = region->materials[m];
    for (int p = 0; p < PROPERTY_COUNT; p++) {
      Expression *property = &materials[m].properties[p];
      if (!expression_varies(property)) continue;
      *property = expression_folded(property, code + next);
      property->code = region->placed_code + next;
      next += (size_t)property->length;
    }
  }
  PetscCall(memory_transfer(region->place, region->placed_code, code, next * sizeof *code));
  PetscCall(memory_transfer(region->place, region->placed_materials, materials, count * sizeof *materials));
  PetscCall(PetscFree2(materials, code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_place(Region *region, Place place) {
  PetscFunctionBeginUser;
  const Elements *host = &region->elements;
  Elements *placed = &region->placed_elements;
  const size_t count = (size_t)host->count, coordinate_bytes = count * sizeof(double[3]);
  region->place = place;
  *placed = *host;
  placed->dofs = NULL;
  PetscCall(memory_mirror(place, host->shapes, count, &placed->shapes));
  PetscCall(memory_mirror(place, host->materials, count * sizeof(int32_t), &placed->materials));
  PetscCall(memory_mirror(place, host->corners, coordinate_bytes << host->dim, &placed->corners));
  PetscCall(memory_mirror(place, host->nodes, coordinate_bytes * integer_power(host->curved_degree + 1, host->dim),
                          &placed->nodes));
  PetscCall(memory_mirror(place, host->masks, count * sizeof(HangingMask), &placed->masks));
  PetscCall(memory_mirror(place, host->sides, count, &placed->sides));
  PetscCall(region_update_materials(region));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode region_place_beside(Region *region, const Region *twin) {
  region->place = twin->place;
  region->placed_elements = twin->placed_elements;
  region->placed_elements.degree = region->elements.degree;
  region->borrows_placed_elements = true;
  return region_update_materials(region);
}

PetscErrorCode region_unplace(Region *region) {
  PetscFunctionBeginUser;
  if (region->borrows_placed_elements) region->placed_elements = (Elements){0};
  PetscCall(memory_unmirror(region->place, &region->placed_elements.shapes));
  PetscCall(memory_unmirror(region->place, &region->placed_elements.materials));
  PetscCall(memory_unmirror(region->place, &region->placed_elements.corners));
  PetscCall(memory_unmirror(region->place, &region->placed_elements.nodes));
  PetscCall(memory_unmirror(region->place, &region->placed_elements.masks));
  PetscCall(memory_unmirror(region->place, &region->placed_elements.sides));
  PetscCall(memory_free(region->place, &region->placed_materials));
  PetscCall(memory_free(region->place, &region->placed_code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode place_basis(const Region *region, Rule rule, Basis **placed) {
  const Basis basis = basis_at(rule, region->elements.degree, region->elements.curved_degree);
  return memory_clone(region->place, &basis, sizeof basis, placed);
}
