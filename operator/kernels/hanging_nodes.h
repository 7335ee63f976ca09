/* Interpolates the values at a batch's hanging nodes in the workspace, as operator/geometry/hanging.h describes. */
#pragma once
#include "operator/kernels/workspace.h"

/* A line can hang only if it lies in one of the two faces at the corner that the cell shares with its parent. The
 * candidates are all lines of one face, and then the remaining lines of the other. */
enum { CANDIDATE_LINES = DIM == 3 ? 2 * NODES - 1 : 1 };

PORTABLE_INLINE int from_corner(unsigned mask, int d, int distance) {
  return is_upper_half(mask, d) ? NODES - 1 - distance : distance;
}

PORTABLE_INLINE void resolve_line(const Batch *batch, Line line, int lane, int direction, bool transposed) {
  const unsigned mask = hanging_mask(batch, line, lane);
  const int first = first_across(direction), second = second_across(direction);
  const int i = from_corner(mask, first, line.index < NODES ? 0 : line.index - NODES + 1);
  const int j = DIM == 3 ? from_corner(mask, second, line.index < NODES ? line.index : 0) : 0;
  if (!line_hangs(mask, DIM, NODES, direction, i, j)) return;
  const int *along = batch->strides.along, step = is_upper_half(mask, direction) ? -along[direction] : along[direction];
  Number *start = workspace_of(batch, line) + i * along[first] + j * along[second] +
                  from_corner(mask, direction, 0) * along[direction];
  const Real(*halving)[MAX_NODES] = batch->args->TABLES.halving;
  Real in[NODES];
  UNROLLED_FOR (k, NODES) in[k] = *lane_of(&start[k * step], lane);
  UNROLLED_FOR (o, NODES) {
    Real sum = 0;
    UNROLLED_FOR (k, NODES) sum += (transposed ? halving[k][o] : halving[o][k]) * in[k];
    *lane_of(&start[o * step], lane) = sum;
  }
}

/* Works on field 0. Either all threads of the batch call this or none does, so every thread reaches the barriers. */
PORTABLE_INLINE void resolve_hanging_nodes(const Batch *batch, bool transposed) {
  barrier(batch);
  UNROLLED_FOR (pass, DIM) {
    const int direction = transposed ? LAST - pass : pass;
    FOR_EACH_LINE (line, batch, CANDIDATE_LINES)
      for (int lane = 0; lane < LANES; lane++) resolve_line(batch, line, lane, direction, transposed);
    barrier(batch);
  }
}
