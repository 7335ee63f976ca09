/* What a material makes of a gradient: a heat flux, or a stress. Gradients and fluxes are [component][direction]. */
#pragma once
#include "operator/laws/material.h"

/* In plane stress lambda is the reduced one. */
typedef struct {
  double lambda, mu;
} Lame;

PORTABLE Lame lame_at(const Material *material, const double x[3]) {
  const double modulus = property_at(material, MODULUS, x), ratio = property_at(material, POISSON_RATIO, x);
  const Lame lame = {modulus * ratio /
                         ((1 + ratio) * (material->law == ELASTIC_IN_PLANE_STRESS ? 1 - ratio : 1 - 2 * ratio)),
                     modulus / (2 * (1 + ratio))};
  return lame;
}

PORTABLE bool expands(const Material *material) {
  return !expression_is_zero(&material->properties[EXPANSION]) &&
         !expression_is_zero(&material->properties[TEMPERATURE_CHANGE]);
}

/* The pressure that would undo the thermal strain. */
PORTABLE double thermal_pressure_at(const Material *material, const double x[3]) {
  if (!expands(material)) return 0;
  const Lame lame = lame_at(material, x);
  return ((material->law == ELASTIC_IN_PLANE_STRESS ? 2 : 3) * lame.lambda + 2 * lame.mu) *
         property_at(material, EXPANSION, x) * property_at(material, TEMPERATURE_CHANGE, x);
}

/* A field with only this component conducts by this tensor. That is all that the diagonal needs of a law. */
PORTABLE void own_tensor_at(const Material *material, int component, const double x[3],
                            double tensor[SYMMETRIC_ENTRIES]) {
  if (!is_elastic(material)) {
    conductivity_at(material, x, tensor);
    return;
  }
  const Lame lame = lame_at(material, x);
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) tensor[k] = 0;
  for (int d = 0; d < 3; d++) tensor[symmetric_index(d, d)] = d == component ? lame.lambda + 2 * lame.mu : lame.mu;
}

/* The law at one point. */
typedef struct {
  Law law;
  double tensor[SYMMETRIC_ENTRIES];
  Lame lame;
  double thermal_pressure;
} Response;

PORTABLE bool response_varies(const Material *material) {
  return stiffness_varies(material) || expression_varies(&material->properties[EXPANSION]) ||
         expression_varies(&material->properties[TEMPERATURE_CHANGE]);
}

PORTABLE Response response_at(const Material *material, const double x[3]) {
  Response response = {material->law, {0}, {0, 0}, thermal_pressure_at(material, x)};
  if (is_elastic(material))
    response.lame = lame_at(material, x);
  else
    conductivity_at(material, x, response.tensor);
  return response;
}

/* The part that is linear in the gradient. In diffusion only the first row is set. */
PORTABLE void linear_flux(const Response *response, const double gradient[3][3], double flux[3][3]) {
  if (response->law < ELASTIC) {
    apply_symmetric(response->tensor, gradient[0], flux[0]);
    return;
  }
  const double trace = gradient[0][0] + gradient[1][1] + gradient[2][2];
  for (int c = 0; c < 3; c++)
    for (int d = 0; d < 3; d++)
      flux[c][d] = response->lame.mu * (gradient[c][d] + gradient[d][c]) + (c == d ? response->lame.lambda * trace : 0);
  if (response->law == ELASTIC_IN_PLANE_STRESS) flux[2][2] = 0;
}

/* The whole stress, or the conductivity times the gradient. */
PORTABLE void whole_flux(const Response *response, const double gradient[3][3], double flux[3][3]) {
  linear_flux(response, gradient, flux);
  for (int d = 0; response->law >= ELASTIC && d < (response->law == ELASTIC ? 3 : 2); d++)
    flux[d][d] -= response->thermal_pressure;
}

PORTABLE double von_mises(const double stress[3][3]) {
  double square = 0;
  for (int c = 0; c < 3; c++) {
    const double difference = stress[c][c] - stress[(c + 1) % 3][(c + 1) % 3], shear = stress[c][(c + 1) % 3];
    square += difference * difference / 2 + 3 * shear * shear;
  }
  return sqrt(square);
}
