#include "ghost/exchange.h"
#include "ghost/exchange_buffers.h"
#include "ghost/loops.h"

/* One end of an exchange: the exported entries or the ghosts. MPI works on `for_mpi`, which on the host is `values`
 * itself. */
typedef struct {
  char *values, *for_mpi;
  const int32_t *start;
  size_t bytes;
} Side;

static Side export_side(const GhostedVector *vector) {
  const GhostLayout *layout = vector->layout;
  const ExchangeBuffers *buffers = layout->buffers;
  return (Side){buffers->exports, layout->device == ON_GPU ? buffers->mpi_exports : buffers->exports,
                layout->pattern.export_start, bytes_of(layout, (size_t)buffers->export_count)};
}

static Side ghost_side(const GhostedVector *vector) {
  const GhostLayout *layout = vector->layout;
  char *ghosts = ghosts_of(vector);
  return (Side){ghosts, layout->device == ON_GPU ? layout->buffers->mpi_ghosts : ghosts, layout->pattern.ghost_start,
                bytes_of(layout, (size_t)layout->pattern.ghost_count)};
}

static PetscErrorCode post_messages(const GhostLayout *layout, Side side, bool sending) {
  PetscFunctionBeginUser;
  const int neighbors = layout->pattern.neighbor_count;
  MPI_Comm comm = layout->buffers->comm;
  MPI_Datatype type = layout->precision == FP32 ? MPI_FLOAT : MPI_DOUBLE;
  for (int n = 0; n < neighbors; n++) {
    MPI_Request *request = &layout->buffers->requests[sending ? neighbors + n : n];
    const int count = side.start[n + 1] - side.start[n], rank = layout->pattern.neighbor_ranks[n];
    char *values = side.for_mpi + bytes_of(layout, (size_t)side.start[n]);
    *request = MPI_REQUEST_NULL;
    if (count > 0 && sending) PetscCallMPI(MPI_Isend(values, count, type, rank, 0, comm, request));
    if (count > 0 && !sending) PetscCallMPI(MPI_Irecv(values, count, type, rank, 0, comm, request));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On a GPU the sends are posted only in move_end. The host can then launch the kernels that overlap with the exchange
 * before it waits for the copy. */
static PetscErrorCode move_begin(const GhostLayout *layout, Side from, Side to) {
  PetscFunctionBeginUser;
  if (layout->pattern.neighbor_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(post_messages(layout, to, false));
  if (layout->device == ON_GPU) PetscCall(gpu_transfer_begin(from.for_mpi, from.values, from.bytes));
  if (layout->device == ON_HOST) PetscCall(post_messages(layout, from, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode move_end(const GhostLayout *layout, Side from, Side to) {
  PetscFunctionBeginUser;
  if (layout->pattern.neighbor_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (layout->device == ON_GPU) {
    PetscCall(gpu_transfer_end());
    PetscCall(post_messages(layout, from, true));
  }
  PetscCallMPI(MPI_Waitall(2 * layout->pattern.neighbor_count, layout->buffers->requests, MPI_STATUSES_IGNORE));
  if (layout->device == ON_GPU) PetscCall(gpu_transfer_now(to.values, to.for_mpi, to.bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode update_ghosts_begin(GhostedVector *vector) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = vector->layout;
  const ExchangeBuffers *buffers = layout->buffers;
  const PackArgs args = {layout->precision, buffers->export_entries, vector->entries, buffers->exports,
                         layout->pattern.owned_count};
  RUN_LOOP(layout->device, pack_export, buffers->export_count, &args);
  PetscCall(move_begin(layout, export_side(vector), ghost_side(vector)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode update_ghosts_end(GhostedVector *vector) {
  return move_end(vector->layout, export_side(vector), ghost_side(vector));
}

PetscErrorCode update_ghosts(GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(update_ghosts_begin(vector));
  PetscCall(update_ghosts_end(vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compress_begin(GhostedVector *vector) {
  return move_begin(vector->layout, ghost_side(vector), export_side(vector));
}

static PetscErrorCode receive_contributions(GhostedVector *vector, bool take_maximum) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = vector->layout;
  const ExchangeBuffers *buffers = layout->buffers;
  PetscCall(move_end(layout, ghost_side(vector), export_side(vector)));
  const UnpackArgs args = {
      layout->precision, buffers->shared_entries, buffers->shared_start,       buffers->shared_positions,
      buffers->exports,  vector->entries,         layout->pattern.owned_count, take_maximum};
  RUN_LOOP(layout->device, unpack_contributions, buffers->shared_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compress_end(GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(receive_contributions(vector, false));
  PetscCall(zero_out_ghosts(vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode compress_sums(GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(compress_begin(vector));
  PetscCall(compress_end(vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode share_maximum(GhostedVector *vector) {
  PetscFunctionBeginUser;
  PetscCall(compress_begin(vector));
  PetscCall(receive_contributions(vector, true));
  PetscCall(update_ghosts(vector));
  PetscFunctionReturn(PETSC_SUCCESS);
}
