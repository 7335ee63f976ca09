#include "model/joints/covered_faces.h"

PetscErrorCode release_covered_faces(Model *model) {
  PetscFunctionBeginUser;
  if (!model->contacts.exists) PetscFunctionReturn(PETSC_SUCCESS);
  const Entries *list = &model->problem->boundaries;
  Elements *faces = &model->regions[FACES].elements;
  int *is_exposed;
  PetscCall(PetscCalloc1(list->count + 1, &is_exposed));
  for (int e = 0; e < list->count; e++) is_exposed[e] = list->entries[e].is_default;
  for (int32_t face = 0; face < faces->count; face++)
    is_exposed[faces->materials[face]] |= joined_share(model, face) <= 0.5;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_exposed, list->count, MPI_INT, MPI_LOR, model->mesh->comm));
  for (int32_t face = 0; face < faces->count; face++)
    if (joined_share(model, face) > 0.5 && is_exposed[faces->materials[face]]) faces->materials[face] = list->count;
  PetscCall(PetscFree(is_exposed));
  PetscFunctionReturn(PETSC_SUCCESS);
}
