/* Sizes the tiles of tile.h for the GPU, and launches them. */
#pragma once
#include "device/gpu.h"
#include "device/tile.h"

/* The shared memory of a block: an amount for each row of its tile and halo, plus a fixed amount. */
typedef struct {
  size_t per_row, fixed;
} TileBytes;

static inline size_t tile_bytes(Tiling tiling, TileBytes bytes) {
  return (size_t)tile_rows(tiling) * bytes.per_row + bytes.fixed;
}

/* Halves the tile's height until it fits in `available_bytes`, or is down to `least_height`. */
static inline Tiling tiling_that_fits(Tiling tiling, TileBytes bytes, int least_height, size_t available_bytes) {
  while (tile_bytes(tiling, bytes) > available_bytes && tiling.size[1] / 2 >= least_height) tiling.size[1] /= 2;
  return tiling;
}

/* Launches one block for each tile. Fails without a launch if the GPU lacks the threads or the shared memory. */
static inline PetscErrorCode launch_tiles(LaunchSite site, GpuKernel *kernel, Tiling tiling, TileBytes bytes,
                                          size_t tiles, const void *args) {
  const LaunchShape shape = {tiles, tile_threads(tiling), tile_bytes(tiling, bytes)};
  return gpu_launch(site, kernel, shape, (void *[]){(void *)args});
}
