#include "ghost/layout.h"
#include "device/gpu.h"
#include "device/memory.h"
#include "ghost/exchange_buffers.h"
#include "ghost/loops.h"

/* Replaces the pattern's arrays by copies, in which each entry has become `components` consecutive ones. */
static PetscErrorCode copy_pattern(int components, GhostPattern *pattern) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)pattern->neighbor_count, starts = count ? count + 1 : 0;
  const size_t exports = count ? (size_t)pattern->export_start[count] * components : 0;
  int32_t *ghost_start, *export_start, *entries;
  PetscCall(memory_allocate(ON_HOST, starts * sizeof(int32_t), &ghost_start));
  PetscCall(memory_allocate(ON_HOST, starts * sizeof(int32_t), &export_start));
  PetscCall(memory_allocate(ON_HOST, exports * sizeof(int32_t), &entries));
  for (size_t n = 0; n < starts; n++) {
    ghost_start[n] = components * pattern->ghost_start[n];
    export_start[n] = components * pattern->export_start[n];
  }
  for (size_t k = 0; k < exports; k++)
    entries[k] = components * pattern->export_entries[k / components] + (int32_t)(k % components);
  PetscCall(memory_clone(ON_HOST, pattern->neighbor_ranks, count * sizeof(int), &pattern->neighbor_ranks));
  pattern->owned_count *= components;
  pattern->ghost_count *= components;
  pattern->ghost_start = ghost_start;
  pattern->export_start = export_start;
  pattern->export_entries = entries;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ghost_layout_create(MPI_Comm comm, Hardware hardware, Precision precision, GhostPattern pattern,
                                   GhostLayout *layout) {
  return ghost_layout_create_for(1, comm, hardware, precision, pattern, layout);
}

PetscErrorCode ghost_layout_create_for(int components, MPI_Comm comm, Hardware hardware, Precision precision,
                                       GhostPattern pattern, GhostLayout *layout) {
  PetscFunctionBeginUser;
  *layout = (GhostLayout){
      .comm = comm, .device = hardware.device, .route = hardware.route, .precision = precision, .pattern = pattern};
  PetscCall(copy_pattern(components, &layout->pattern));
  PetscCall(exchange_buffers_create(comm, hardware, precision, &layout->pattern, &layout->buffers));
  if (hardware.device == ON_GPU)
    PetscCall(gpu_allocate_pinned(REDUCTION_BLOCKS * sizeof(double), (void **)&layout->partial_sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ghost_layout_destroy(GhostLayout *layout) {
  PetscFunctionBeginUser;
  if (layout->buffers) PetscCall(exchange_buffers_destroy(hardware_of(layout), layout->buffers));
  if (layout->partial_sums) PetscCall(gpu_free_pinned(layout->partial_sums));
  GhostPattern *pattern = &layout->pattern;
  void *arrays[] = {&pattern->neighbor_ranks, &pattern->ghost_start, &pattern->export_start, &pattern->export_entries};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(ON_HOST, arrays[a]));
  *layout = (GhostLayout){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
