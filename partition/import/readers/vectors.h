/* Products and distances of vectors in three dimensions. */
#pragma once
#include <math.h>

static inline double inner_product(const double a[3], const double b[3]) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline void vector_product(const double a[3], const double b[3], double product[3]) {
  for (int c = 0; c < 3; c++) product[c] = a[(c + 1) % 3] * b[(c + 2) % 3] - a[(c + 2) % 3] * b[(c + 1) % 3];
}

static inline double triple_product(const double a[3], const double b[3], const double c[3]) {
  double normal[3];
  vector_product(b, c, normal);
  return inner_product(a, normal);
}

static inline double distance_between(const double a[3], const double b[3]) {
  const double gap[3] = {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
  return sqrt(inner_product(gap, gap));
}
