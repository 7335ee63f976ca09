#include "operator/geometry/hanging.h"
#include <string.h>

const Halving *halving_of_degree(int degree) {
  static _Thread_local Halving of_degree[MAX_DEGREE + 1];
  Halving *halving = &of_degree[degree];
  if (halving->nodes) return halving;
  Rule half = lobatto_rule(degree + 1);
  for (int i = 0; i <= degree; i++) half.points[i] /= 2;
  const Table table = lagrange_table(degree, &half);
  halving->nodes = degree + 1;
  memcpy(halving->weights, table.value, sizeof halving->weights);
  return halving;
}
