/* The terms of a scalar equation as functions of its solution u, with their derivatives:
 *
 *   d gain(u) / dt - div(conductivity(u) grad u) + loss(u) = 0
 *
 * The gain is the heat that has been stored since an earlier state. A time step that works on that, and not on the
 * capacity, conserves energy however long it is.
 *
 * Each term is NaN where its data make no sense. Newton's method then takes a shorter step. */
#pragma once
#include "expression/tangent.h"
#include "operator/laws/fourier.h"
#include "operator/laws/material.h"

PORTABLE Tangent property_tangent(const Material *material, int property, const double x[3], double u) {
  const Expression *expression = &material->properties[property];
  return expression_varies(expression) ? expression_tangent(expression, x, u) : tangent_of(expression->constant, 0);
}

PORTABLE_CALLED void conductivity_tangent(const Material *material, const double x[3], double u,
                                          double tensor[SYMMETRIC_ENTRIES], double slopes[SYMMETRIC_ENTRIES]) {
  const bool evenly = material->law != LAW_FOURIER_TENSOR;
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) {
    const Tangent entry = k > 0 && evenly ? tangent_of(0, 0) : property_tangent(material, CONDUCTIVITY + k, x, u);
    tensor[k] = entry.value, slopes[k] = entry.slope;
  }
  for (int d = 1; d < 3 && evenly; d++)
    tensor[symmetric_index(d, d)] = tensor[0], slopes[symmetric_index(d, d)] = slopes[0];
}

/* The fourth power keeps its sign, so that a guess below absolute zero is driven back. */
PORTABLE Tangent black_body_flux(const Material *material, Tangent temperature) {
  const double absolute = temperature.value - material->absolute_zero;
  const double cube = material->stefan_boltzmann * fabs(absolute) * absolute * absolute;
  return tangent_of(cube * absolute, 4 * cube * temperature.slope);
}

/* The heat that leaves a cell's volume or a face's area: by reaction, convection and radiation, less the source. */
PORTABLE_CALLED Tangent loss_at(const Material *material, const double x[3], double u) {
  const Tangent reaction = property_tangent(material, REACTION, x, u),
                ambient = property_tangent(material, AMBIENT, x, u), source = property_tangent(material, SOURCE, x, u);
  const double share = material->spread_over != 0 ? 1 / material->spread_over : 1, excess = u - ambient.value;
  Tangent loss = {reaction.value * excess - share * source.value,
                  reaction.slope * excess + reaction.value * (1 - ambient.slope) - share * source.slope};
  if (material->law == LAW_NONE && reaction.value < 0) loss.value = NAN;
  if (expression_is_zero(&material->properties[EMISSIVITY])) return loss;
  const Tangent emissivity = property_tangent(material, EMISSIVITY, x, u),
                emitted = black_body_flux(material, tangent_of(u, 1)),
                received = black_body_flux(material, property_tangent(material, SURROUNDINGS, x, u));
  loss.value +=
      emissivity.value >= 0 && emissivity.value <= 1 ? emissivity.value * (emitted.value - received.value) : NAN;
  loss.slope +=
      emissivity.slope * (emitted.value - received.value) + emissivity.value * (emitted.slope - received.slope);
  return loss;
}

PORTABLE_CALLED Tangent gain_at(const Material *material, const double x[3], double earlier, double u) {
  const Expression *capacity = &material->properties[CAPACITY];
  const LatentHeat latent = material->latent_heat;
  const double now = property_tangent(material, CAPACITY, x, u).value;
  Tangent gain = {capacity->uses_field ? integral_over_field(capacity, x, earlier, u, material->capacity_piece)
                                       : now * (u - earlier),
                  now};
  if (!(now > 0)) gain.value = NAN;
  if (latent.amount == 0) return gain;
  const double rate = latent.amount / (latent.to - latent.from);
  gain.value += rate * (fmin(fmax(u, latent.from), latent.to) - fmin(fmax(earlier, latent.from), latent.to));
  if (u > latent.from && u < latent.to) gain.slope += rate;
  return gain;
}

/* The loss, and in a time step its multiple of the gain. */
PORTABLE Tangent uptake_at(const Material *material, const double x[3], double earlier, double u) {
  const Tangent loss = loss_at(material, x, u);
  if (material->capacity_weight == 0) return loss;
  const Tangent gain = gain_at(material, x, earlier, u);
  return tangent_of(loss.value + material->capacity_weight * gain.value,
                    loss.slope + material->capacity_weight * gain.slope);
}

/* What enters through a face where the solution is u: the heat, or one component of the force. */
PORTABLE double inflow_at(const Material *material, int component, const MappedPoint *point, const double u[3]) {
  if (loss_is_nonlinear(material)) return -loss_at(material, point->x, u[0]).value;
  double of_normal_spring = 0;
  for (int d = 0; d < 3 && material->has_springs; d++)
    of_normal_spring += normal_spring_at(material, point, component, d) * u[d];
  return load_at(material, component, point) - reaction_at(material, point->x) * u[component] - of_normal_spring;
}
