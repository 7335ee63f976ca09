/* The inverse of a law, which measures a flux by the energy that it stores. Error estimates need it. */
#pragma once
#include "operator/laws/law.h"

typedef struct {
  Law law;
  double inverse[SYMMETRIC_ENTRIES]; /* Fourier's law: of the conductivity */
  double shear, dilation;            /* Hooke's law: strain = shear stress - dilation trace(stress) I */
} Compliance;

PORTABLE Compliance compliance_of(const Response *response, int dim) {
  Compliance compliance = {response->law, {0}, 0, 0};
  const double *k = response->parameters;
  if (is_hooke(response->law)) {
    const int directions = response->law == LAW_HOOKE_PLANE_STRESS ? 2 : 3;
    compliance.shear = 1 / (2 * k[LAME_MU]);
    compliance.dilation = compliance.shear * k[LAME_LAMBDA] / (directions * k[LAME_LAMBDA] + 2 * k[LAME_MU]);
    return compliance;
  }
  /* By cofactors. The tensor is scaled first, so that its determinant stays in range in any units. */
  double rows[3][3], cofactors[3][3];
  const double scale = 1 / k[0];
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) rows[a][b] = a < dim && b < dim ? scale * k[symmetric_index(a, b)] : a == b;
  for (int a = 0; a < 3; a++) cross_product(rows[(a + 1) % 3], rows[(a + 2) % 3], cofactors[a]);
  const double factor = scale / dot_product(rows[0], cofactors[0]);
  for (int b = 0; b < 3; b++)
    for (int a = 0; a <= b; a++) compliance.inverse[symmetric_index(a, b)] = factor * cofactors[a][b];
  return compliance;
}

/* The flux times the gradient that causes it. A heat flux has three entries, and a stress is a symmetric tensor. */
PORTABLE_INLINE double flux_energy(const Compliance *compliance, const double *flux) {
  if (!is_hooke(compliance->law)) {
    double gradient[3];
    apply_symmetric(compliance->inverse, flux, gradient);
    return dot_product(flux, gradient);
  }
  double trace = 0, square = 0;
  UNROLLED_FOR (b, 3) {
    trace += flux[symmetric_index(b, b)];
    UNROLLED_FOR (a, b + 1) square += (a == b ? 1 : 2) * flux[symmetric_index(a, b)] * flux[symmetric_index(a, b)];
  }
  return compliance->shear * square - compliance->dilation * trace * trace;
}

/* The largest energy of a field of size 1 whose gradient is `slope`. */
PORTABLE_INLINE double stiffness_along(const Response *response, const double slope[3]) {
  if (is_hooke(response->law))
    return (response->parameters[LAME_LAMBDA] + 2 * response->parameters[LAME_MU]) * dot_product(slope, slope);
  double flux[3];
  fourier_flux(response->parameters, slope, flux);
  return dot_product(slope, flux);
}
