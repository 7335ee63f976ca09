#include "solver/algebraic/row_exchange.h"
#include "device/memory.h"

/* How many items this rank sends to each rank, and receives from each. */
typedef struct {
  MPI_Comm comm;
  int ranks;
  int *sent, *received;
} Traffic;

static PetscErrorCode traffic_create(MPI_Comm comm, Traffic *traffic) {
  PetscFunctionBeginUser;
  traffic->comm = comm;
  PetscCallMPI(MPI_Comm_size(comm, &traffic->ranks));
  PetscCall(PetscCalloc2(traffic->ranks, &traffic->sent, traffic->ranks, &traffic->received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscInt received_count(const Traffic *traffic) {
  PetscInt count = 0;
  for (int rank = 0; rank < traffic->ranks; rank++) count += traffic->received[rank];
  return count;
}

/* A rank has few partners, so it talks only to those. */
static PetscErrorCode send_items(const Traffic *traffic, size_t item_bytes, const void *sent, void *received) {
  PetscFunctionBeginUser;
  MPI_Comm comm;
  MPI_Datatype item;
  MPI_Request *requests;
  int tag, count = 0;
  PetscCall(PetscCommDuplicate(traffic->comm, &comm, &tag));
  PetscCall(PetscMalloc1(2 * traffic->ranks, &requests));
  PetscCallMPI(MPI_Type_contiguous((int)item_bytes, MPI_BYTE, &item));
  PetscCallMPI(MPI_Type_commit(&item));
  size_t sent_bytes = 0, received_bytes = 0;
  for (int rank = 0; rank < traffic->ranks; rank++) {
    const int coming = traffic->received[rank], going = traffic->sent[rank];
    if (coming)
      PetscCallMPI(MPI_Irecv((char *)received + received_bytes, coming, item, rank, tag, comm, &requests[count++]));
    if (going)
      PetscCallMPI(MPI_Isend((const char *)sent + sent_bytes, going, item, rank, tag, comm, &requests[count++]));
    received_bytes += coming * item_bytes;
    sent_bytes += going * item_bytes;
  }
  PetscCallMPI(MPI_Waitall(count, requests, MPI_STATUSES_IGNORE));
  PetscCallMPI(MPI_Type_free(&item));
  PetscCall(PetscFree(requests));
  PetscCall(PetscCommDestroy(&comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode learn_received_counts(Traffic *traffic) {
  PetscFunctionBeginUser;
  int *targets, *counts, *sources, *arriving, target_count = 0, source_count;
  PetscCall(PetscMalloc2(traffic->ranks, &targets, traffic->ranks, &counts));
  for (int rank = 0; rank < traffic->ranks; rank++)
    if (traffic->sent[rank]) targets[target_count] = rank, counts[target_count++] = traffic->sent[rank];
  PetscCall(PetscCommBuildTwoSided(traffic->comm, 1, MPI_INT, target_count, targets, counts, &source_count, &sources,
                                   &arriving));
  for (int k = 0; k < source_count; k++) traffic->received[sources[k]] = arriving[k];
  PetscCall(PetscFree(sources));
  PetscCall(PetscFree(arriving));
  PetscCall(PetscFree2(targets, counts));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sends each of the ascending `numbers` to its owner. The new array has those that arrive, as places in the share. */
static PetscErrorCode tell_owners(MPI_Comm comm, Share share, PetscInt count, const PetscInt *numbers, Traffic *traffic,
                                  PetscInt **arrived) {
  PetscFunctionBeginUser;
  PetscInt *ends, end = share.first + share.count;
  PetscCall(traffic_create(comm, traffic));
  PetscCall(PetscMalloc1(traffic->ranks, &ends));
  PetscCallMPI(MPI_Allgather(&end, 1, MPIU_INT, ends, 1, MPIU_INT, comm));
  for (PetscInt k = 0, owner = 0; k < count; k++) {
    while (numbers[k] >= ends[owner]) owner++;
    traffic->sent[owner]++;
  }
  PetscCall(PetscFree(ends));
  PetscCall(learn_received_counts(traffic));
  const PetscInt total = received_count(traffic);
  PetscCall(PetscMalloc1(total + 1, arrived));
  PetscCall(send_items(traffic, sizeof *numbers, numbers, *arrived));
  for (PetscInt k = 0; k < total; k++) (*arrived)[k] -= share.first;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode send_to_owners(MPI_Comm comm, Share share, PetscInt count, const PetscInt *numbers, size_t item_bytes,
                              const void *items, PetscInt *arrived_count, void *arrived) {
  PetscFunctionBeginUser;
  PetscInt *sorted, *picks, *targets, sent = 0;
  char *packed;
  Traffic traffic;
  PetscCall(PetscMalloc3(count, &sorted, count, &picks, count * item_bytes, &packed));
  for (PetscInt k = 0; k < count; k++)
    if (numbers[k] >= 0) sorted[sent] = numbers[k], picks[sent++] = k;
  PetscCall(PetscSortIntWithArray(sent, sorted, picks));
  for (PetscInt k = 0; k < sent; k++)
    memcpy(&packed[k * item_bytes], (const char *)items + picks[k] * item_bytes, item_bytes);
  PetscCall(tell_owners(comm, share, sent, sorted, &traffic, &targets));
  *arrived_count = received_count(&traffic);
  PetscCall(PetscMalloc((*arrived_count + 1) * item_bytes, arrived));
  PetscCall(send_items(&traffic, item_bytes, packed, *(void **)arrived));
  PetscCall(PetscFree(targets));
  PetscCall(PetscFree3(sorted, picks, packed));
  PetscCall(PetscFree2(traffic.sent, traffic.received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_like(const BlockMatrix *matrix, PetscInt rows, BlockMatrix *like) {
  *like = (BlockMatrix){matrix->comm, matrix->height, matrix->width, .rows.count = rows, .columns = matrix->columns};
  return memory_allocate(ON_HOST, ((size_t)rows + 1) * sizeof *like->start, &like->start);
}

static void count_blocks(const BlockMatrix *matrix, int ranks, const int *rows, int *blocks) {
  for (int rank = 0, first = 0; rank < ranks; first += rows[rank++])
    blocks[rank] = (int)(matrix->start[first + rows[rank]] - matrix->start[first]);
}

/* `picks` lists the rows to send, rank by rank. */
static PetscErrorCode send_rows(const BlockMatrix *matrix, const Traffic *rows, PetscInt count, const PetscInt *picks,
                                BlockMatrix *received) {
  PetscFunctionBeginUser;
  const size_t block_bytes = block_size(matrix) * sizeof(double);
  BlockMatrix packed;
  Traffic blocks;
  PetscCall(create_like(matrix, count, &packed));
  PetscCall(create_like(matrix, received_count(rows), received));
  for (PetscInt k = 0; k < count; k++) packed.start[k + 1] = matrix->start[picks[k] + 1] - matrix->start[picks[k]];
  PetscCall(send_items(rows, sizeof *packed.start, packed.start + 1, received->start + 1));
  PetscCall(block_matrix_allocate(&packed));
  PetscCall(block_matrix_allocate(received));
  for (PetscInt k = 0; k < count; k++) {
    const int64_t from = matrix->start[picks[k]], to = packed.start[k], length = packed.start[k + 1] - to;
    if (length == 0) continue;
    memcpy(&packed.column[to], &matrix->column[from], length * sizeof *packed.column);
    memcpy(block_at(&packed, to), block_at(matrix, from), length * block_bytes);
  }
  PetscCall(traffic_create(matrix->comm, &blocks));
  count_blocks(&packed, rows->ranks, rows->sent, blocks.sent);
  count_blocks(received, rows->ranks, rows->received, blocks.received);
  PetscCall(send_items(&blocks, sizeof *packed.column, packed.column, received->column));
  PetscCall(send_items(&blocks, block_bytes, packed.values, received->values));
  PetscCall(PetscFree2(blocks.sent, blocks.received));
  PetscCall(block_matrix_destroy(&packed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fetch_rows(const BlockMatrix *matrix, PetscInt count, const PetscInt *numbers, BlockMatrix *fetched) {
  PetscFunctionBeginUser;
  Traffic requests;
  PetscInt *asked;
  PetscCall(tell_owners(matrix->comm, matrix->rows, count, numbers, &requests, &asked));
  const Traffic answers = {requests.comm, requests.ranks, requests.received, requests.sent};
  PetscCall(send_rows(matrix, &answers, received_count(&requests), asked, fetched));
  PetscCall(PetscFree(asked));
  PetscCall(PetscFree2(requests.sent, requests.received));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode fetch_share(const BlockMatrix *matrix, Share rows, BlockMatrix *fetched) {
  PetscFunctionBeginUser;
  PetscInt *numbers;
  PetscCall(PetscMalloc1(rows.count, &numbers));
  for (PetscInt k = 0; k < rows.count; k++) numbers[k] = rows.first + k;
  PetscCall(fetch_rows(matrix, rows.count, numbers, fetched));
  PetscCall(PetscFree(numbers));
  fetched->rows = rows;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode redistribute_rows(Share rows, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  BlockMatrix moved;
  PetscCall(fetch_share(matrix, rows, &moved));
  PetscCall(block_matrix_destroy(matrix));
  *matrix = moved;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The parts of a row that other ranks sent are a linked list, which counts from 1. */
typedef struct {
  const BlockMatrix *own, *received;
  PetscInt *first_part, *next_part;
} RowParts;

static void add_row(const BlockMatrix *matrix, PetscInt row, RowSum *sum) {
  const int size = block_size(matrix);
  for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++) {
    const size_t place = place_in_row(sum, matrix->column[k]);
    for (int i = 0; sum->values && i < size; i++) sum->values[place * size + i] += block_at(matrix, k)[i];
  }
}

static void add_parts(const void *context, PetscInt row, RowSum *sum) {
  const RowParts *parts = context;
  add_row(parts->own, row, sum);
  for (PetscInt part = parts->first_part[row]; part > 0; part = parts->next_part[part - 1])
    add_row(parts->received, part - 1, sum);
}

PetscErrorCode add_rows_to_owners(Share rows, const PetscInt *foreign, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  const PetscInt count = matrix->rows.count - rows.count;
  PetscInt *numbers, *picks, *targets;
  Traffic traffic;
  BlockMatrix received;
  PetscCall(PetscMalloc2(count, &numbers, count, &picks));
  for (PetscInt k = 0; k < count; k++) numbers[k] = foreign[k], picks[k] = rows.count + k;
  PetscCall(PetscSortIntWithArray(count, numbers, picks));
  PetscCall(tell_owners(matrix->comm, rows, count, numbers, &traffic, &targets));
  PetscCall(send_rows(matrix, &traffic, count, picks, &received));
  matrix->rows = rows;
  if (received.rows.count > 0) {
    BlockMatrix own = *matrix;
    RowParts parts = {.own = &own, .received = &received};
    PetscCall(PetscCalloc2(rows.count, &parts.first_part, received.rows.count, &parts.next_part));
    for (PetscInt part = received.rows.count; part > 0; part--) {
      parts.next_part[part - 1] = parts.first_part[targets[part - 1]];
      parts.first_part[targets[part - 1]] = part;
    }
    PetscCall(block_matrix_build(add_parts, &parts, matrix));
    PetscCall(PetscFree2(parts.first_part, parts.next_part));
    PetscCall(block_matrix_destroy(&own));
  }
  PetscCall(block_matrix_destroy(&received));
  PetscCall(PetscFree(targets));
  PetscCall(PetscFree2(numbers, picks));
  PetscCall(PetscFree2(traffic.sent, traffic.received));
  PetscFunctionReturn(PETSC_SUCCESS);
}
