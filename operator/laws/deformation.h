/* The stress of a solid that deforms much, or yields. This header has the kinematics, and chooses among the laws.
 * Gradients are those of the displacement in the undeformed body. */
#pragma once
#include "operator/laws/neo_hooke.h"
#include "operator/laws/st_venant.h"
#include "operator/laws/true_strain.h"
#include "operator/laws/von_mises.h"

typedef struct {
  double deformation[3][3]; /* F; the identity if the deformation is small */
  double volume_ratio;      /* det F */
  double strain[3][3], stress[3][3];
  Moduli moduli;

} StressState;

/* Green's strain, or its linear part. */
PORTABLE_INLINE void strain_of(bool is_large, const double gradient[3][3], double strain[3][3]) {
  FOR_EACH_PAIR (a, b) {
    const double quadratic =
        gradient[0][a] * gradient[0][b] + gradient[1][a] * gradient[1][b] + gradient[2][a] * gradient[2][b];
    strain[a][b] = strain[b][a] = (gradient[a][b] + gradient[b][a] + (is_large ? quadratic : 0)) / 2;
  }
}

/* The stress times the strain that is neither plastic nor thermal. */
PORTABLE_CALLED double elastic_energy(const Response *response, const double stress[3][3], const double strain[3][3],
                                      const double plastic[PLASTIC_ENTRIES]) {
  double thermal[3][3] = {{0}}, energy = 0;
  if (response->is_orthotropic) orthotropic_thermal_strain(response, thermal);
  for (int a = 0; a < 3 && !response->is_orthotropic; a++)
    thermal[a][a] = response->thermal_pressure / thermal_modulus(response->parameters, false);
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++)
      energy += stress[a][b] * (strain[a][b] - plastic[symmetric_index(a, b)] - thermal[a][b]);
  return energy;
}

/* Moves `plastic` on to this gradient, unless the material is kept from yielding. `energy` may be NULL. */
PORTABLE_INLINE void find_stress_state(const Material *material, const Response *response, const double x[3],
                                       const double gradient[3][3], bool yields, double plastic[PLASTIC_ENTRIES],
                                       StressState *state, double *energy) {
  const bool has_true_strain = material->is_large && may_yield(material);
  double strain[3][3], inverse[3][3];
  UNROLLED_FOR (k, 9)
    state->deformation[k / 3][k % 3] = (k / 3 == k % 3) + (material->is_large ? gradient[k / 3][k % 3] : 0);
  state->volume_ratio = triple_product(state->deformation[0], state->deformation[1], state->deformation[2]);
  strain_of(material->is_large, gradient, state->strain);
  UNROLLED_FOR (k, 9) strain[k / 3][k % 3] = state->strain[k / 3][k % 3];
  if (has_true_strain) find_true_strain(state->strain, inverse, strain);
  if (may_yield(material))
    von_mises_stress(response, yields ? &material->properties[YIELD_STRESS] : NULL, x, strain, plastic, state->stress,
                     state->moduli);
  else if (material->is_neo_hookean)
    neo_hooke_stress(response->parameters, response->thermal_pressure / thermal_modulus(response->parameters, false),
                     strain, state->stress, state->moduli);
  else
    st_venant_stress(response, strain, state->stress, state->moduli);
  if (energy) *energy = elastic_energy(response, state->stress, strain, plastic);
  if (has_true_strain) convert_to_green(inverse, state->stress, state->moduli);
}

/* Cauchy's stress, which is NaN where the body is turned inside out. The plastic state is that of nearby points, so the
 * stress is returned to the yield surface once more. The result is the product of the stress and the elastic strain. */
PORTABLE_CALLED double true_stress(const Material *material, const Response *response, const double x[3],
                                   const double plastic[PLASTIC_ENTRIES], const double gradient[3][3],
                                   double stress[3][3]) {
  double moved[PLASTIC_ENTRIES], energy;
  StressState state;
  UNROLLED_FOR (k, PLASTIC_ENTRIES) moved[k] = may_yield(material) ? plastic[k] : 0;
  moved[EQUIVALENT_STRAIN] = fmax(moved[EQUIVALENT_STRAIN], 0.0);
  find_stress_state(material, response, x, gradient, true, moved, &state, &energy);
  UNROLLED_FOR (a, 3) {
    double nominal[3];
    UNROLLED_FOR (b, 3) nominal[b] = dot_product(state.deformation[a], state.stress[b]);
    UNROLLED_FOR (b, 3)
      stress[a][b] = state.volume_ratio > 0 ? dot_product(nominal, state.deformation[b]) / state.volume_ratio : NAN;
  }
  return energy;
}

/* The flux that the results show, of any material. Only one that may yield reads `plastic`. */
PORTABLE_INLINE void reported_flux(const Material *material, const Response *response, const double x[3],
                                   const double plastic[PLASTIC_ENTRIES], const double gradient[3][3],
                                   double flux[3][3]) {
  if (!needs_tangent(material)) {
    whole_flux(response, gradient, flux);
    return;
  }
  true_stress(material, response, x, plastic, gradient, flux);
}

/* What becomes of a face's normal, times the growth of its area. */
PORTABLE_INLINE void deformed_area(const double gradient[3][3], const double normal[3], double area[3]) {
  double rows[3][3];
  UNROLLED_FOR (k, 9) rows[k / 3][k % 3] = gradient[k / 3][k % 3] + (k / 3 == k % 3);
  UNROLLED_FOR (c, 3) area[c] = triple_product(normal, rows[(c + 1) % 3], rows[(c + 2) % 3]);
}

/* One entry of the plastic state at a cell's nodes, in an array that is indexed [cell][entry][node]. */
PORTABLE_INLINE const double *plastic_strains_of(const Elements *cells, const double *all, int32_t cell, int entry) {
  return &all[((size_t)cell * PLASTIC_ENTRIES + entry) * dofs_per_element(cells)];
}
