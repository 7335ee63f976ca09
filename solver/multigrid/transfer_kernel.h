/* The transfer's kernel, for both the CPU and the GPU. It loads a batch of cells into a workspace, and interpolates
 * along one direction after the other. On the GPU a block takes a batch, and its threads share the items of each phase.
 * On the CPU the items are a loop. */
#pragma once
#include "device/loop.h"
#include "operator/geometry/hanging.h"
#include "partition/reference_cell.h"

enum { MAX_COARSE_NODES = 5, MAX_COARSE_SIMPLEX_NODES = 10, TRANSFER_THREADS = 128 };

/* X(dim, fine nodes, coarse nodes) */
#define TRANSFERS_IN(X, dim)                                                                                           \
  X(dim, 2, 2) X(dim, 3, 2) X(dim, 4, 2) X(dim, 5, 3) X(dim, 6, 4) X(dim, 7, 4) X(dim, 8, 4) X(dim, 9, 5)
#define ALL_TRANSFERS(X) TRANSFERS_IN(X, 2) TRANSFERS_IN(X, 3)

typedef struct {
  int32_t cell_count;
  const int32_t *fine_dofs, *coarse_dofs; /* [cell][node], or negative */
  const HangingMask *masks;               /* of the coarse cells; may be NULL */
  float weights[MAX_NODES][MAX_COARSE_NODES], halving[MAX_COARSE_NODES][MAX_COARSE_NODES];
  int fine_count, coarse_count; /* of the nodes of a simplex */
  float simplex_weights[MAX_SIMPLEX_NODES][MAX_COARSE_SIMPLEX_NODES];

  const float *coarse; /* to prolong */
  float *fine;
  const float *rhs, *product; /* to restrict */
  float *cell_sums;           /* [cell][coarse node] */
} TransferArgs;

typedef struct {
  int dim, fine, coarse;
  size_t first_cell;
  int cell_count;
  float *workspace; /* [cell][fine node]; a direction that is still coarse uses only its first indices */
} TransferBatch;

#define CELLS_PER_TRANSFER(dim, fine) (TRANSFER_THREADS / ((dim) == 3 ? (fine) * (fine) : (fine)))

#ifdef __CUDACC__
#define FOR_EACH_ITEM(item, count) for (unsigned item = threadIdx.x; item < (unsigned)(count); item += TRANSFER_THREADS)
#define TRANSFER_BARRIER() __syncthreads()
#else
#define FOR_EACH_ITEM(item, count) for (unsigned item = 0; item < (unsigned)(count); item++)
#define TRANSFER_BARRIER()
#endif

PORTABLE_INLINE unsigned power_of(int base, int exponent) {
  return (exponent > 0 ? base : 1) * (exponent > 1 ? base : 1) * (exponent > 2 ? base : 1);
}

/* The workspace entry of an item. Items count along x, y and z, with the given extents, and then through the cells. */
PORTABLE_INLINE float *workspace_entry(TransferBatch batch, unsigned item, unsigned x, unsigned y, unsigned z) {
  const unsigned line = item / x, plane = line / y, fine = batch.fine;
  if (batch.dim == 2) return &batch.workspace[(plane * fine + line % y) * fine + item % x];
  return &batch.workspace[((plane / z * fine + plane % z) * fine + line % y) * fine + item % x];
}

PORTABLE_INLINE float *coarse_node(TransferBatch batch, unsigned item) {
  return workspace_entry(batch, item, batch.coarse, batch.coarse, batch.coarse);
}

/* The number of lines along a direction. The directions before `along` are already fine, and those after it still
 * coarse. */
PORTABLE_INLINE unsigned lines_along(TransferBatch batch, int along) {
  return batch.cell_count * power_of(batch.fine, along) * power_of(batch.coarse, batch.dim - 1 - along);
}

PORTABLE_INLINE float *line_start(TransferBatch batch, int along, unsigned line) {
  return workspace_entry(batch, line, along == 0 ? 1 : batch.fine,
                         along == 0   ? batch.coarse
                         : along == 1 ? 1
                                      : batch.fine,
                         along == 2 ? 1 : batch.coarse);
}

/* Loads the fine DoFs of a line along the last direction. */
PORTABLE_INLINE void load_fine_dofs(const TransferArgs *args, TransferBatch batch, unsigned line, int32_t *dofs) {
  const unsigned lines = power_of(batch.fine, batch.dim - 1);
  const int32_t *first = &args->fine_dofs[(batch.first_cell + line / lines) * lines * batch.fine + line % lines];
  UNROLLED_FOR (i, batch.fine) dofs[i] = first[i * lines];
}

PORTABLE_INLINE void resolve_coarse_line(const TransferArgs *args, TransferBatch batch, int along, bool transposed,
                                         unsigned line) {
  const int nodes = batch.coarse, lines = (int)power_of(nodes, batch.dim - 1), cell = (int)line / lines;
  const int i = (int)line % nodes, j = (int)line % lines / nodes;
  const unsigned mask = args->masks[batch.first_cell + cell];
  if (!line_hangs(mask, batch.dim, nodes, along, i, j)) return;
  const int stride = (int)power_of(batch.fine, along), step = is_upper_half(mask, along) ? -stride : stride;
  float *start = batch.workspace + cell * power_of(batch.fine, batch.dim) +
                 i * power_of(batch.fine, first_across(along)) + j * power_of(batch.fine, second_across(along)) +
                 (step < 0 ? (nodes - 1) * stride : 0);
  float in[MAX_COARSE_NODES];
  UNROLLED_FOR (k, nodes) in[k] = start[k * step];
  UNROLLED_FOR (o, nodes) {
    float sum = 0;
    UNROLLED_FOR (k, nodes) sum += (transposed ? args->halving[k][o] : args->halving[o][k]) * in[k];
    start[o * step] = sum;
  }
}

PORTABLE_INLINE void resolve_coarse_cells(const TransferArgs *args, TransferBatch batch, bool transposed) {
  if (!args->masks) return;
  UNROLLED_FOR (pass, batch.dim) {
    FOR_EACH_ITEM (line, batch.cell_count * power_of(batch.coarse, batch.dim - 1))
      resolve_coarse_line(args, batch, transposed ? batch.dim - 1 - pass : pass, transposed, line);
    TRANSFER_BARRIER();
  }
}

PORTABLE_INLINE void prolong_line(const TransferArgs *args, TransferBatch batch, int along, unsigned line) {
  const bool is_last = along == batch.dim - 1;
  const unsigned stride = power_of(batch.fine, along);
  float *start = line_start(batch, along, line), in[MAX_COARSE_NODES], out[MAX_NODES];
  int32_t dofs[MAX_NODES];
  if (is_last) load_fine_dofs(args, batch, line, dofs);
  UNROLLED_FOR (i, batch.fine) out[i] = is_last && dofs[i] >= 0 ? args->fine[dofs[i]] : 0;
  UNROLLED_FOR (k, batch.coarse) in[k] = start[k * stride];
  UNROLLED_FOR (i, batch.fine) {
    UNROLLED_FOR (k, batch.coarse) out[i] += args->weights[i][k] * in[k];
    if (!is_last) start[i * stride] = out[i];
    if (is_last && dofs[i] >= 0) args->fine[dofs[i]] = out[i];
  }
}

PORTABLE_INLINE void restrict_line(const TransferArgs *args, TransferBatch batch, int along, unsigned line) {
  const bool is_last = along == batch.dim - 1;
  const unsigned stride = power_of(batch.fine, along);
  float *start = line_start(batch, along, line), in[MAX_NODES];
  int32_t dofs[MAX_NODES];
  if (is_last) load_fine_dofs(args, batch, line, dofs);
  UNROLLED_FOR (i, batch.fine)
    in[i] = !is_last ? start[i * stride] : dofs[i] >= 0 ? args->rhs[dofs[i]] - args->product[dofs[i]] : 0;
  UNROLLED_FOR (k, batch.coarse) {
    float sum = 0;
    UNROLLED_FOR (i, batch.fine) sum += args->weights[i][k] * in[i];
    start[k * stride] = sum;
  }
}

PORTABLE_INLINE TransferBatch transfer_batch(const TransferArgs *args, int dim, int fine, int coarse, size_t number,
                                             float *workspace) {
  const size_t cells = CELLS_PER_TRANSFER(dim, fine), left = args->cell_count - number * cells;
  const TransferBatch batch = {dim, fine, coarse, number * cells, (int)(left < cells ? left : cells), workspace};
  return batch;
}

PORTABLE_INLINE void prolong_batch(const TransferArgs *args, TransferBatch batch) {
  const unsigned per_cell = power_of(batch.coarse, batch.dim);
  FOR_EACH_ITEM (item, batch.cell_count * per_cell) {
    const int32_t dof = args->coarse_dofs[batch.first_cell * per_cell + item];
    *coarse_node(batch, item) = dof >= 0 ? args->coarse[dof] : 0;
  }
  TRANSFER_BARRIER();
  resolve_coarse_cells(args, batch, false);
  UNROLLED_FOR (along, batch.dim) {
    FOR_EACH_ITEM (line, lines_along(batch, along)) prolong_line(args, batch, along, line);
    TRANSFER_BARRIER();
  }
}

PORTABLE_INLINE void restrict_batch(const TransferArgs *args, TransferBatch batch) {
  const unsigned per_cell = power_of(batch.coarse, batch.dim);
  UNROLLED_FOR (pass, batch.dim) {
    const int along = batch.dim - 1 - pass;
    FOR_EACH_ITEM (line, lines_along(batch, along)) restrict_line(args, batch, along, line);
    TRANSFER_BARRIER();
  }
  resolve_coarse_cells(args, batch, true);
  FOR_EACH_ITEM (item, batch.cell_count * per_cell)
    args->cell_sums[batch.first_cell * per_cell + item] = *coarse_node(batch, item);
}

#define DECLARE_TRANSFER(dim, fine, coarse)                                                                            \
  C_LINKAGE GpuKernel prolong_##dim##d_##fine##_kernel;                                                                \
  C_LINKAGE GpuKernel restrict_##dim##d_##fine##_kernel;
ALL_TRANSFERS(DECLARE_TRANSFER)

/* A coarse DoF sums cell_sums[positions[start[i] .. start[i + 1]]], in that order. */
typedef struct {
  const uint32_t *start, *positions;
  const float *cell_sums;
  float *coarse;
} CellSumArgs;

PORTABLE void sum_over_cells(const CellSumArgs *args, size_t i) {
  float sum = 0;
  for (uint32_t k = args->start[i]; k < args->start[i + 1]; k++) sum += args->cell_sums[args->positions[k]];
  args->coarse[i] = sum;
}
DECLARE_LOOP(sum_over_cells);
