/* Compiles only if the extent STAGE, which the test gives, is within the largest. */
#include "device/tile.h"

#define HALO 1, 3, 2, 0

int count_points(const Tile *tile) {
  int count = 0;
  TILE_STAGE (point, tile, HALO, STAGE) count++;
  return count;
}
