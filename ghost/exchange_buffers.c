#include "ghost/exchange_buffers.h"
#include "device/gpu.h"
#include "device/memory.h"

/* Lists, for each exported entry, its positions in the export buffer in ascending order. */
static PetscErrorCode invert_exports(Device device, const GhostPattern *pattern, ExchangeBuffers *buffers) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)buffers->export_count;
  PetscInt *sorted, *order;
  int32_t *entries, *start, *positions;
  PetscCall(PetscMalloc5(count + 1, &sorted, count + 1, &order, count + 1, &entries, count + 1, &start, count + 1,
                         &positions));
  for (size_t k = 0; k < count; k++) sorted[k] = pattern->export_entries[k], order[k] = (PetscInt)k;
  PetscCall(PetscSortIntWithArray((PetscInt)count, sorted, order));
  size_t shared = 0;
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && sorted[end] == sorted[first]) end++;
    PetscCall(PetscSortInt((PetscInt)(end - first), &order[first]));
    entries[shared] = (int32_t)sorted[first];
    start[shared++] = (int32_t)first;
  }
  for (size_t k = 0; k < count; k++) positions[k] = (int32_t)order[k];
  start[shared] = buffers->export_count;
  buffers->shared_count = (int32_t)shared;
  PetscCall(memory_clone(device, entries, shared * sizeof *entries, &buffers->shared_entries));
  PetscCall(memory_clone(device, start, (shared + 1) * sizeof *start, &buffers->shared_start));
  PetscCall(memory_clone(device, positions, count * sizeof *positions, &buffers->shared_positions));
  PetscCall(PetscFree5(sorted, order, entries, start, positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode exchange_buffers_create(MPI_Comm comm, Hardware hardware, Precision precision,
                                       const GhostPattern *pattern, ExchangeBuffers **created) {
  PetscFunctionBeginUser;
  const Device device = hardware.device;
  ExchangeBuffers *buffers;
  PetscCall(PetscNew(&buffers));
  *created = buffers;
  PetscCallMPI(MPI_Comm_dup(comm, &buffers->comm));
  if (pattern->neighbor_count == 0) PetscFunctionReturn(PETSC_SUCCESS);

  buffers->export_count = pattern->export_start[pattern->neighbor_count];
  const size_t exports = (size_t)buffers->export_count, ghosts = (size_t)pattern->ghost_count;
  PetscCall(PetscMalloc(2 * (size_t)pattern->neighbor_count * sizeof(MPI_Request), &buffers->requests));
  PetscCall(memory_allocate(device, (exports + 1) * entry_bytes(precision), &buffers->exports));
  PetscCall(memory_clone(device, pattern->export_entries, exports * sizeof(int32_t), &buffers->export_entries));
  PetscCall(invert_exports(device, pattern, buffers));
  if (device == ON_GPU) {
    PetscCall((hardware.route == ROUTE_DIRECT ? gpu_allocate : gpu_allocate_pinned)(
        (exports + ghosts + 1) * entry_bytes(precision), (void **)&buffers->mpi_exports));
    buffers->mpi_ghosts = buffers->mpi_exports + exports * entry_bytes(precision);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode exchange_buffers_destroy(Hardware hardware, ExchangeBuffers *buffers) {
  PetscFunctionBeginUser;
  const Device device = hardware.device;
  if (buffers->mpi_exports)
    PetscCall((hardware.route == ROUTE_DIRECT ? gpu_free : gpu_free_pinned)(buffers->mpi_exports));
  PetscCall(memory_free(device, &buffers->exports));
  PetscCall(memory_free(device, &buffers->export_entries));
  PetscCall(memory_free(device, &buffers->shared_entries));
  PetscCall(memory_free(device, &buffers->shared_start));
  PetscCall(memory_free(device, &buffers->shared_positions));
  PetscCallMPI(MPI_Comm_free(&buffers->comm));
  PetscCall(PetscFree(buffers->requests));
  PetscCall(PetscFree(buffers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
