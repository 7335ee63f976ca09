#include "model/measure/boundary_integrals.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "model/selection.h"

/* A fixed DoF's reaction is split among the faces of the entry that won it, in proportion to this. It is positive even
 * where the face shrinks to nothing. */
static double claim_of_face(const BoundaryIntegrals *integrals, const Rule *nodes, size_t slot, int component) {
  const Model *model = integrals->model;
  const Elements *faces = &model->regions[FACES].elements;
  const size_t count = (size_t)dofs_per_element(faces), face = slot / count, node = slot % count;
  const int32_t entry = faces->dofs[slot] * components_of(faces) + component;
  if (!model->constrained[entry] || model->fixed_by[entry] != faces->materials[face]) return 0;
  return fmax(integrals->of_faces[face].area, 1e-300) * nodes->weights[node % nodes->count] *
         (faces->dim == 2 ? nodes->weights[node / nodes->count] : 1);
}

static PetscErrorCode list_lone_dofs(BoundaryIntegrals *integrals, const GhostedVector *claims) {
  PetscFunctionBeginUser;
  const bool *constrained = integrals->model->constrained;
  for (int32_t i = 0; i < claims->layout->pattern.owned_count; i++)
    integrals->lone_count += constrained[i] && claims->values[i] == 0;
  PetscCall(PetscMalloc1(integrals->lone_count, &integrals->lone));
  for (int32_t i = 0, next = 0; next < integrals->lone_count; i++)
    if (constrained[i] && claims->values[i] == 0) integrals->lone[next++] = i;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode share_out_reactions(BoundaryIntegrals *integrals) {
  PetscFunctionBeginUser;
  const Elements *faces = &integrals->model->regions[FACES].elements;
  const Rule nodes = lobatto_rule(faces->degree + 1);
  const size_t components = (size_t)components_of(faces), count = components * faces->count * dofs_per_element(faces);
  GhostedVector claims;
  double *shares;
  PetscCall(vector_create(&integrals->model->host_layout, &claims));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *shares, &shares));
  for (size_t k = 0; k < count; k++) {
    shares[k] = claim_of_face(integrals, &nodes, k / components, (int)(k % components));
    claims.values[faces->dofs[k / components] * components + k % components] += shares[k];
  }
  PetscCall(compress_sums(&claims));
  PetscCall(update_ghosts(&claims));
  for (size_t k = 0; k < count; k++)
    if (shares[k] > 0) shares[k] /= claims.values[faces->dofs[k / components] * components + k % components];
  integrals->args.shares = shares;
  PetscCall(memory_move(integrals->device, count * sizeof *shares, &integrals->args.shares));
  PetscCall(list_lone_dofs(integrals, &claims));
  PetscCall(vector_destroy(&claims));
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
  const Basis bases[] = {model_basis(model, gauss_rule(faces->degree + 2)),
                         model_basis(model, operator_rule(model->problem))};
  FaceIntegralArgs *args = &integrals->args;
  *integrals = (BoundaryIntegrals){
      model, device, .args = {*faces, region->materials, bases, .halving = *halving_of_degree(faces->degree)}};
  PetscCall(PetscMalloc1(faces->count, &integrals->of_faces));
  args->sums = integrals->of_faces;
  RUN_SETUP_LOOP(ON_HOST, integrate_face, faces->count, args);
  PetscCall(share_out_reactions(integrals));
  PetscCall(list_members(integrals));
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
  void *placed[] = {&integrals->args.bases, &integrals->args.shares, &integrals->args.sums};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(placed); a++) PetscCall(memory_free(integrals->device, placed[a]));
  PetscCall(memory_unmirror(integrals->device, &integrals->args.faces.dofs));
  PetscCall(PetscFree(integrals->of_faces));
  PetscCall(PetscFree(integrals->start));
  PetscCall(PetscFree(integrals->members));
  PetscCall(PetscFree(integrals->lone));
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
