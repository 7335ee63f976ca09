/* Isotropic linear elasticity at one point. The parameters are Lamé's lambda and mu. */
#pragma once

PORTABLE_INLINE void elastic_stress(const Number *parameters, Number gradient[DIM][DIM], Number stress[DIM][DIM]) {
  Number trace = gradient[0][0];
  UNROLLED_FOR (c, DIM - 1) trace += gradient[c + 1][c + 1];
  UNROLLED_FOR (c, DIM)
    UNROLLED_FOR (d, c + 1) {
      stress[c][d] = parameters[1] * (gradient[c][d] + gradient[d][c]);
      if (c == d) stress[c][d] += parameters[0] * trace;
      stress[d][c] = stress[c][d];
    }
}
