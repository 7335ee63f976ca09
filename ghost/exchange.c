#include "ghost/exchange.h"
#include "device/memory.h"
#include "ghost/loops.h"
#include "ghost/route.h"

struct Exchange {
  MPI_Comm comm;
  MPI_Request *requests; /* the receives, then the sends */
  int32_t export_count, shared_count;
  /* At the layout's place. The last three invert the export list; see UnpackArgs. */
  char *exports;
  int32_t *export_entries, *shared_entries, *shared_start, *shared_positions;
  /* The copies that MPI works on when the place is the GPU: pinned, or on the GPU for the direct route. MPI keeps
   * what it has seen mapped into other ranks, so it gets this one small allocation, and never a vector. */
  char *mailed_exports, *mailed_ghosts;
  Route route;
};

/* One end of an exchange: the exported entries or the ghosts. */
typedef struct {
  char *values, *mailed;
  const int32_t *start;
  size_t bytes;
} Side;

static int ascending(const void *a, const void *b) {
  const int64_t x = *(const int64_t *)a, y = *(const int64_t *)b;
  return (x > y) - (x < y);
}

static PetscErrorCode invert_exports(const GhostLayout *layout, Exchange *exchange) {
  PetscFunctionBeginUser;
  const size_t count = (size_t)exchange->export_count;
  int64_t *keys;
  int32_t *entries, *start, *positions;
  PetscCall(PetscMalloc4(count + 1, &keys, count + 1, &entries, count + 1, &start, count + 1, &positions));
  for (size_t k = 0; k < count; k++) keys[k] = (int64_t)layout->pattern.export_entries[k] << 32 | (int64_t)k;
  qsort(keys, count, sizeof *keys, ascending);
  size_t shared = 0;
  for (size_t k = 0; k < count; k++) {
    if (k == 0 || keys[k] >> 32 != keys[k - 1] >> 32) {
      entries[shared] = (int32_t)(keys[k] >> 32);
      start[shared++] = (int32_t)k;
    }
    positions[k] = (int32_t)(keys[k] & INT32_MAX);
  }
  start[shared] = exchange->export_count;
  exchange->shared_count = (int32_t)shared;
  PetscCall(memory_clone(layout->device, entries, shared * sizeof *entries, &exchange->shared_entries));
  PetscCall(memory_clone(layout->device, start, (shared + 1) * sizeof *start, &exchange->shared_start));
  PetscCall(memory_clone(layout->device, positions, count * sizeof *positions, &exchange->shared_positions));
  PetscCall(PetscFree4(keys, entries, start, positions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode exchange_create(const GhostLayout *layout, Exchange **created) {
  PetscFunctionBeginUser;
  const GhostPattern *pattern = &layout->pattern;
  Exchange *exchange;
  PetscCall(PetscNew(&exchange));
  *created = exchange;
  PetscCallMPI(MPI_Comm_dup(layout->comm, &exchange->comm));
  if (pattern->neighbor_count == 0) PetscFunctionReturn(PETSC_SUCCESS);

  exchange->export_count = pattern->export_start[pattern->neighbor_count];
  const size_t exports = (size_t)exchange->export_count, ghosts = (size_t)pattern->ghost_count;
  PetscCall(PetscMalloc(2 * (size_t)pattern->neighbor_count * sizeof(MPI_Request), &exchange->requests));
  PetscCall(memory_allocate(layout->device, bytes_of(layout, exports + 1), &exchange->exports));
  PetscCall(
      memory_clone(layout->device, pattern->export_entries, exports * sizeof(int32_t), &exchange->export_entries));
  PetscCall(invert_exports(layout, exchange));
  if (layout->device == ON_GPU) {
    exchange->route = route_in_use();
    PetscCall((exchange->route == ROUTE_DIRECT ? gpu_allocate : gpu_allocate_pinned)(
        bytes_of(layout, exports + ghosts + 1), (void **)&exchange->mailed_exports));
    exchange->mailed_ghosts = exchange->mailed_exports + bytes_of(layout, exports);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode exchange_destroy(Device device, Exchange *exchange) {
  PetscFunctionBeginUser;
  if (exchange->mailed_exports)
    PetscCall((exchange->route == ROUTE_DIRECT ? gpu_free : gpu_free_pinned)(exchange->mailed_exports));
  PetscCall(memory_free(device, &exchange->exports));
  PetscCall(memory_free(device, &exchange->export_entries));
  PetscCall(memory_free(device, &exchange->shared_entries));
  PetscCall(memory_free(device, &exchange->shared_start));
  PetscCall(memory_free(device, &exchange->shared_positions));
  PetscCallMPI(MPI_Comm_free(&exchange->comm));
  PetscCall(PetscFree(exchange->requests));
  PetscCall(PetscFree(exchange));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Side export_side(const GhostedVector *vector) {
  const GhostLayout *layout = vector->layout;
  const Exchange *exchange = layout->exchange;
  return (Side){exchange->exports, layout->device == ON_GPU ? exchange->mailed_exports : exchange->exports,
                layout->pattern.export_start, bytes_of(layout, (size_t)exchange->export_count)};
}

static Side ghost_side(const GhostedVector *vector) {
  const GhostLayout *layout = vector->layout;
  char *ghosts = ghosts_of(vector);
  return (Side){ghosts, layout->device == ON_GPU ? layout->exchange->mailed_ghosts : ghosts,
                layout->pattern.ghost_start, bytes_of(layout, (size_t)layout->pattern.ghost_count)};
}

static PetscErrorCode post_messages(const GhostLayout *layout, Side side, bool sending) {
  PetscFunctionBeginUser;
  const int neighbors = layout->pattern.neighbor_count;
  MPI_Comm comm = layout->exchange->comm;
  MPI_Datatype type = layout->precision == FP32 ? MPI_FLOAT : MPI_DOUBLE;
  for (int n = 0; n < neighbors; n++) {
    MPI_Request *request = &layout->exchange->requests[sending ? neighbors + n : n];
    const int count = side.start[n + 1] - side.start[n], rank = layout->pattern.neighbor_ranks[n];
    char *values = side.mailed + bytes_of(layout, (size_t)side.start[n]);
    *request = MPI_REQUEST_NULL;
    if (count > 0 && sending) PetscCallMPI(MPI_Isend(values, count, type, rank, 0, comm, request));
    if (count > 0 && !sending) PetscCallMPI(MPI_Irecv(values, count, type, rank, 0, comm, request));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On the GPU the sends wait for move_end, so that the host first queues the kernels that hide them. */
static PetscErrorCode move_begin(const GhostLayout *layout, Side from, Side to) {
  PetscFunctionBeginUser;
  if (layout->pattern.neighbor_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(post_messages(layout, to, false));
  if (layout->device == ON_GPU) PetscCall(gpu_transfer_begin(from.mailed, from.values, from.bytes));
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
  PetscCallMPI(MPI_Waitall(2 * layout->pattern.neighbor_count, layout->exchange->requests, MPI_STATUSES_IGNORE));
  if (layout->device == ON_GPU) PetscCall(gpu_transfer_now(to.values, to.mailed, to.bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode update_ghosts_begin(GhostedVector *vector) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = vector->layout;
  const Exchange *exchange = layout->exchange;
  const PackArgs args = {layout->precision, exchange->export_entries, vector->entries, exchange->exports,
                         layout->pattern.owned_count};
  RUN_LOOP(layout->device, pack_export, exchange->export_count, &args);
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
  const Exchange *exchange = layout->exchange;
  PetscCall(move_end(layout, ghost_side(vector), export_side(vector)));
  const UnpackArgs args = {
      layout->precision, exchange->shared_entries, exchange->shared_start,      exchange->shared_positions,
      exchange->exports, vector->entries,          layout->pattern.owned_count, take_maximum};
  RUN_LOOP(layout->device, unpack_contributions, exchange->shared_count, &args);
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
