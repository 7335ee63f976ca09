/* What the laws of a solid that is not linear have in common. Each gives the stress that belongs to a strain, and the
 * derivative of the one by the other. With a large deformation, these are the second Piola-Kirchhoff stress and Green's
 * strain. */
#pragma once
#include "operator/laws/tensor.h"

/* Rows and columns are in the order of symmetric_index. A shear strain counts twice, as engineers have it. */
typedef double Moduli[SYMMETRIC_ENTRIES][SYMMETRIC_ENTRIES];

#define FOR_EACH_PAIR(a, b)                                                                                            \
  UNROLLED_FOR (b, 3)                                                                                                  \
    UNROLLED_FOR (a, (b) + 1)

PORTABLE_INLINE double trace_of(const double tensor[3][3]) { return tensor[0][0] + tensor[1][1] + tensor[2][2]; }

PORTABLE_INLINE void isotropic_moduli(double lambda, double mu, Moduli moduli) {
  FOR_EACH_PAIR (a, b)
    FOR_EACH_PAIR (c, d)
      moduli[symmetric_index(a, b)][symmetric_index(c, d)] = (a == b && c == d ? lambda : 0) + (a != c || b != d ? 0
                                                                                                : a == b ? 2 * mu
                                                                                                         : mu);
}
