/* Kernels that report what the tile launcher gives each thread. */
#pragma once
#include "device/tile.h"

enum { PROBE_WIDTH = 32, PROBE_HEIGHT = 8, PROBE_MARGIN = 3, PROBE_STAGES = 3 };
enum { PROBE_ROW = PROBE_WIDTH + 2 * PROBE_MARGIN, PROBE_POINTS = PROBE_ROW * (PROBE_HEIGHT + 2 * PROBE_MARGIN) };

#define NO_HALO 0, 0, 0, 0
#define EVEN_HALO 2, 2, 2, 2
#define SMALL_EVEN_HALO 1, 1, 1, 1
#define LOPSIDED_HALO 1, 3, 2, 0
#define SMALL_LOPSIDED_HALO 0, 2, 1, 0

typedef struct {
  int domain[2];
  int *visits; /* [tile][stage][point] */
  int *sums;   /* [tile][point]: of the labels in the point's own halo */
} ProbeArgs;

TILE_FUNCTION int probe_point(int x, int y) { return (y + PROBE_MARGIN) * PROBE_ROW + x + PROBE_MARGIN; }
TILE_FUNCTION int probe_label(int x, int y) { return 7 + 3 * x + 1000 * y; }

PORTABLE_INLINE void count_visit(const ProbeArgs *args, int tile, int stage, TilePoint point) {
  int *count = &args->visits[(tile * PROBE_STAGES + stage) * PROBE_POINTS + probe_point(point.x, point.y)];
#ifdef __CUDACC__
  atomicAdd(count, 1);
#else
  ++*count;
#endif
}

/* On the GPU the halo's threads come late, so only a barrier that waits for them gives the right sums. */
PORTABLE_INLINE void write_label(const Tile *tile, TilePoint point, int *shared) {
#ifdef __CUDACC__
  if (!is_within(tile, point, Extent{})) __nanosleep(20000);
#endif
  shared[probe_point(point.x, point.y)] = probe_label(tile->origin[0] + point.x, tile->origin[1] + point.y);
}

PORTABLE_INLINE int sum_labels(const int *shared, TilePoint point, Extent halo) {
  int sum = 0;
  for (int y = -halo.below_y; y <= halo.above_y; y++)
    for (int x = -halo.below_x; x <= halo.above_x; x++) sum += shared[probe_point(point.x + x, point.y + y)];
  return sum;
}

#define DEFINE_PROBE(name, most, smaller)                                                                              \
  PORTABLE void name(const ProbeArgs *args, int number, int *shared) {                                                 \
    const Tiling tiling = {{PROBE_WIDTH, PROBE_HEIGHT}, {most}};                                                       \
    const Tile tile = tile_of(tiling, args->domain, number);                                                           \
    CHECKED_STAGE(point, &tile, most, 0, 0, 0, 0) count_visit(args, number, 0, point);                                 \
    CHECKED_STAGE(point, &tile, most, smaller) count_visit(args, number, 1, point);                                    \
    CHECKED_STAGE(point, &tile, most, most) {                                                                          \
      count_visit(args, number, 2, point);                                                                             \
      write_label(&tile, point, shared);                                                                               \
    }                                                                                                                  \
    tile_barrier();                                                                                                    \
    CHECKED_STAGE(point, &tile, most, 0, 0, 0, 0)                                                                      \
    args->sums[number * PROBE_POINTS + probe_point(point.x, point.y)] = sum_labels(shared, point, tiling.largest);     \
  }                                                                                                                    \
  C_LINKAGE GpuKernel name##_kernel

DEFINE_PROBE(probe_plain, NO_HALO, NO_HALO);
DEFINE_PROBE(probe_even, EVEN_HALO, SMALL_EVEN_HALO);
DEFINE_PROBE(probe_lopsided, LOPSIDED_HALO, SMALL_LOPSIDED_HALO);
