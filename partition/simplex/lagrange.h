/* The Lagrange polynomials of a simplex, on equidistant nodes. Each is a product of one factor for each corner, which
 * depends only on that corner's barycentric coordinate. So they are cheap to evaluate anywhere, and need no table. */
#pragma once
#include "partition/reference_cell.h"

/* The factors at one point, indexed [corner][the node's weight of that corner]. */
typedef struct {
  int dim, degree;
  double value[4][MAX_SIMPLEX_DEGREE + 1], slope[4][MAX_SIMPLEX_DEGREE + 1];
} SimplexFactors;

PORTABLE_INLINE void simplex_factors(int dim, int degree, const double at[3], SimplexFactors *factors) {
  factors->dim = dim;
  factors->degree = degree;
  for (int corner = 0; corner < 4; corner++) {
    const double scaled = corner <= dim ? degree * corner_function(cell_type(dim, true), corner, at) : 0;
    double *value = factors->value[corner], *slope = factors->slope[corner];
    value[0] = 1;
    slope[0] = 0;
    UNROLLED_FOR (k, MAX_SIMPLEX_DEGREE) {
      if (k >= degree) break;
      slope[k + 1] = (slope[k] * (scaled - k) + value[k] * degree) * (1.0 / (k + 1));
      value[k + 1] = value[k] * (scaled - k) * (1.0 / (k + 1));
    }
  }
}

/* Returns the value of the function of the node at `steps`. */
PORTABLE_INLINE double simplex_function(const SimplexFactors *factors, const int steps[3], double gradient[3]) {
  const int rest = corner_weight_of_node(factors->degree, steps, 0);
  const double first = factors->value[0][rest];
  double values[3];
  UNROLLED_FOR (d, 3) values[d] = factors->value[1 + d][steps[d]];
  UNROLLED_FOR (d, 3) {
    const double slope = factors->slope[1 + d][steps[d]] * first - values[d] * factors->slope[0][rest];
    gradient[d] = d < factors->dim ? slope * values[(d + 1) % 3] * values[(d + 2) % 3] : 0;
  }
  return first * values[0] * values[1] * values[2];
}

/* De Casteljau's scheme, which takes a third of the work at the most common degree. */
PORTABLE_INLINE double interpolate_quadratic(int dim, const double *nodal, size_t stride, const double at[3],
                                             double slopes[3]) {
  const int node_between[4][4] = {{0, 1, 3, 6}, {1, 2, 4, 7}, {3, 4, 5, 8}, {6, 7, 8, 9}};
  double weights[4] = {0}, corners[4] = {0}, blends[4] = {0}, offset = 0;
  UNROLLED_FOR (a, 4) {
    if (a > dim) break;
    weights[a] = corner_function(cell_type(dim, true), a, at);
    corners[a] = nodal[stride * node_between[a][a]] - *nodal;
    blends[a] = weights[a] * corners[a];
    UNROLLED_FOR (b, 3) {
      if (b >= a) break;
      const double control = 2 * (nodal[stride * node_between[a][b]] - *nodal) - (corners[a] + corners[b]) / 2;
      blends[a] += weights[b] * control;
      blends[b] += weights[a] * control;
    }
  }
  UNROLLED_FOR (a, 4) offset += weights[a] * blends[a];
  UNROLLED_FOR (d, 3) slopes[d] = d < dim ? 2 * (blends[1 + d] - blends[0]) : 0;
  return offset;
}

/* Interpolates `count` fields, of at most 3. Field c has the value nodal[c * field_stride + node * node_stride].
 * slopes[d][c] is its derivative along direction d. The sums are relative to the first node, so that a small cell far
 * from the origin loses no digits. */
PORTABLE_INLINE void interpolate_on_simplex(int dim, int degree, int count, const double *nodal, size_t field_stride,
                                            size_t node_stride, const double at[3], double value[3],
                                            double slopes[3][3]) {
  const CellType type = cell_type(dim, true);
  double offset[3] = {0};
  UNROLLED_FOR (k, 9) slopes[k / 3][k % 3] = 0;
  if (degree > 2) {
    SimplexFactors factors;
    simplex_factors(dim, degree, at, &factors);
    for (int node = 1, steps[3] = {1, 0, 0}; node < node_count(type, degree); node++, next_node(type, degree, steps)) {
      double gradient[3];
      const double weight = simplex_function(&factors, steps, gradient);
      UNROLLED_FOR (c, 3) {
        if (c >= count) break;
        const double relative = nodal[c * field_stride + node * node_stride] - nodal[c * field_stride];
        offset[c] += weight * relative;
        UNROLLED_FOR (d, 3) slopes[d][c] += gradient[d] * relative;
      }
    }
  }
  UNROLLED_FOR (c, 3) {
    if (c >= count) break;
    const double *field = &nodal[c * field_stride];
    double own[3] = {0};
    if (degree == 2)
      offset[c] = dim == 3 ? interpolate_quadratic(3, field, node_stride, at, own)
                           : interpolate_quadratic(dim, field, node_stride, at, own);
    UNROLLED_FOR (d, 3) {
      if (degree == 1 && d < dim) offset[c] += at[d] * (own[d] = field[(1 + d) * node_stride] - *field);
      if (degree <= 2) slopes[d][c] = own[d];
    }
    value[c] = *field + offset[c];
  }
}

/* For three numbers at each node, such as its coordinates. */
PORTABLE void simplex_interpolate(int dim, int degree, const double *nodal, const double at[3], double value[3],
                                  double slopes[3][3]) {
  interpolate_on_simplex(dim, degree, 3, nodal, 1, 3, at, value, slopes);
}
