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

/* Interpolates `nodal`, which has three numbers for each node. slopes[d] is the derivative along direction d. The sums
 * are relative to the first node, so that a small cell far from the origin loses no digits. */
PORTABLE void simplex_interpolate(int dim, int degree, const double *nodal, const double at[3], double value[3],
                                  double slopes[3][3]) {
  const CellType type = cell_type(dim, true);
  double offset[3] = {0};
  UNROLLED_FOR (k, 9) slopes[k / 3][k % 3] = 0;
  if (degree == 1) {
    for (int d = 0; d < dim; d++)
      UNROLLED_FOR (c, 3) offset[c] += at[d] * (slopes[d][c] = nodal[3 * (1 + d) + c] - nodal[c]);
  } else {
    SimplexFactors factors;
    simplex_factors(dim, degree, at, &factors);
    for (int node = 1, steps[3] = {1, 0, 0}; node < node_count(type, degree); node++, next_node(type, degree, steps)) {
      double gradient[3];
      const double weight = simplex_function(&factors, steps, gradient);
      UNROLLED_FOR (c, 3) {
        const double relative = nodal[3 * node + c] - nodal[c];
        offset[c] += weight * relative;
        UNROLLED_FOR (d, 3) slopes[d][c] += gradient[d] * relative;
      }
    }
  }
  UNROLLED_FOR (c, 3) value[c] = nodal[c] + offset[c];
}
