/* Hooke's law of isotropic linear elasticity. Its parameters are Lamé's lambda and mu. */
#pragma once
#include "operator/laws/tensor.h"

enum { LAME_LAMBDA, LAME_MU, LAME_COUNT };

/* stress = lambda trace(strain) I + 2 mu strain, where the strain is the symmetric part of the displacement gradient.
 */
PORTABLE_INLINE void hooke_stress(const LawNumber *lame, const LawNumber gradient[LAW_DIM][LAW_DIM],
                                  LawNumber stress[LAW_DIM][LAW_DIM]) {
  LawNumber trace = gradient[0][0];
  UNROLLED_FOR (c, LAW_DIM - 1) trace += gradient[c + 1][c + 1];
  UNROLLED_FOR (c, LAW_DIM)
    UNROLLED_FOR (d, c + 1) {
      stress[c][d] = lame[LAME_MU] * (gradient[c][d] + gradient[d][c]);
      if (c == d) stress[c][d] += lame[LAME_LAMBDA] * trace;
      stress[d][c] = stress[c][d];
    }
}

/* For the kernels of a body of revolution, whose tensors have only the plane's entries. It completes their stress, and
 * returns the hoop stress. */
PORTABLE_INLINE LawNumber add_hoop_strain(const LawNumber *lame, const LawNumber gradient[LAW_DIM][LAW_DIM],
                                          LawNumber hoop_strain, LawNumber stress[LAW_DIM][LAW_DIM]) {
  LawNumber trace = hoop_strain;
  UNROLLED_FOR (c, LAW_DIM) {
    trace += gradient[c][c];
    stress[c][c] += lame[LAME_LAMBDA] * hoop_strain;
  }
  return lame[LAME_LAMBDA] * trace + 2 * lame[LAME_MU] * hoop_strain;
}

/* In plane stress, lambda is reduced so that hooke_stress gives the right stress in the plane. */
PORTABLE void lame_parameters(double modulus, double poisson_ratio, bool plane_stress, double lame[LAME_COUNT]) {
  lame[LAME_LAMBDA] =
      modulus * poisson_ratio / ((1 + poisson_ratio) * (plane_stress ? 1 - poisson_ratio : 1 - 2 * poisson_ratio));
  lame[LAME_MU] = modulus / (2 * (1 + poisson_ratio));
}

/* The pressure that undoes a thermal strain of 1. In plane stress the body is free to expand out of the plane. */
PORTABLE double thermal_modulus(const double lame[LAME_COUNT], bool plane_stress) {
  return (plane_stress ? 2 : 3) * lame[LAME_LAMBDA] + 2 * lame[LAME_MU];
}

/* Only if both hold does every strain take energy. */
PORTABLE bool is_valid_modulus(double modulus) { return modulus > 0; }
PORTABLE bool is_valid_poisson_ratio(double ratio) { return ratio > -1 && ratio < 0.5; }
