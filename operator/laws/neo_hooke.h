/* The neo-Hookean law of rubber. With C = I + 2 strain, J^2 = det C and I1 = trace C, its energy is
 *
 *   mu/2 (J^(-2/3) I1 - 3) + kappa/4 (J^2 - 1 - 2 ln J).
 *
 * A thermal expansion divides J in the second term. The stress is written in terms of the strain, and not of C, so that
 * a tiny strain loses no digits against the identity. */
#pragma once
#include "operator/laws/hooke.h"
#include "operator/laws/moduli.h"
#include "partition/vectors.h"

/* det(I + tensor) - 1 */
PORTABLE_INLINE double determinant_growth(const double tensor[3][3]) {
  double minors = 0;
  UNROLLED_FOR (a, 3)
    minors += tensor[a][a] * tensor[(a + 1) % 3][(a + 1) % 3] - tensor[a][(a + 1) % 3] * tensor[(a + 1) % 3][a];
  return trace_of(tensor) + minors + triple_product(tensor[0], tensor[1], tensor[2]);
}

PORTABLE_INLINE void neo_hooke_stress(const double lame[LAME_COUNT], double thermal_strain, const double strain[3][3],
                                      double stress[3][3], Moduli moduli) {
  double doubled[3][3], metric[3][3], inverse[3][3];
  UNROLLED_FOR (k, 9) {
    doubled[k / 3][k % 3] = 2 * strain[k / 3][k % 3];
    metric[k / 3][k % 3] = doubled[k / 3][k % 3] + (k / 3 == k % 3);
  }
  const double growth = determinant_growth(doubled), reciprocal = 1 / (1 + growth); /* J^2 - 1 and J^-2 */
  UNROLLED_FOR (a, 3) {
    cross_product(metric[(a + 1) % 3], metric[(a + 2) % 3], inverse[a]);
    UNROLLED_FOR (b, 3) inverse[a][b] *= reciprocal;
  }
  const double thermal_growth = thermal_strain == 0 ? 0 : expm1(6 * log1p(thermal_strain));
  const double excess = (growth - thermal_growth) / (1 + thermal_growth);
  const double shear = lame[LAME_MU] * cbrt(reciprocal), bulk = lame[LAME_LAMBDA] + 2 * lame[LAME_MU] / 3;
  const double mean = trace_of(doubled) / 3;
  FOR_EACH_PAIR (a, b)
    stress[a][b] = stress[b][a] =
        shear * (dot_product(inverse[a], doubled[b]) - mean * inverse[a][b]) + bulk / 2 * excess * inverse[a][b];

  const double of_outer = 2 * shear * (1 + mean) / 3 + bulk * (1 + excess),
               of_crossed = shear * (1 + mean) - bulk / 2 * excess;
  FOR_EACH_PAIR (a, b)
    FOR_EACH_PAIR (c, d)
      moduli[symmetric_index(a, b)][symmetric_index(c, d)] =
          of_outer * (inverse[a][b] * inverse[c][d]) +
          of_crossed * (inverse[a][c] * inverse[b][d] + inverse[a][d] * inverse[b][c]) -
          2 * shear / 3 * ((a == b ? inverse[c][d] : 0) + (c == d ? inverse[a][b] : 0));
}
