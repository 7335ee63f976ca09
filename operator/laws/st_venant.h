/* The law of St Venant and Kirchhoff: Hooke's law, between Green's strain and the second Piola-Kirchhoff stress. It
 * suits large rotations with small strains, and may be orthotropic. */
#pragma once
#include "operator/laws/law.h"
#include "operator/laws/moduli.h"

PORTABLE_CALLED void orthotropic_moduli(const Response *response, Moduli moduli) {
  for (int b = 0; b < 3; b++)
    for (int a = 0; a <= b; a++) {
      double gradient[3][3] = {{0}}, stress[3][3];
      gradient[a][b] = 1;
      orthotropic_flux(response, gradient, stress);
      FOR_EACH_PAIR (c, d) moduli[symmetric_index(c, d)][symmetric_index(a, b)] = stress[c][d];
    }
}

PORTABLE_INLINE void st_venant_stress(const Response *response, const double strain[3][3], double stress[3][3],
                                      Moduli moduli) {
  if (!response->is_orthotropic) {
    hooke_stress(response->parameters, strain, stress);
    UNROLLED_FOR (a, 3) stress[a][a] -= response->thermal_pressure;
    isotropic_moduli(response->parameters[LAME_LAMBDA], response->parameters[LAME_MU], moduli);
    return;
  }
  /* The calls get copies, so that the other laws' arrays can stay in a GPU's registers. */
  double own_strain[3][3], own_stress[3][3];
  Moduli own_moduli;
  UNROLLED_FOR (k, 9) own_strain[k / 3][k % 3] = strain[k / 3][k % 3];
  whole_flux(response, own_strain, own_stress);
  orthotropic_moduli(response, own_moduli);
  UNROLLED_FOR (k, 9) stress[k / 3][k % 3] = own_stress[k / 3][k % 3];
  UNROLLED_FOR (v, SYMMETRIC_ENTRIES)
    UNROLLED_FOR (w, SYMMETRIC_ENTRIES) moduli[v][w] = own_moduli[v][w];
}
