/* Products and distances of vectors in three dimensions. */
#pragma once
#include "device/portable.h"
#include <math.h>

PORTABLE double dot_product(const double a[3], const double b[3]) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

PORTABLE void cross_product(const double a[3], const double b[3], double product[3]) {
  for (int c = 0; c < 3; c++) product[c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
}

PORTABLE double triple_product(const double a[3], const double b[3], const double c[3]) {
  double normal[3];
  cross_product(b, c, normal);
  return dot_product(a, normal);
}

PORTABLE double distance_between(const double a[3], const double b[3]) {
  const double gap[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return sqrt(dot_product(gap, gap));
}
