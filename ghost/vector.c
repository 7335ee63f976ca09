#include "ghost/vector.h"
#include "device/memory.h"

PetscErrorCode vector_create(const GhostLayout *layout, GhostedVector *vector) {
  PetscFunctionBeginUser;
  vector->layout = layout;
  PetscCall(memory_allocate(layout->device, bytes_of(layout, local_length(layout) + 1), &vector->entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_destroy(GhostedVector *vector) {
  PetscFunctionBeginUser;
  if (vector->entries) PetscCall(memory_free(vector->layout->device, &vector->entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_zero(GhostedVector *vector) {
  return memory_zero(vector->layout->device, vector->entries, bytes_of(vector->layout, local_length(vector->layout)));
}

PetscErrorCode vector_copy(const GhostedVector *from, GhostedVector *to) {
  const size_t bytes = bytes_of(to->layout, (size_t)to->layout->pattern.owned_count);
  if (from->layout->device == to->layout->device)
    return memory_copy(to->layout->device, to->entries, from->entries, bytes);
  return memory_transfer(ON_GPU, to->entries, from->entries, bytes);
}

PetscErrorCode zero_out_ghosts(GhostedVector *vector) {
  const GhostLayout *layout = vector->layout;
  return memory_zero(layout->device, ghosts_of(vector), bytes_of(layout, (size_t)layout->pattern.ghost_count));
}
