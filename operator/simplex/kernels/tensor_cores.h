/* The stiffness of a solid's tetrahedra on a GPU's FP64 tensor cores. It takes the place of apply_stiffness where the
 * table has many rows, and uses the same law. Only gpu.cu includes it.
 *
 * A warp multiplies a matrix of 8 cells by 4 nodes with one of 4 nodes by 8 rows of the table, in one instruction. Four
 * threads share a cell. Each holds every fourth of its nodes, and gets two of the 8 rows with all their components and
 * directions, which is all that the law needs. On the way back, those rows are the inner dimension, so no number has to
 * move between threads. tabulate.c writes the table in the order in which the threads hold it. */
#pragma once
#include "operator/simplex/kernels/kernel.h"

enum {
  WARP = 32,
  THREADS_PER_CELL = 4,
  TILE = 8, /* cells, rows or nodes */
  NODE_STEPS = (NODES + THREADS_PER_CELL - 1) / THREADS_PER_CELL,
  NODE_TILES = (NODES + TILE - 1) / TILE
};

/* With fewer rows than a tile, too much of each product is padding. */
static constexpr __device__ bool takes_tensor_cores(SimplexForm form) {
  return form >= COUPLED_STORED ? (int)POINTS > TILE : form >= COUPLED_AFFINE && (int)MODES > TILE;
}

/* All threads of the warp must call it. */
PORTABLE_INLINE void add_product(double left, double right, double &even, double &odd) {
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
               : "+d"(even), "+d"(odd)
               : "d"(left), "d"(right));
}

PORTABLE_INLINE void apply_to_tile_of_cells(const CellWork *cell, bool is_idle) {
  const int lane = threadIdx.x % WARP, part = lane % THREADS_PER_CELL;
  const bool is_affine = IS_AFFINE(cell->form);
  const double *forward = (is_affine ? mode_gradients_forward : point_gradients_forward) + lane;
  const double *back = (is_affine ? mode_gradients_back : point_gradients_back) + lane;
  double values[NODE_STEPS][DIM], sums[NODE_TILES][2][DIM] = {};
  UNROLLED_FOR (step, NODE_STEPS) read_node(cell, min(THREADS_PER_CELL * step + part, NODES - 1), values[step]);
  KEEP_ROLLED for (int first = 0; first < (is_affine ? MODES : POINTS); first += TILE) {
    double gradients[2][DIM][DIM] = {}; /* [row][component][direction] */
    UNROLLED_FOR (k, NODE_STEPS * DIM) {
      const double entry = __ldg(&forward[k * WARP]);
      UNROLLED_FOR (c, DIM) add_product(values[k / DIM][c], entry, gradients[0][c][k % DIM], gradients[1][c][k % DIM]);
    }
    UNROLLED_FOR (row, 2) strain(cell, first + 2 * part + row, gradients[row], NULL);
    UNROLLED_FOR (k, 2 * DIM)
      UNROLLED_FOR (tile, NODE_TILES) {
        const double entry = __ldg(&back[(k * NODE_TILES + tile) * WARP]);
        UNROLLED_FOR (c, DIM) add_product(gradients[k / DIM][c][k % DIM], entry, sums[tile][0][c], sums[tile][1][c]);
      }
    forward += NODE_STEPS * DIM * WARP;
    back += 2 * DIM * NODE_TILES * WARP;
  }
  UNROLLED_FOR (k, 2 * NODE_TILES) {
    const int node = k / 2 * TILE + 2 * part + k % 2;
    if (!is_idle && node < NODES) add_to_node(cell, node, true, sums[k / 2][k % 2]);
  }
}

/* A warp takes the same cells as it would with one for each thread. Idle threads repeat the tile's first cell. */
PORTABLE_INLINE void apply_on_tensor_cores(CellWork cell, int cell_count) {
  const int start = threadIdx.x / WARP * WARP, own = threadIdx.x % WARP / THREADS_PER_CELL;
  KEEP_ROLLED for (int first = start; first < min(start + WARP, cell_count); first += TILE) {
    const bool is_idle = first + own >= cell_count;
    cell.place = is_idle ? first : first + own;
    apply_to_tile_of_cells(&cell, is_idle);
  }
}
