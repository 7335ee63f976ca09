#include "model/measure/boundary_integrals.h"
#include "device/memory.h"
#include "model/selection.h"

/* A face's label is a hash of the entries that select it. */
static PetscErrorCode share_out_reactions(BoundaryIntegrals *integrals) {
  PetscFunctionBeginUser;
  const Model *model = integrals->model;
  const Elements *faces = &model->regions[FACES].elements;
  uint64_t *labels;
  double *areas;
  PetscCall(PetscCalloc2(faces->count, &labels, faces->count, &areas));
  for (int b = 0; b < model->problem->boundaries.count; b++)
    for (size_t k = integrals->start[b]; k < integrals->start[b + 1]; k++) {
      uint64_t *label = &labels[integrals->members[k]];
      *label = (*label + (uint64_t)b + 1) * 0x9E3779B97F4A7C15u >> (64 - LABEL_BITS);
    }
  for (int32_t face = 0; face < faces->count; face++) areas[face] = integrals->of_faces[face].area;
  PetscCall(reaction_shares_create(model, labels, areas, &integrals->shares));
  PetscCall(PetscFree2(labels, areas));
  PetscCall(memory_mirror(integrals->device, integrals->shares.by_area,
                          faces->count * dofs_per_face(faces) * sizeof(double), &integrals->args.shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_members(BoundaryIntegrals *integrals) {
  PetscFunctionBeginUser;
  const Model *model = integrals->model;
  const int entries = model->problem->boundaries.count;
  size_t count = 0, capacity = 0;
  PetscCall(PetscCalloc1(entries + 1, &integrals->start));
  for (int b = 0; b < entries; integrals->start[++b] = count)
    for (int32_t face = 0; face < model->regions[FACES].elements.count; face++) {
      if (!boundary_selects(model, b, face)) continue;
      if (count == capacity) PetscCall(PetscRealloc((capacity = 2 * capacity + 64) * sizeof face, &integrals->members));
      integrals->members[count++] = face;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode boundary_integrals_create(const Model *model, Device device, BoundaryIntegrals *integrals) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[FACES];
  const Elements *faces = &region->elements;
  const Basis bases[] = {boundary_basis(model, gauss_rule(faces->degree + 2)),
                         boundary_basis(model, operator_rule(model->problem))};
  FaceIntegralArgs *args = &integrals->args;
  *integrals = (BoundaryIntegrals){
      model, device, .args = {*faces, region->materials, bases, .halving = *halving_of_degree(faces->degree)}};
  PetscCall(PetscMalloc1(faces->count, &integrals->of_faces));
  args->sums = integrals->of_faces;
  RUN_SETUP_LOOP(ON_HOST, integrate_face, faces->count, args);
  PetscCall(list_members(integrals));
  PetscCall(share_out_reactions(integrals));
  if (device == ON_GPU) args->faces = region->device_elements;
  if (device == ON_GPU) args->materials = region->device_materials;
  PetscCall(
      memory_mirror(device, faces->dofs, sizeof(int32_t) * faces->count * dofs_per_element(faces), &args->faces.dofs));
  PetscCall(memory_clone(device, bases, sizeof bases, &args->bases));
  PetscCall(memory_allocate(device, faces->count * sizeof(FaceSums), &args->sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode boundary_integrals_destroy(BoundaryIntegrals *integrals) {
  PetscFunctionBeginUser;
  void *placed[] = {&integrals->args.bases, &integrals->args.sums};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(placed); a++) PetscCall(memory_free(integrals->device, placed[a]));
  PetscCall(memory_unmirror(integrals->device, &integrals->args.faces.dofs));
  PetscCall(PetscFree(integrals->of_faces));
  PetscCall(PetscFree(integrals->slide_moments));
  PetscCall(PetscFree(integrals->start));
  PetscCall(PetscFree(integrals->members));
  PetscCall(memory_unmirror(integrals->device, &integrals->args.shares));
  PetscCall(reaction_shares_destroy(&integrals->shares));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode boundary_integrals_evaluate(BoundaryIntegrals *integrals, const double *values, const double *reactions,
                                           FaceSums *sums) {
  PetscFunctionBeginUser;
  FaceIntegralArgs *args = &integrals->args;
  args->values = values;
  args->reactions = reactions;
  RUN_SETUP_LOOP(integrals->device, integrate_face, args->faces.count, args);
  PetscCall(memory_transfer(integrals->device, integrals->of_faces, args->sums, args->faces.count * sizeof(FaceSums)));
  for (int b = 0; b < integrals->model->problem->boundaries.count; b++)
    for (size_t k = integrals->start[b]; k < integrals->start[b + 1]; k++) {
      const FaceSums *of_face = &integrals->of_faces[integrals->members[k]];
      sums[b].area += of_face->area;
      for (int c = 0; c < 3; c++) sums[b].integral[c] += of_face->integral[c], sums[b].inflow[c] += of_face->inflow[c];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
