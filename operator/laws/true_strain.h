/* A hardening curve gives true stresses against true, or logarithmic, strains. Green's strain differs from those in the
 * first order, so a body that deforms much and yields takes this one:
 *
 *   (C - I) (C + I)^-1 = strain (I + strain)^-1
 *
 * It is the hyperbolic tangent of the true strain, and needs no eigenvalues. At a strain of 10%, its stress is within
 * 1% of the true one. */
#pragma once
#include "operator/laws/moduli.h"
#include "partition/vectors.h"

/* `inverse` is (I + green)^-1. The true strain changes by inverse d(green) inverse. */
PORTABLE_INLINE void find_true_strain(const double green[3][3], double inverse[3][3], double strain[3][3]) {
  double sum[3][3];
  UNROLLED_FOR (k, 9) sum[k / 3][k % 3] = green[k / 3][k % 3] + (k / 3 == k % 3);
  const double reciprocal = 1 / triple_product(sum[0], sum[1], sum[2]);
  UNROLLED_FOR (a, 3) {
    cross_product(sum[(a + 1) % 3], sum[(a + 2) % 3], inverse[a]);
    UNROLLED_FOR (b, 3) inverse[a][b] *= reciprocal;
  }
  FOR_EACH_PAIR (a, b) strain[a][b] = strain[b][a] = dot_product(green[a], inverse[b]);
}

/* From the stress and the moduli that belong to the true strain, to those that belong to Green's. */
PORTABLE_INLINE void convert_to_green(const double inverse[3][3], double stress[3][3], Moduli moduli) {
  double own[SYMMETRIC_ENTRIES];
  Moduli chain, half = {{0}};
  FOR_EACH_PAIR (a, b) {
    own[symmetric_index(a, b)] = stress[a][b];
    FOR_EACH_PAIR (c, d)
      chain[symmetric_index(a, b)][symmetric_index(c, d)] =
          inverse[a][c] * inverse[b][d] + (c == d ? 0 : inverse[a][d] * inverse[b][c]);
  }
  FOR_EACH_PAIR (a, b) {
    const int v = symmetric_index(a, b);
    double sum = 0;
    UNROLLED_FOR (w, SYMMETRIC_ENTRIES) {
      sum += chain[v][w] * own[w];
      UNROLLED_FOR (k, SYMMETRIC_ENTRIES) half[v][k] += chain[v][w] * moduli[w][k];
    }
    stress[a][b] = stress[b][a] = sum;
  }
  FOR_EACH_PAIR (a, b)
    FOR_EACH_PAIR (c, d) {
      const int v = symmetric_index(a, b), w = symmetric_index(c, d);
      moduli[v][w] = -(inverse[a][c] * stress[b][d] + inverse[a][d] * stress[b][c] + stress[a][c] * inverse[b][d] +
                       stress[a][d] * inverse[b][c]) /
                     2;
      UNROLLED_FOR (k, SYMMETRIC_ENTRIES) moduli[v][w] += half[v][k] * chain[w][k];
    }
}
