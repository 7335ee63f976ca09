/* Stencils over a 2D domain that is divided into tiles, one for each thread block.
 *
 * A block has a thread for each point of its tile and of the largest halo around it. A kernel is a series of stages,
 * each with its own halo, and only the threads within that halo run the stage. Barriers go between the stages, where
 * every thread reaches them:
 *
 *   #define HALO 2, 1, 0, 0                                   below and above in x, then in y
 *   const Tile tile = tile_of((Tiling){{32, 8}, {HALO}}, domain, number);
 *   TILE_STAGE (thread, &tile, HALO, 2, 1, 0, 0) load(thread);
 *   tile_barrier();
 *   TILE_STAGE (thread, &tile, HALO, 0, 0, 0, 0) convolve(thread);
 *
 * On the host a stage is a loop. */
#pragma once
#include "device/portable.h"

typedef struct {
  int below_x, above_x, below_y, above_y;
} Extent;

typedef struct {
  int size[2];
  Extent largest;
} Tiling;

/* Counted from the tile's origin, so negative in the lower halo. */
typedef struct {
  int x, y;
} TilePoint;

typedef struct {
  int origin[2], size[2]; /* clipped to the domain */
  TilePoint own;          /* this thread's point, on the GPU */
} Tile;

#ifdef __CUDACC__
#define TILE_FUNCTION static __host__ __device__ __forceinline__
#else
#define TILE_FUNCTION PORTABLE_INLINE
#endif

TILE_FUNCTION int tile_rows(Tiling tiling) { return tiling.largest.below_y + tiling.size[1] + tiling.largest.above_y; }
TILE_FUNCTION int tile_threads(Tiling tiling) {
  return (tiling.largest.below_x + tiling.size[0] + tiling.largest.above_x) * tile_rows(tiling);
}
TILE_FUNCTION int tiles_along(Tiling tiling, const int domain[2], int d) {
  return (domain[d] + tiling.size[d] - 1) / tiling.size[d];
}
TILE_FUNCTION int tile_count(Tiling tiling, const int domain[2]) {
  return tiles_along(tiling, domain, 0) * tiles_along(tiling, domain, 1);
}

/* Threads take the tile's rows first and the halo's columns last. A stage that needs no halo in x then leaves whole
 * warps idle, and not parts of every warp. */
TILE_FUNCTION TilePoint point_of_thread(Tiling tiling, int thread) {
  const Extent halo = tiling.largest;
  const int in_rows = tiling.size[0] * tile_rows(tiling), columns = halo.below_x + halo.above_x;
  TilePoint point = {thread % tiling.size[0], thread / tiling.size[0] - halo.below_y};
  if (thread < in_rows || columns == 0) return point;
  point.x = (thread - in_rows) % columns - halo.below_x;
  point.y = (thread - in_rows) / columns - halo.below_y;
  if (point.x >= 0) point.x += tiling.size[0];
  return point;
}

/* Tiles are numbered with x running fastest. */
PORTABLE_INLINE Tile tile_of(Tiling tiling, const int domain[2], int number) {
  const int across = tiles_along(tiling, domain, 0);
  Tile tile = {{number % across * tiling.size[0], number / across * tiling.size[1]}, {0, 0}, {0, 0}};
  UNROLLED_FOR (d, 2) {
    const int left = domain[d] - tile.origin[d];
    tile.size[d] = left < tiling.size[d] ? left : tiling.size[d];
  }
#ifdef __CUDACC__
  tile.own = point_of_thread(tiling, threadIdx.x);
#endif
  return tile;
}

/* Whether the point is in the tile, clipped to the domain and then grown by the extent. */
PORTABLE_INLINE bool is_within(const Tile *tile, TilePoint point, Extent extent) {
  return point.x >= -extent.below_x && point.x < tile->size[0] + extent.above_x && point.y >= -extent.below_y &&
         point.y < tile->size[1] + extent.above_y;
}

#define TILE_STAGE(point, tile, largest, ...) CHECKED_STAGE(point, tile, largest, __VA_ARGS__)
#define CHECKED_STAGE(point, tile, most_0, most_1, most_2, most_3, below_x, above_x, below_y, above_y)                 \
  static_assert((below_x) <= (most_0) && (above_x) <= (most_1) && (below_y) <= (most_2) && (above_y) <= (most_3),      \
                "a stage reaches past the largest extent");                                                            \
  FOR_EACH_POINT_WITHIN(point, tile, below_x, above_x, below_y, above_y)

#ifdef __CUDACC__
#define FOR_EACH_POINT_WITHIN(point, tile, ...)                                                                        \
  if (const TilePoint point = (tile)->own; is_within(tile, point, Extent{__VA_ARGS__}))
PORTABLE_INLINE void tile_barrier(void) { __syncthreads(); }
#else
/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none */
#define FOR_EACH_POINT_WITHIN(point, tile, below_x, above_x, below_y, above_y)                                         \
  for (TilePoint point = {0, -(below_y)}; point.y < (tile)->size[1] + (above_y); point.y++)                            \
    for (point.x = -(below_x); point.x < (tile)->size[0] + (above_x); point.x++)
/* NOLINTEND(bugprone-macro-parentheses) */
PORTABLE_INLINE void tile_barrier(void) {}
#endif
