/* Checks that a material's data make sense at a point. Each law's header says which values it admits. */
#pragma once
#include "operator/laws/law.h"

/* What can be wrong at a point of an element. If a property is not finite, the kind is FAULT_NOT_FINITE plus that
 * property. */
typedef enum {
  FAULT_NONE,
  FAULT_TANGLED,      /* the cell is flat or inside out */
  FAULT_NOT_POSITIVE, /* the conductivity or Young's modulus */
  FAULT_NEGATIVE_CONVECTION,
  FAULT_NEGATIVE_SPRING,
  FAULT_BAD_RATIO,
  FAULT_BAD_MODULI, /* these three are of an orthotropic solid */
  FAULT_BAD_RATIOS,
  FAULT_BAD_AXES,
  FAULT_NO_CAPACITY,
  FAULT_NEGATIVE_DENSITY,
  FAULT_NO_STRENGTH, /* the yield stress, before any plastic strain */
  FAULT_BAD_EMISSIVITY,
  FAULT_BELOW_ABSOLUTE_ZERO, /* the surroundings */
  FAULT_NOT_FINITE,
  FAULT_KINDS = FAULT_NOT_FINITE + PROPERTY_COUNT
} FaultKind;

PORTABLE int fault_in_orthotropy(const double values[PROPERTY_COUNT], bool knows_moduli) {
  double compliance[SYMMETRIC_ENTRIES], lower[3][3], axes[9];
  for (int k = 0; k < 6; k++) axes[k] = values[AXES + k];
  if (!complete_axes(axes)) return FAULT_BAD_AXES;
  for (int k = 0; k < 6; k++)
    if (!is_valid_modulus(values[MODULUS + k])) return FAULT_BAD_MODULI;
  normal_compliance(&values[MODULUS], &values[POISSON_RATIO], compliance);
  return !knows_moduli || cholesky(3, compliance, lower) ? FAULT_NONE : FAULT_BAD_RATIOS;
}

/* Without a solution, `u` is NaN, and whatever depends on it gets a value that passes every test. */
PORTABLE int fault_in_data(const Material *material, int space_dim, const double x[3], double u) {
  const Expression *properties = material->properties;
  double values[PROPERTY_COUNT];
  for (int p = 0; p < PROPERTY_COUNT; p++) {
    values[p] = properties[p].uses_field && isnan(u) ? 0.25 : property_tangent(material, p, x, u).value;
    if (!isfinite(values[p])) return FAULT_NOT_FINITE + p;
  }
  if (values[EMISSIVITY] < 0 || values[EMISSIVITY] > 1) return FAULT_BAD_EMISSIVITY;
  if (values[SURROUNDINGS] < material->absolute_zero) return FAULT_BELOW_ABSOLUTE_ZERO;
  if (values[NORMAL_SPRING] < 0) return FAULT_NEGATIVE_SPRING;
  if (material->law == LAW_NONE) return values[REACTION] < 0 ? FAULT_NEGATIVE_CONVECTION : FAULT_NONE;
  if (material->capacity_weight != 0 && values[CAPACITY] <= 0) return FAULT_NO_CAPACITY;
  if (values[DENSITY] < 0) return FAULT_NEGATIVE_DENSITY;
  if (may_yield(material) && !(property_tangent(material, YIELD_STRESS, x, 0).value > 0)) return FAULT_NO_STRENGTH;
  if (material->is_orthotropic) return fault_in_orthotropy(values, !isnan(u) || !moduli_use_temperature(material));
  if (is_hooke(material->law)) {
    if (!is_valid_poisson_ratio(values[POISSON_RATIO])) return FAULT_BAD_RATIO;
    return is_valid_modulus(values[MODULUS]) ? FAULT_NONE : FAULT_NOT_POSITIVE;
  }
  if (isnan(u) && conductivity_is_nonlinear(material)) return FAULT_NONE;
  const int directions = material->law == LAW_FOURIER_TENSOR ? space_dim : 1;
  return is_valid_conductivity(directions, &values[CONDUCTIVITY]) ? FAULT_NONE : FAULT_NOT_POSITIVE;
}
