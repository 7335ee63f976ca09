/* The stencil kernel: applies the operator to a patch of equal box-shaped cells. It is written once for the CPU and
 * the GPU, and backend.h lists what it needs from them. With the 1D mass and stiffness matrices M and K of a row of
 * cells, the conductivities k and the reaction r, the operator is
 *
 *   A = Mz (My (kx Kx + r Mx) + ky Ky Mx) + kz Kz My Mx.
 *
 * A thread sweeps one column of nodes along z, and advances by several planes in each step. It convolves along x and
 * then y through the workspace, and along z in its registers. A tile owns the nodes of its cells except those on
 * their upper faces, so it reads one more cell below and one more node above. The last tile in a direction also owns
 * the patch's final node. */
#pragma once
#include "operator/kernels/backend.h"

enum {
  DEGREE = KERNEL_DEGREE,
  DEGREE_Y = DIM == 3 ? DEGREE : 0,
  ABOVE_Y = DIM == 3,
  PACK = PACK_BYTES / sizeof(Real),
  PLANES = PACKS * PACK, /* in one step */
  LAYERS = PLANES / DEGREE,
  CAN_FUSE_SMOOTHER_STEP = KERNEL_QUADRATURE == FP32_SET
};
#define STENCIL_HALO DEGREE, 1, DEGREE_Y, ABOVE_Y

/* One column's values in consecutive planes, which are loaded and stored in one access. */
typedef struct {
  alignas(PACK_BYTES) Real plane[PACK];
} Pack;

/* The fields of the workspace. As in the Kronecker form, MASS_ONLY has been multiplied only by mass matrices so far.
 * Outside the patch all fields are zero. */
enum { INPUT, MASS_ONLY, WITH_STIFFNESS, FIELD_COUNT };
enum {
  ROW_LENGTH = TILE_WIDTH + 2 * DEGREE + 1,
  FIELD_PACKS = PACKS * ROW_LENGTH,
  ROW_PACKS = FIELD_COUNT * FIELD_PACKS
};

/* What differs from node to node in the rows of M and K along one direction. `sides` is the number of neighbors, and
 * `center` is the diagonal entry of M. Only a cell's corner is coupled to nodes two positions away. */
typedef struct {
  Real sides, center;
  bool is_corner;
} Weights;

struct Column {
  NodeLine line; /* gives the indices, or their slots in the list if is_listed */
  bool is_listed, in_patch, owns_x, owns_y;
  Weights along_x, along_y;
  Real loaded[PLANES];            /* the source values for the next step */
  Real plain, stiff, partial_sum; /* carried over from the top plane of the previous layer */
};

struct Block {
  const StencilArgs *args;
  const Sweep *sweep;
  Tile tile;
  Pack *workspace;
  Column *columns;
  Real stiffness[3], mass;
  int first_plane, last_plane; /* the range of planes that the sweep reads */
};

PORTABLE_INLINE Pack *field_at(const Block *block, TilePoint point, int field, int pack) {
  return &block->workspace[(point.y + DEGREE_Y) * ROW_PACKS + field * FIELD_PACKS + pack * ROW_LENGTH + point.x +
                           DEGREE];
}

PORTABLE_INLINE Weights weights_at(const StencilArgs *args, int node, int count) {
  const Real(*mass)[STENCIL_NODES] = args->TABLES.mass;
  Weights weights = {(Real)(node == 0 || node == count - 1 ? 1 : 2), 0, node % DEGREE == 0};
  weights.center = weights.is_corner ? weights.sides * mass[0][0] : mass[1][1] - 2 * mass[0][DEGREE];
  return weights;
}

PORTABLE_INLINE void begin_column(const Block *block, TilePoint point) {
  const Lattice *lattice = &block->sweep->lattice;
  const int x = block->tile.origin[0] + point.x, y = block->tile.origin[1] + point.y;
  Column *column = column_at(block, point);
  column->in_patch = x >= 0 && y >= 0;
  column->owns_x = column->in_patch && point.x >= 0 && (point.x < block->tile.size[0] || x == lattice->nodes[0] - 1);
  column->owns_y = column->owns_x && point.y >= 0 && (point.y < block->tile.size[1] || y == lattice->nodes[1] - 1);
  NodeLine line = node_line(lattice, x, y);
  const uint32_t *list = block->args->indices + lattice->first_slot;
  const uint32_t step = column->in_patch && line.is_side ? list[step_slot(lattice, line)] : 0;
  if (step) line.start = list[line.start + line.stride] - step, line.stride = step;
  if (!line.is_side) line.start += INDEX_FIRST_WRITE;
  column->line = line;
  column->is_listed = line.is_side && !step;
  column->along_x = weights_at(block->args, x, lattice->nodes[0]);
  column->along_y = weights_at(block->args, y, lattice->nodes[1]);
  column->plain = column->stiff = column->partial_sum = 0;
}

/* Whether the planes of a step, from `first` on, lie strictly inside the range that the sweep reads. That holds for
 * most steps, which then need no tests on each plane. */
PORTABLE_INLINE bool is_interior_step(const Block *block, int first) {
  return first > block->first_plane && first + PLANES <= block->last_plane;
}

PORTABLE_INLINE uint32_t index_of(const Block *block, TilePoint point, int z) {
  const Lattice *lattice = &block->sweep->lattice;
  const Column *column = column_at(block, point);
  const uint32_t *list = block->args->indices + lattice->first_slot;
  const uint32_t position = column->line.start + z * column->line.stride;
  if (is_end(lattice, z))
    return list[end_slot(lattice, block->tile.origin[0] + point.x, block->tile.origin[1] + point.y, z)];
  return column->is_listed ? list[position] : position;
}

/* Loads the source values for one step, which begins just above the bottom plane of the cells in `layer`. */
PORTABLE_INLINE void load_step(const Block *block, TilePoint point, int layer) {
  const StencilArgs *args = block->args;
  const Real *src = (const Real *)args->src;
  Column *column = column_at(block, point);
  const int first = layer * DEGREE + 1;
  if (is_interior_step(block, first) && !column->is_listed) {
    const uint32_t index = column->line.start + first * column->line.stride;
    UNROLLED_FOR (k, PLANES)
      column->loaded[k] =
          index & args->zero_flags ? 0 : read_entry(src + ((index & INDEX_ENTRY) + k * column->line.stride));
    return;
  }
  uint32_t indices[PLANES];
  bool is_read[PLANES];
  UNROLLED_FOR (k, PLANES) {
    is_read[k] = first + k >= block->first_plane && first + k <= block->last_plane;
    indices[k] = is_read[k] ? index_of(block, point, first + k) : 0;
  }
  UNROLLED_FOR (k, PLANES)
    column->loaded[k] =
        is_read[k] && !(indices[k] & args->zero_flags) ? read_entry(src + (indices[k] & INDEX_ENTRY)) : 0;
}

/* The neighbors are `stride` packs apart. K acts on differences, so a uniform field gives exactly zero. */
PORTABLE_INLINE void convolve(const StencilArgs *args, Weights weights, const Pack *at, int stride, Pack *by_mass,
                              Pack *by_stiffness) {
  const Real(*mass)[STENCIL_NODES] = args->TABLES.mass, (*stiffness)[STENCIL_NODES] = args->TABLES.stiffness;
  const Pack own = at[0], below = at[-stride], above = at[stride];
  Pack far_below = own, far_above = own;
  if (DEGREE == 2 && weights.is_corner) far_below = at[-2 * stride], far_above = at[2 * stride];
  UNROLLED_FOR (k, PACK) {
    const Real near = below.plane[k] + above.plane[k], far = far_below.plane[k] + far_above.plane[k];
    by_mass->plane[k] = weights.center * own.plane[k] + mass[0][1] * near;
    by_stiffness->plane[k] = stiffness[0][1] * (near - weights.sides * own.plane[k]);
    if (DEGREE == 1) continue;
    by_mass->plane[k] += mass[0][DEGREE] * far;
    by_stiffness->plane[k] += stiffness[0][DEGREE] * (far - weights.sides * own.plane[k]);
  }
}

PORTABLE_INLINE void convolve_x(const Block *block, TilePoint point, int pack, Pack *plain, Pack *stiff) {
  convolve(block->args, column_at(block, point)->along_x, field_at(block, point, INPUT, pack), 1, plain, stiff);
  UNROLLED_FOR (k, PACK) stiff->plane[k] = block->stiffness[0] * stiff->plane[k] + block->mass * plain->plane[k];
}

PORTABLE_INLINE void convolve_y(const Block *block, TilePoint point, int pack, Pack *plain, Pack *stiff) {
  const Weights weights = column_at(block, point)->along_y;
  Pack new_stiff, unused;
  convolve(block->args, weights, field_at(block, point, MASS_ONLY, pack), ROW_PACKS, plain, &new_stiff);
  convolve(block->args, weights, field_at(block, point, WITH_STIFFNESS, pack), ROW_PACKS, stiff, &unused);
  UNROLLED_FOR (k, PACK) stiff->plane[k] += block->stiffness[1] * new_stiff.plane[k];
}

/* Advances a column by one layer of cells. The input is the layer's planes except the bottom one, and the results
 * are its planes except the top one. A layer that the sweep does not read whole adds nothing. */
PORTABLE_INLINE void convolve_z(const Block *block, Column *column, bool is_whole, const Real *plain, const Real *stiff,
                                Real *results) {
  const StencilArgs *args = block->args;
  Real rises[DEGREE], sums[DEGREE + 1];
  UNROLLED_FOR (j, DEGREE) rises[j] = block->stiffness[2] * (plain[j] - column->plain);
  UNROLLED_FOR (i, DEGREE + 1) {
    sums[i] = args->TABLES.mass[i][0] * column->stiff;
    UNROLLED_FOR (j, DEGREE)
      sums[i] += args->TABLES.mass[i][j + 1] * stiff[j] + args->TABLES.stiffness[i][j + 1] * rises[j];
    if (!is_whole) sums[i] = 0;
  }
  sums[0] += column->partial_sum;
  UNROLLED_FOR (i, DEGREE) results[i] = sums[i];
  column->plain = plain[DEGREE - 1];
  column->stiff = stiff[DEGREE - 1];
  column->partial_sum = sums[DEGREE];
}

PORTABLE_INLINE bool fuses_smoother_step(const Block *block) {
  return CAN_FUSE_SMOOTHER_STEP && block->args->step.next;
}

PORTABLE_INLINE void write_entry(const Block *block, uint32_t flags, uint32_t entry, Real result) {
  Real *dst = (Real *)block->args->dst + entry;
  if (flags & INDEX_FIRST_WRITE)
    *dst = result;
  else
    add_to_entry(dst, result);
}

PORTABLE_INLINE void write_node(const Block *block, TilePoint point, int z, Real result) {
  const Sweep *sweep = block->sweep;
  const bool ends = is_end(&sweep->lattice, z);
  if (z < sweep->first_layer * DEGREE || z > block->last_plane || (z == block->last_plane && !ends)) return;
  const uint32_t index = index_of(block, point, z);
  if (fuses_smoother_step(block) && !ends && !column_at(block, point)->line.is_side)
    step_with_product(&block->args->step, index & INDEX_ENTRY, (float)result);
  else
    write_entry(block, index, index & INDEX_ENTRY, result);
}

/* Convolves along the last two directions, and writes the planes from the bottom of `layer` on. */
PORTABLE_INLINE void finish_step(const Block *block, TilePoint point, int layer) {
  const StencilArgs *args = block->args;
  Column *column = column_at(block, point);
  const int first = layer * DEGREE;
  const bool is_interior = is_interior_step(block, first) && layer >= block->sweep->first_layer && !column->is_listed,
             is_fused = is_interior && fuses_smoother_step(block) && !column->line.is_side;
  const uint32_t stride = column->line.stride, index = column->line.start + first * stride, entry = index & INDEX_ENTRY;
  StepLine steps[PLANES] = {{0, 0}};
  if (is_fused)
    UNROLLED_FOR (k, PLANES) steps[k] = step_line(&args->step, entry + k * stride);
  Real results[PLANES];
  UNROLLED_FOR (pack, PACKS) {
    Pack plain, stiff;
    if (DIM == 3) convolve_y(block, point, pack, &plain, &stiff);
    if (DIM == 2) convolve_x(block, point, pack, &plain, &stiff);
    UNROLLED_FOR (cell, PACK / DEGREE) {
      const int k = cell * DEGREE, bottom = first + pack * PACK + k;
      convolve_z(block, column, bottom >= block->first_plane && bottom < block->last_plane, &plain.plane[k],
                 &stiff.plane[k], &results[pack * PACK + k]);
    }
  }
  if (is_fused)
    UNROLLED_FOR (k, PLANES)
      args->step.next[entry + k * stride] = steps[k].constant + steps[k].slope * (float)results[k];
  else if (is_interior)
    UNROLLED_FOR (k, PLANES) write_entry(block, index, entry + k * stride, results[k]);
  else
    UNROLLED_FOR (k, PLANES) write_node(block, point, first + k, results[k]);
}

PORTABLE_INLINE Tiling stencil_tiling(int height) {
  const Tiling tiling = {{TILE_WIDTH, height}, {STENCIL_HALO}};
  return tiling;
}

/* The caller provides a workspace of tile_rows + DEGREE_Y rows, filled with zeros. */
PORTABLE_INLINE void run_sweep(const StencilArgs *args, const Sweep *sweep, Pack *workspace, Column *columns) {
  const int domain[2] = {sweep->lattice.nodes[0] - 1, sweep->lattice.nodes[1] - ABOVE_Y};
  const int first_layer = sweep->first_layer > 0 ? sweep->first_layer - 1 : 0;
  const Block whole = {args,
                       sweep,
                       tile_of(stencil_tiling(args->tile_height), domain, sweep->tile),
                       workspace,
                       columns,
                       {(Real)sweep->stiffness[0], (Real)sweep->stiffness[1], (Real)sweep->stiffness[2]},
                       (Real)sweep->mass,
                       first_layer * DEGREE,
                       sweep->end_layer * DEGREE},
              *block = &whole;
  const int end_layer = sweep->end_layer + (block->last_plane == sweep->lattice.nodes[2] - 1);
  TILE_STAGE (point, &block->tile, STENCIL_HALO, STENCIL_HALO) {
    begin_column(block, point);
    if (column_at(block, point)->in_patch) load_step(block, point, first_layer - 1);
  }
  tile_barrier();
  for (int layer = first_layer - 1; layer < end_layer; layer += LAYERS) {
    TILE_STAGE (point, &block->tile, STENCIL_HALO, STENCIL_HALO) {
      Column *column = column_at(block, point);
      if (column->in_patch) {
        UNROLLED_FOR (pack, PACKS) {
          Pack loaded;
          UNROLLED_FOR (k, PACK) loaded.plane[k] = column->loaded[pack * PACK + k];
          *field_at(block, point, INPUT, pack) = loaded;
        }
        load_step(block, point, layer + LAYERS);
      }
    }
    tile_barrier();
    if (DIM == 3) {
      TILE_STAGE (point, &block->tile, STENCIL_HALO, 0, 1, DEGREE_Y, ABOVE_Y)
        if (column_at(block, point)->owns_x)
          UNROLLED_FOR (pack, PACKS) {
            Pack plain, stiff;
            convolve_x(block, point, pack, &plain, &stiff);
            *field_at(block, point, MASS_ONLY, pack) = plain;
            *field_at(block, point, WITH_STIFFNESS, pack) = stiff;
          }
      tile_barrier();
    }
    TILE_STAGE (point, &block->tile, STENCIL_HALO, 0, 1, 0, ABOVE_Y)
      if (column_at(block, point)->owns_y) finish_step(block, point, layer);
    if (DIM == 2) tile_barrier();
  }
}
