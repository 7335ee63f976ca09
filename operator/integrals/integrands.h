/* What an integral weighs a basis function with at one point. */
#pragma once
#include "operator/geometry/state.h"
#include "operator/laws/law.h"

/* The factor of the function's value, or for the diagonal that of its square. */
PORTABLE double value_integrand(Integrand integrand, int component, const Material *material, const MappedPoint *point,
                                double temperature) {
  if (integrand == INTEGRAND_VOLUME) return 1;
  if (is_load(integrand)) {
    const double hoop = component == 0 && integrand != INTEGRAND_FORCES ? hoop_factor_at(material, point->x) : 0;
    double thermal[3] = {0};
    if (hoop != 0) thermal_load_at(material, 2, point->x, temperature, thermal);
    return load_at(material, component, point) + hoop * thermal[2];
  }
  const double reaction = reaction_at(material, point->x);
  if (integrand == INTEGRAND_DIAGONAL && material->has_springs)
    return reaction + normal_spring_at(material, point, component, component);
  if (integrand == INTEGRAND_DIAGONAL) return reaction + hoop_stiffness_at(material, component, point->x);
  return integrand == INTEGRAND_REACTION ? fabs(reaction) : reaction;
}

/* The factors of the products of two entries of the reference gradient. A mixed product stands for both its orders. */
PORTABLE_INLINE void diagonal_factors(const MappedPoint *point, const double tensor[SYMMETRIC_ENTRIES],
                                      double factors[SYMMETRIC_ENTRIES]) {
  pull_back(point, tensor, point->volume, factors);
  UNROLLED_FOR (d, 3) factors[symmetric_index(d, (d + 1) % 3)] *= 2;
}

/* With the volume included: for a load, the factors of the reference gradient. For the diagonal, those of the products
 * of two of its entries. */
PORTABLE void factors_of_terms(Integrand integrand, int component, const Material *material, const MappedPoint *point,
                               double temperature, double factors[SYMMETRIC_ENTRIES]) {
  if (is_load(integrand)) {
    double thermal[3];
    thermal_load_at(material, component, point->x, temperature, thermal);
    for (int d = 0; d < 3; d++) factors[d] = point->volume * dot_product(thermal, point->inverse[d]);
    return;
  }
  double tensor[SYMMETRIC_ENTRIES];
  own_tensor_at(material, component, point->x, tensor);
  diagonal_factors(point, tensor, factors);
}

/* value_integrand for a scalar equation with a state, about which the equation is linearized. */
PORTABLE_CALLED double state_integrand(Integrand integrand, const Material *material, const MappedPoint *point,
                                       double earlier, double u) {
  if (integrand == INTEGRAND_VOLUME || (integrand == INTEGRAND_REACTION && loss_is_nonlinear(material))) return 1;
  if (integrand == INTEGRAND_LOSS) return loss_at(material, point->x, u).value;
  if (integrand == INTEGRAND_GAIN) return gain_at(material, point->x, earlier, u).value;
  if (is_load(integrand) && !uptake_is_nonlinear(material))
    return load_at(material, 0, point) +
           (material->capacity_weight == 0
                ? 0
                : material->capacity_weight * property_at(material, CAPACITY, point->x) * earlier);
  const Tangent uptake = uptake_at(material, point->x, earlier, u);
  return is_load(integrand)                ? uptake.slope * u - uptake.value
         : integrand == INTEGRAND_REACTION ? fabs(uptake.slope)
                                           : uptake.slope;
}

/* Either of the two, at point q of a line. `states` is NULL if the region has none. */
PORTABLE double plain_integrand(Integrand integrand, int component, const Material *material, const MappedPoint *point,
                                const LineStates *states, int q) {
  if (states && !is_hooke(material->law))
    return state_integrand(integrand, material, point, states->earlier[q], states->values[q]);
  return value_integrand(integrand, component, material, point, states ? states->values[q] : 0);
}
