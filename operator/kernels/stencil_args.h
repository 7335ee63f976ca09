/* What the operator and its stencil kernels agree on. */
#pragma once
#include "device/tile.h"
#include "operator/kernels/args.h"
#include "operator/step.h"

enum { MAX_STENCIL_DEGREE = 2, STENCIL_NODES = MAX_STENCIL_DEGREE + 1 };

/* The nodes of a patch. Tiles cover x and y, and sweep along z; in 2D there is one node along y.
 *
 * The inner nodes are one run of the vector, x fastest. The others have slots in a list: the bottom, the top, and then
 * a ring for each plane between. */
typedef struct {
  int nodes[3];
  int32_t first_entry;
  size_t first_slot;
} Lattice;

TILE_FUNCTION int inner_nodes(const Lattice *lattice, int d) {
  return lattice->nodes[d] == 1 ? 1 : lattice->nodes[d] - 2;
}
TILE_FUNCTION int plane_nodes(const Lattice *lattice) { return lattice->nodes[0] * lattice->nodes[1]; }
TILE_FUNCTION int inner_plane_nodes(const Lattice *lattice) {
  return inner_nodes(lattice, 0) * inner_nodes(lattice, 1);
}
TILE_FUNCTION int ring_nodes(const Lattice *lattice) { return plane_nodes(lattice) - inner_plane_nodes(lattice); }
TILE_FUNCTION int slot_count(const Lattice *lattice) {
  return 2 * plane_nodes(lattice) + inner_nodes(lattice, 2) * ring_nodes(lattice);
}
TILE_FUNCTION int list_length(const Lattice *lattice) { return slot_count(lattice) + ring_nodes(lattice); }

/* The nodes along z at one x and y. Between the ends, node z has the entry, or on a side the slot, start + z stride. */
typedef struct {
  uint32_t start, stride;
  bool is_side;
} NodeLine;

TILE_FUNCTION NodeLine node_line(const Lattice *lattice, int x, int y) {
  const int width = lattice->nodes[0], height = lattice->nodes[1];
  const bool is_flat = height == 1, ends_x = x == 0 || x == width - 1, ends_y = !is_flat && (y == 0 || y == height - 1);
  NodeLine line = {(uint32_t)(lattice->first_entry + (is_flat ? 0 : y - 1) * (width - 2) + x - 1),
                   (uint32_t)inner_plane_nodes(lattice), ends_x || ends_y};
  if (line.is_side) {
    const int in_ring = is_flat ? x > 0 : ends_y ? (y > 0) * width + x : 2 * width + (x > 0) * (height - 2) + y - 1;
    line.start = 2 * plane_nodes(lattice) + in_ring;
    line.stride = ring_nodes(lattice);
  }
  line.start -= line.stride;
  return line;
}

TILE_FUNCTION bool is_end(const Lattice *lattice, int z) { return z == 0 || z == lattice->nodes[2] - 1; }
TILE_FUNCTION int end_slot(const Lattice *lattice, int x, int y, int z) {
  return (z > 0 ? plane_nodes(lattice) : 0) + y * lattice->nodes[0] + x;
}
/* Where the indices of a side's line have even steps, the kernel need not read them. The step, or else 0, stands in a
 * last ring of the list. */
TILE_FUNCTION uint32_t step_slot(const Lattice *lattice, NodeLine side) {
  return side.start + (lattice->nodes[2] - 1) * side.stride;
}

/* The work of one block: a tile of a patch, through some layers of cells. */
typedef struct {
  Lattice lattice;
  double stiffness[3], mass; /* the factors of the unit cell's matrices */
  int tile, first_layer, end_layer;
} Sweep;

#define STENCIL_MATRICES(Real)                                                                                         \
  struct {                                                                                                             \
    Real mass[STENCIL_NODES][STENCIL_NODES], stiffness[STENCIL_NODES][STENCIL_NODES];                                  \
  }

typedef struct {
  const void *src;
  void *dst;
  const Sweep *sweeps;
  const uint32_t *indices; /* [slot], with the flags of args.h */
  uint32_t zero_flags;
  int tile_height;
  StepArgs step; /* in FP32, if it has a `next`: inner nodes take this step, and their product is not stored */
  STENCIL_MATRICES(double) fp64;
  STENCIL_MATRICES(float) fp32;
} StencilArgs;

typedef struct {
  Tiling tiling; /* at its highest */
  size_t bytes_per_row, fixed_bytes;
  int blocks; /* that should share a multiprocessor */
  void (*run_on_cpu)(const StencilArgs *args, size_t sweep_count, void *workspace);
  GpuKernel on_gpu;
} StencilKernel;

#define STENCIL_KERNEL(device, dim, degree, set) STENCIL_KERNEL_NAME(device, dim, degree, set)
#define STENCIL_KERNEL_NAME(device, dim, degree, set) device##_stencil_##dim##d_p##degree##_q##set

#ifndef __CUDACC__
StencilKernel *stencil_kernel(Device device, Precision precision, int dim, int degree);
#endif
