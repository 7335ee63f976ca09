/* The coefficients and loads of an equation on some elements:
 *
 *   capacity du/dt - div(conductivity grad u) + reaction u = source,   or   -div(stress) = source.
 *
 * A boundary face has a material too, but no law. Its reaction is the convection coefficient, and its source is the
 * heat flux or the traction. nonlinear.h has the terms that depend on u. */
#pragma once
#include "expression/expression.h"
#include "operator/geometry/mapping.h"
#include "operator/laws/tensor.h"

typedef enum {
  /* The operator is linear in these. */
  CONDUCTIVITY,           /* a scalar has only this first entry */
  MODULUS = CONDUCTIVITY, /* an orthotropic solid has three, and then its shear moduli */
  REACTION = CONDUCTIVITY + SYMMETRIC_ENTRIES,
  CAPACITY,
  NORMAL_SPRING, /* of a solid's face; the reaction is its spring along the face */

  POISSON_RATIO, /* an orthotropic solid has three, and its first two axes */
  AXES = POISSON_RATIO + 3,

  /* Only the loads depend on these. */
  SOURCE = AXES + 6,    /* one for each component */
  AMBIENT = SOURCE + 3, /* the reaction pulls u toward this value */
  PRESSURE,
  EXPANSION, /* an orthotropic solid has three */
  TEMPERATURE_CHANGE = EXPANSION + 3,

  EMISSIVITY,
  SURROUNDINGS, /* the value that a face radiates to */
  DENSITY,      /* only the results read it */
  YIELD_STRESS, /* its field is the equivalent plastic strain; 0 if the material does not yield */
  PROPERTY_COUNT
} Property;

PORTABLE bool operator_is_linear_in(int property) { return property <= NORMAL_SPRING; }

/* LAW_HOOKE is plane strain in 2D. In an axisymmetric body, z is the direction of the hoop. */
typedef enum {
  LAW_NONE,
  LAW_FOURIER,
  LAW_FOURIER_TENSOR,
  LAW_HOOKE,
  LAW_HOOKE_PLANE_STRESS,
  LAW_HOOKE_AXISYMMETRIC
} Law;

/* The amount, for each volume, is stored evenly as u goes from the one value to the other. */
typedef struct {
  double amount, from, to;
} LatentHeat;

typedef struct {
  Law law;
  bool is_orthotropic; /* of a solid; its law still says what it is in 2D */
  bool is_large;       /* a solid's deformation; a face's pressure then follows it */
  bool is_neo_hookean; /* otherwise a large deformation has the law of St Venant and Kirchhoff */
  bool has_timed_load;
  bool has_springs, slides; /* only a solid's face may; if it slides, it has no normal motion */
  Expression properties[PROPERTY_COUNT];
  /* If the source is given as a total, the volume or area that it is spread over; otherwise 0. */
  double spread_over;
  double capacity_weight; /* in a time step, this multiple of the capacity joins the reaction */

  double stefan_boltzmann, absolute_zero;
  LatentHeat latent_heat;
  double capacity_piece; /* a capacity that depends on u is integrated in pieces of this length */
} Material;

/* What operator_integrate integrates against each basis function. */
typedef enum {
  INTEGRAND_LOAD,        /* all of the right-hand side */
  INTEGRAND_FORCES,      /* the load without the thermal strain */
  INTEGRAND_STEADY_LOAD, /* the load of the materials in which it does not depend on time */
  INTEGRAND_TIMED_LOAD,  /* the load of the other materials */
  INTEGRAND_VOLUME,      /* 1, over the cells */
  INTEGRAND_REACTION,    /* the magnitudes of reaction and convection */
  INTEGRAND_UPTAKE,      /* reaction and convection with their signs: the operator times a field of ones */
  INTEGRAND_DIAGONAL,    /* the diagonal of the operator */
  /* These need a state; see nonlinear.h. */
  INTEGRAND_LOSS,
  INTEGRAND_GAIN,
} Integrand;

PORTABLE bool is_load(Integrand integrand) { return integrand <= INTEGRAND_TIMED_LOAD; }

PORTABLE bool contributes_to(const Material *material, Integrand integrand) {
  return integrand != (material->has_timed_load ? INTEGRAND_STEADY_LOAD : INTEGRAND_TIMED_LOAD);
}

PORTABLE double property_at(const Material *material, int property, const double x[3]) {
  return expression_value(&material->properties[property], x);
}

PORTABLE bool is_hooke(Law law) { return law >= LAW_HOOKE; }

PORTABLE bool may_yield(const Material *material) { return !expression_is_zero(&material->properties[YIELD_STRESS]); }

/* Whether a solid's stress is not linear in its displacement; see deformation.h. */
PORTABLE bool needs_tangent(const Material *material) {
  return is_hooke(material->law) && (material->is_large || may_yield(material));
}

PORTABLE bool has_follower_pressure(const Material *material) {
  return material->is_large && !expression_is_zero(&material->properties[PRESSURE]);
}

/* The hoop strain for a radial displacement of 1. A point on the axis has no volume, so it gets 0. */
PORTABLE double hoop_factor_at(const Material *material, const double x[3]) {
  return material->law == LAW_HOOKE_AXISYMMETRIC && x[0] > 0 ? 1 / x[0] : 0;
}

/* A solid's temperature is given, so this leaves its equation linear. */
PORTABLE bool moduli_use_temperature(const Material *material) {
  if (!is_hooke(material->law)) return false;
  for (int k = 0; k < (material->is_orthotropic ? 6 : 1); k++)
    if (material->properties[MODULUS + k].uses_field || material->properties[POISSON_RATIO + k % 3].uses_field)
      return true;
  return false;
}

PORTABLE bool conductivity_is_nonlinear(const Material *material) {
  for (int k = 0; k < SYMMETRIC_ENTRIES && !is_hooke(material->law); k++)
    if (material->properties[CONDUCTIVITY + k].uses_field) return true;
  return false;
}

PORTABLE bool loss_is_nonlinear(const Material *material) {
  const Expression *properties = material->properties;
  return properties[REACTION].uses_field || properties[SOURCE].uses_field || properties[AMBIENT].uses_field ||
         !expression_is_zero(&properties[EMISSIVITY]);
}

PORTABLE bool gain_is_nonlinear(const Material *material) {
  return material->properties[CAPACITY].uses_field || material->latent_heat.amount != 0;
}

PORTABLE bool uptake_is_nonlinear(const Material *material) {
  return loss_is_nonlinear(material) || (material->capacity_weight != 0 && gain_is_nonlinear(material));
}

PORTABLE bool is_nonlinear(const Material *material) {
  return conductivity_is_nonlinear(material) || uptake_is_nonlinear(material);
}

PORTABLE bool has_reaction(const Material *material) {
  return !expression_is_zero(&material->properties[REACTION]) || material->capacity_weight != 0 ||
         loss_is_nonlinear(material) || material->has_springs;
}

PORTABLE bool reaction_varies(const Material *material) {
  return expression_varies(&material->properties[REACTION]) ||
         (material->capacity_weight != 0 && expression_varies(&material->properties[CAPACITY]));
}

/* The factor of the operator's mass term. In a time step it includes a multiple of the capacity. */
PORTABLE double reaction_at(const Material *material, const double x[3]) {
  const double reaction = property_at(material, REACTION, x);
  return material->capacity_weight == 0 ? reaction
                                        : reaction + material->capacity_weight * property_at(material, CAPACITY, x);
}

/* What the normal spring adds to the reaction: the traction in component c for a displacement of 1 in component d. */
PORTABLE double normal_spring_at(const Material *material, const MappedPoint *point, int c, int d) {
  return (property_at(material, NORMAL_SPRING, point->x) - property_at(material, REACTION, point->x)) *
         point->normal[c] * point->normal[d];
}

PORTABLE bool is_uniformly_orthotropic(const Material *material) {
  for (int p = 0; p < SOURCE; p++)
    if (expression_varies(&material->properties[p])) return false;
  return material->is_orthotropic;
}

/* An orthotropic law always counts as varying. */
PORTABLE bool stiffness_varies(const Material *material) {
  if (material->is_orthotropic) return true;
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++)
    if (expression_varies(&material->properties[CONDUCTIVITY + k])) return true;
  return expression_varies(&material->properties[POISSON_RATIO]);
}

PORTABLE void conductivity_at(const Material *material, const double x[3], double tensor[SYMMETRIC_ENTRIES]) {
  const bool evenly = material->law != LAW_FOURIER_TENSOR;
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++)
    tensor[k] = k > 0 && evenly ? 0 : property_at(material, CONDUCTIVITY + k, x);
  if (evenly) tensor[symmetric_index(1, 1)] = tensor[symmetric_index(2, 2)] = tensor[0];
}

PORTABLE double source_at(const Material *material, int component, const double x[3]) {
  const double source = property_at(material, SOURCE + component, x);
  return material->spread_over != 0 ? source / material->spread_over : source;
}

/* The source, plus the loads that only faces have: pressure, and convection from the ambient value. */
PORTABLE double load_at(const Material *material, int component, const MappedPoint *point) {
  double load = source_at(material, component, point->x);
  if (!expression_is_zero(&material->properties[PRESSURE]))
    load -= property_at(material, PRESSURE, point->x) * point->normal[component];
  if (!expression_is_zero(&material->properties[AMBIENT]))
    load += property_at(material, REACTION, point->x) * property_at(material, AMBIENT, point->x);
  return load;
}

/* Data may jump at the border between two elements, and each element must read the value on its own side. If the
 * rule has points on the border, this moves x toward the element's center, by slightly more than the tolerance of
 * comparisons in expressions. If the data cannot jump, x stays exact. */
PORTABLE void move_off_border(const Elements *elements, int32_t element, const Material *material, const Rule *rule,
                              double x[3]) {
  bool jumps = false;
  for (int p = 0; p < PROPERTY_COUNT && touches_border(rule); p++) jumps |= expression_jumps(&material->properties[p]);
  if (!jumps) return;
  const int count = corners_per_element(elements);
  const double *corners = element_corners(elements, element);
  double inward[3] = {0};
  for (int k = 0; k < 3 * count; k++) inward[k % 3] += (corners[k] - x[k % 3]) / count;
  const double share =
      fmin(1e-4, 1e-11 * (1 + (fabs(x[0]) + fabs(x[1]) + fabs(x[2])) / shortest_first_edge(elements, element)));
  for (int c = 0; c < 3; c++) x[c] += share * inward[c];
}

/* Transforms a tensor to reference coordinates: metric = weight J^-1 tensor J^-T. */
PORTABLE void pull_back(const MappedPoint *point, const double tensor[SYMMETRIC_ENTRIES], double weight,
                        double metric[SYMMETRIC_ENTRIES]) {
  for (int b = 0; b < 3; b++) {
    double flux[3];
    apply_symmetric(tensor, point->inverse[b], flux);
    for (int a = 0; a <= b; a++) metric[symmetric_index(a, b)] = weight * dot_product(point->inverse[a], flux);
  }
}
