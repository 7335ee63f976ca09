/* The arguments of the stencil kernels, and the numbering of a patch's nodes that they rely on. */
#pragma once
#include "device/tile.h"
#include "operator/kernels/args.h"
#include "operator/step.h"

enum { MAX_STENCIL_DEGREE = 2, STENCIL_NODES = MAX_STENCIL_DEGREE + 1 };

/* The nodes of a patch. Tiles cover x and y, and sweep along z. A 2D patch lies in x and z, with one node along y.
 *
 * The inner nodes are consecutive entries of the vector, x fastest, from `first_entry` on. The nodes on the surface
 * can be any entries, so their indices are kept in slots of a list, from `first_slot` on. The list has the bottom
 * plane, then the top plane, and then the ring of surface nodes of each plane in between. */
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

/* The line of nodes along z at one x and y. For a node z between the two ends, start + z stride is its entry in the
 * vector. If the line is on a side of the patch, that number is its slot in the list instead. */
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
/* If the indices along a line on a side are evenly spaced, the kernel can compute them and need not read them. One
 * more ring at the end of the list holds each line's spacing, or 0 if it is uneven. This is the line's slot in that
 * ring. */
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
  /* If `step.next` is set, an FP32 kernel applies this step of the smoother at the inner nodes, and does not store
   * their product. */
  StepArgs step;
  STENCIL_MATRICES(double) fp64;
  STENCIL_MATRICES(float) fp32;
} StencilArgs;

typedef struct {
  Tiling tiling; /* with the largest height that a tile may have */
  size_t bytes_per_row, fixed_bytes;
  int blocks; /* how many blocks should run on a multiprocessor at once */
  void (*run_on_cpu)(const StencilArgs *args, size_t sweep_count, void *workspace);
  GpuKernel on_gpu;
} StencilKernel;

#define STENCIL_KERNEL(device, dim, degree, set) STENCIL_KERNEL_NAME(device, dim, degree, set)
#define STENCIL_KERNEL_NAME(device, dim, degree, set) device##_stencil_##dim##d_p##degree##_q##set

#ifndef __CUDACC__
StencilKernel *stencil_kernel(Device device, Precision precision, int dim, int degree);
#endif
