/* What an integral weighs a basis function with at one point. */
#pragma once
#include "operator/laws/law.h"

/* The factor of the function's value, or for the diagonal that of its square. */
PORTABLE double value_integrand(Integrand integrand, int component, const Material *material,
                                const MappedPoint *point) {
  if (integrand == INTEGRAND_VOLUME) return 1;
  if (is_load(integrand)) return load_at(material, component, point);
  const double reaction = reaction_at(material, point->x);
  return integrand == INTEGRAND_REACTION ? fabs(reaction) : reaction;
}

/* With the volume included: for a load, the factors of the reference gradient. For the diagonal, those of the products
 * of two of its entries. */
PORTABLE void factors_of_terms(Integrand integrand, int component, const Material *material, const MappedPoint *point,
                               double factors[SYMMETRIC_ENTRIES]) {
  if (is_load(integrand)) {
    const double pressure = point->volume * thermal_pressure_at(material, point->x);
    for (int d = 0; d < 3; d++) factors[d] = pressure * point->inverse[d][component];
    return;
  }
  double tensor[SYMMETRIC_ENTRIES];
  own_tensor_at(material, component, point->x, tensor);
  pull_back(point, tensor, point->volume, factors);
  for (int d = 0; d < 3; d++) factors[symmetric_index(d, (d + 1) % 3)] *= 2;
}
