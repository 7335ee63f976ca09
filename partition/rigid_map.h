/* A rotation about the origin, followed by a shift. */
#pragma once
#include "partition/vectors.h"

typedef struct {
  double turn[3][3], shift[3];
} RigidMap;

#define IDENTITY_MAP ((RigidMap){.turn = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}})

PORTABLE void map_forth(const RigidMap *map, const double x[3], double image[3]) {
  for (int c = 0; c < 3; c++) image[c] = dot_product(map->turn[c], x) + map->shift[c];
}

PORTABLE void map_back(const RigidMap *map, double x[3]) {
  const double from[3] = {x[0] - map->shift[0], x[1] - map->shift[1], x[2] - map->shift[2]};
  for (int c = 0; c < 3; c++) x[c] = map->turn[0][c] * from[0] + map->turn[1][c] * from[1] + map->turn[2][c] * from[2];
}
