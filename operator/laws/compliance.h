/* The inverse of a law, which measures a flux by the energy that it stores. Error estimates need it. */
#pragma once
#include "operator/laws/law.h"

typedef struct {
  Law law;
  double inverse[SYMMETRIC_ENTRIES]; /* of the conductivity, or of an orthotropic solid's normal stiffness */
  double shear, dilation;            /* Hooke's law: strain = shear stress - dilation trace(stress) I */
  const double *orthotropic;         /* the response's parameters if it is, and otherwise NULL */
} Compliance;

PORTABLE Compliance compliance_of(const Response *response, int dim) {
  Compliance compliance = {response->law, {0}, 0, 0, NULL};
  const double *k = response->parameters;
  const int directions = response->law == LAW_HOOKE_PLANE_STRESS ? 2 : 3;
  if (response->is_orthotropic) {
    compliance.orthotropic = k;
    invert_symmetric(directions, &k[NORMAL_STIFFNESS], compliance.inverse);
  } else if (is_hooke(response->law)) {
    compliance.shear = 1 / (2 * k[LAME_MU]);
    compliance.dilation = compliance.shear * k[LAME_LAMBDA] / (directions * k[LAME_LAMBDA] + 2 * k[LAME_MU]);
  } else {
    invert_symmetric(dim, k, compliance.inverse);
  }
  return compliance;
}

PORTABLE_CALLED double orthotropic_energy(const Compliance *compliance, const double stress[SYMMETRIC_ENTRIES]) {
  double whole[3][3], own[3][3], strains[3];
  for (int k = 0; k < 9; k++) whole[k / 3][k % 3] = stress[symmetric_index(k / 3, k % 3)];
  turn_tensor(compliance->orthotropic, false, whole, own);
  const double normal[3] = {own[0][0], own[1][1], own[2][2]}, shear[3] = {own[0][1], own[0][2], own[1][2]};
  apply_symmetric(compliance->inverse, normal, strains);
  double energy = dot_product(normal, strains);
  for (int k = 0; k < 3; k++) energy += shear[k] * shear[k] / compliance->orthotropic[SHEAR_MODULI + k];
  return energy;
}

/* The flux times the gradient that causes it. A heat flux has three entries, and a stress is a symmetric tensor. */
PORTABLE_INLINE double flux_energy(const Compliance *compliance, const double *flux) {
  if (!is_hooke(compliance->law)) {
    double gradient[3];
    apply_symmetric(compliance->inverse, flux, gradient);
    return dot_product(flux, gradient);
  }
  if (compliance->orthotropic) return orthotropic_energy(compliance, flux);
  double trace = 0, square = 0;
  UNROLLED_FOR (b, 3) {
    trace += flux[symmetric_index(b, b)];
    UNROLLED_FOR (a, b + 1) square += (a == b ? 1 : 2) * flux[symmetric_index(a, b)] * flux[symmetric_index(a, b)];
  }
  return compliance->shear * square - compliance->dilation * trace * trace;
}

/* The largest energy of a field of size 1 whose gradient is `slope`. */
PORTABLE_INLINE double stiffness_along(const Response *response, const double slope[3]) {
  double along_axes = 0;
  for (int k = 0; k < 3 && response->is_orthotropic; k++) {
    const double part = dot_product(&response->parameters[MATERIAL_AXES + 3 * k], slope);
    along_axes += response->parameters[NORMAL_STIFFNESS + symmetric_index(k, k)] * part * part;
  }
  if (response->is_orthotropic) return along_axes;
  if (is_hooke(response->law))
    return (response->parameters[LAME_LAMBDA] + 2 * response->parameters[LAME_MU]) * dot_product(slope, slope);
  double flux[3];
  fourier_flux(response->parameters, slope, flux);
  return dot_product(slope, flux);
}
