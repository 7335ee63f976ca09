#include "app/survey.h"
#include "device/memory.h"
#include "ghost/exchange.h"

/* A fixed DoF's reaction is split among the faces of the entry that won it, in proportion to this. It is positive even
 * where the face shrinks to nothing. */
static double claim_of_face(const Survey *survey, const Rule *nodes, size_t slot, int component) {
  const Model *model = survey->model;
  const Elements *faces = &model->regions[FACES].elements;
  const size_t count = (size_t)dofs_per_element(faces), face = slot / count, node = slot % count;
  const int32_t entry = faces->dofs[slot] * components_of(faces) + component;
  if (!model->constrained[entry] || model->fixed_by[entry] != faces->materials[face]) return 0;
  return fmax(survey->of_faces[face].area, 1e-300) * nodes->weights[node % nodes->count] *
         (faces->dim == 2 ? nodes->weights[node / nodes->count] : 1);
}

static PetscErrorCode list_lone_dofs(Survey *survey, const GhostedVector *claims) {
  PetscFunctionBeginUser;
  const bool *constrained = survey->model->constrained;
  for (int32_t i = 0; i < claims->layout->pattern.owned_count; i++)
    survey->lone_count += constrained[i] && claims->values[i] == 0;
  PetscCall(PetscMalloc1(survey->lone_count, &survey->lone));
  for (int32_t i = 0, next = 0; next < survey->lone_count; i++)
    if (constrained[i] && claims->values[i] == 0) survey->lone[next++] = i;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode share_out_reactions(Survey *survey) {
  PetscFunctionBeginUser;
  const Elements *faces = &survey->model->regions[FACES].elements;
  const Rule nodes = lobatto_rule(faces->degree + 1);
  const size_t components = (size_t)components_of(faces), count = components * faces->count * dofs_per_element(faces);
  GhostedVector claims;
  double *shares;
  PetscCall(vector_create(&survey->model->host_layout, &claims));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *shares, &shares));
  for (size_t k = 0; k < count; k++) {
    shares[k] = claim_of_face(survey, &nodes, k / components, (int)(k % components));
    claims.values[faces->dofs[k / components] * components + k % components] += shares[k];
  }
  PetscCall(compress_sums(&claims));
  PetscCall(update_ghosts(&claims));
  for (size_t k = 0; k < count; k++)
    if (shares[k] > 0) shares[k] /= claims.values[faces->dofs[k / components] * components + k % components];
  survey->args.shares = shares;
  PetscCall(memory_move(survey->place, count * sizeof *shares, &survey->args.shares));
  PetscCall(list_lone_dofs(survey, &claims));
  PetscCall(vector_destroy(&claims));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_members(Survey *survey) {
  PetscFunctionBeginUser;
  const Model *model = survey->model;
  const int entries = model->problem->boundaries.count;
  size_t count = 0, capacity = 0;
  PetscCall(PetscCalloc1(entries + 1, &survey->start));
  for (int b = 0; b < entries; survey->start[++b] = count)
    for (int32_t face = 0; face < model->regions[FACES].elements.count; face++) {
      if (!boundary_selects(model, b, face)) continue;
      if (count == capacity) PetscCall(PetscRealloc((capacity = 2 * capacity + 64) * sizeof face, &survey->members));
      survey->members[count++] = face;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode survey_create(const Model *model, Place place, Survey *survey) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[FACES];
  const Elements *faces = &region->elements;
  const Basis bases[] = {model_basis(model, gauss_rule(faces->degree + 2)),
                         model_basis(model, operator_rule(model->problem))};
  SurveyArgs *args = &survey->args;
  *survey =
      (Survey){model, place, .args = {*faces, region->materials, bases, .halving = *halving_of_degree(faces->degree)}};
  PetscCall(PetscMalloc1(faces->count, &survey->of_faces));
  args->sums = survey->of_faces;
  RUN_SETUP_LOOP(ON_HOST, survey_face, faces->count, args);
  PetscCall(share_out_reactions(survey));
  PetscCall(list_members(survey));
  if (place == ON_GPU) args->faces = region->placed_elements;
  if (place == ON_GPU) args->materials = region->placed_materials;
  PetscCall(
      memory_mirror(place, faces->dofs, sizeof(int32_t) * faces->count * dofs_per_element(faces), &args->faces.dofs));
  PetscCall(memory_clone(place, bases, sizeof bases, &args->bases));
  PetscCall(memory_allocate(place, faces->count * sizeof(FaceSums), &args->sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode survey_destroy(Survey *survey) {
  PetscFunctionBeginUser;
  void *placed[] = {&survey->args.bases, &survey->args.shares, &survey->args.sums};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(placed); a++) PetscCall(memory_free(survey->place, placed[a]));
  PetscCall(memory_unmirror(survey->place, &survey->args.faces.dofs));
  PetscCall(PetscFree(survey->of_faces));
  PetscCall(PetscFree(survey->start));
  PetscCall(PetscFree(survey->members));
  PetscCall(PetscFree(survey->lone));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode survey_measure(Survey *survey, const double *values, const double *reactions, FaceSums *sums) {
  PetscFunctionBeginUser;
  SurveyArgs *args = &survey->args;
  args->values = values;
  args->reactions = reactions;
  RUN_SETUP_LOOP(survey->place, survey_face, args->faces.count, args);
  PetscCall(memory_transfer(survey->place, survey->of_faces, args->sums, args->faces.count * sizeof(FaceSums)));
  for (int b = 0; b < survey->model->problem->boundaries.count; b++)
    for (size_t k = survey->start[b]; k < survey->start[b + 1]; k++) {
      const FaceSums *of_face = &survey->of_faces[survey->members[k]];
      sums[b].area += of_face->area;
      for (int c = 0; c < 3; c++) sums[b].integral[c] += of_face->integral[c], sums[b].inflow[c] += of_face->inflow[c];
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}
