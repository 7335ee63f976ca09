#include "ghost/vector.h"
#include "device/gpu.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "ghost/loops.h"

PetscErrorCode ghost_layout_create(MPI_Comm comm, Place place, GhostPattern pattern, GhostLayout *layout) {
  PetscFunctionBeginUser;
  *layout = (GhostLayout){.comm = comm, .place = place, .pattern = pattern};
  PetscCall(exchange_create(layout, &layout->exchange));
  if (place == ON_GPU)
    PetscCall(gpu_allocate_pinned(REDUCTION_BLOCKS * sizeof(double), (void **)&layout->partial_sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ghost_layout_destroy(GhostLayout *layout) {
  PetscFunctionBeginUser;
  if (layout->exchange) PetscCall(exchange_destroy(layout->place, layout->exchange));
  if (layout->partial_sums) PetscCall(gpu_free_pinned(layout->partial_sums));
  *layout = (GhostLayout){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_create(const GhostLayout *layout, GhostedVector *vector) {
  PetscFunctionBeginUser;
  vector->layout = layout;
  PetscCall(memory_allocate(layout->place, (local_length(layout) + 1) * sizeof(double), &vector->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_destroy(GhostedVector *vector) {
  PetscFunctionBeginUser;
  if (vector->values) PetscCall(memory_free(vector->layout->place, &vector->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode vector_zero(GhostedVector *vector) {
  return memory_zero(vector->layout->place, vector->values, local_length(vector->layout) * sizeof(double));
}

PetscErrorCode vector_copy(const GhostedVector *from, GhostedVector *to) {
  const size_t bytes = (size_t)to->layout->pattern.owned_count * sizeof(double);
  if (from->layout->place == to->layout->place) return memory_copy(to->layout->place, to->values, from->values, bytes);
  return memory_transfer(ON_GPU, to->values, from->values, bytes);
}

PetscErrorCode zero_out_ghosts(GhostedVector *vector) {
  const GhostPattern *pattern = &vector->layout->pattern;
  return memory_zero(vector->layout->place, vector->values + pattern->owned_count,
                     (size_t)pattern->ghost_count * sizeof(double));
}
