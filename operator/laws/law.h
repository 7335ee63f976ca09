/* Evaluates a material's law, whichever it is: the heat flux or the stress that belongs to a gradient. The laws
 * themselves are in the headers included here. Gradients and fluxes are indexed [component][direction]. */
#pragma once
#include "operator/laws/fourier.h"
#include "operator/laws/hooke.h"
#include "operator/laws/orthotropic_data.h"

enum { MAX_LAW_PARAMETERS = ORTHOTROPIC_COUNT };

/* The numbers that the law's point function takes. */
PORTABLE void law_parameters_at(const Material *material, const double x[3], double parameters[MAX_LAW_PARAMETERS]) {
  if (material->is_orthotropic)
    orthotropic_parameters_at(material, x, NAN, parameters);
  else if (is_hooke(material->law))
    lame_parameters(property_at(material, MODULUS, x), property_at(material, POISSON_RATIO, x),
                    material->law == LAW_HOOKE_PLANE_STRESS, parameters);
  else
    conductivity_at(material, x, parameters);
}

PORTABLE_CALLED void lame_parameters_at(const Material *material, const double x[3], double temperature,
                                        double lame[LAME_COUNT]) {
  lame_parameters(property_tangent(material, MODULUS, x, temperature).value,
                  property_tangent(material, POISSON_RATIO, x, temperature).value,
                  material->law == LAW_HOOKE_PLANE_STRESS, lame);
}

/* Of a solid, at its own temperature. */
PORTABLE void heated_parameters_at(const Material *material, const double x[3], double temperature,
                                   double parameters[MAX_LAW_PARAMETERS]) {
  if (material->is_orthotropic)
    orthotropic_parameters_at(material, x, temperature, parameters);
  else
    lame_parameters_at(material, x, temperature, parameters);
}

PORTABLE bool has_thermal_strain(const Material *material) {
  return (material->is_orthotropic || !expression_is_zero(&material->properties[EXPANSION])) &&
         !expression_is_zero(&material->properties[TEMPERATURE_CHANGE]);
}

/* The pressure that would undo the thermal strain of an isotropic solid. */
PORTABLE double thermal_pressure_at(const Material *material, const double x[3], double temperature) {
  if (!has_thermal_strain(material) || material->is_orthotropic) return 0;
  double lame[LAME_COUNT];
  lame_parameters_at(material, x, temperature, lame);
  return thermal_modulus(lame, material->law == LAW_HOOKE_PLANE_STRESS) *
         property_tangent(material, EXPANSION, x, temperature).value *
         property_tangent(material, TEMPERATURE_CHANGE, x, temperature).value;
}

/* A law with its parameters evaluated at one point. */
typedef struct {
  Law law;
  double parameters[MAX_LAW_PARAMETERS];
  double thermal_pressure;
  bool is_orthotropic;
  double thermal_strains[3]; /* along its axes, in place of that pressure */
} Response;

PORTABLE bool response_varies(const Material *material) {
  return stiffness_varies(material) || expression_varies(&material->properties[EXPANSION]) ||
         expression_varies(&material->properties[TEMPERATURE_CHANGE]);
}

PORTABLE bool response_jumps(const Material *material) {
  for (int p = 0; p <= TEMPERATURE_CHANGE; p++) {
    const bool is_of_law = p < REACTION || (p >= POISSON_RATIO && p < SOURCE) || p >= EXPANSION;
    if (is_of_law && expression_jumps(&material->properties[p])) return true;
  }
  return false;
}

/* Leaves out the thermal strain, which linear_flux does not need. A law that depends on T is taken at a typical one. */
PORTABLE Response linear_response_at(const Material *material, const double x[3]) {
  Response response = {material->law, {0}, 0, material->is_orthotropic, {0}};
  law_parameters_at(material, x, response.parameters);
  return response;
}

PORTABLE Response response_at(const Material *material, const double x[3], double temperature) {
  Response response = linear_response_at(material, x);
  double slopes[SYMMETRIC_ENTRIES];
  if (conductivity_is_nonlinear(material)) conductivity_tangent(material, x, temperature, response.parameters, slopes);
  if (moduli_use_temperature(material)) heated_parameters_at(material, x, temperature, response.parameters);
  response.thermal_pressure = thermal_pressure_at(material, x, temperature);
  KEEP_ROLLED for (int k = 0; k < 3 && material->is_orthotropic; k++) response.thermal_strains[k] =
      property_tangent(material, EXPANSION + k, x, temperature).value *
      property_tangent(material, TEMPERATURE_CHANGE, x, temperature).value;
  return response;
}

PORTABLE_CALLED void orthotropic_flux(const Response *response, const double gradient[3][3], double flux[3][3]) {
  orthotropic_stress(response->parameters, gradient, NULL, flux);
}

PORTABLE_CALLED void orthotropic_thermal_strain(const Response *response, double strain[3][3]) {
  double own[3][3] = {{0}};
  for (int k = 0; k < 3; k++) own[k][k] = response->thermal_strains[k];
  turn_tensor(response->parameters, true, own, strain);
}

PORTABLE_CALLED void subtract_orthotropic_thermal_stress(const Response *response, double flux[3][3]) {
  double strain[3][3], stress[3][3];
  orthotropic_thermal_strain(response, strain);
  orthotropic_flux(response, strain, stress);
  for (int k = 0; k < 9; k++) flux[k / 3][k % 3] -= stress[k / 3][k % 3];
}

/* The part of the flux that is linear in the gradient. For a scalar field only the first row is set. */
PORTABLE_INLINE void linear_flux(const Response *response, const double gradient[3][3], double flux[3][3]) {
  if (!is_hooke(response->law)) {
    fourier_flux(response->parameters, gradient[0], flux[0]);
    return;
  }
  if (response->is_orthotropic)
    orthotropic_flux(response, gradient, flux);
  else
    hooke_stress(response->parameters, gradient, flux);
  if (response->law == LAW_HOOKE_PLANE_STRESS) flux[2][2] = 0;
}

/* The flux with the thermal stress included. */
PORTABLE void whole_flux(const Response *response, const double gradient[3][3], double flux[3][3]) {
  linear_flux(response, gradient, flux);
  if (!is_hooke(response->law)) return;
  if (response->is_orthotropic) subtract_orthotropic_thermal_stress(response, flux);
  for (int d = 0; d < (response->law == LAW_HOOKE_PLANE_STRESS ? 2 : 3); d++) flux[d][d] -= response->thermal_pressure;
}

/* One row of the stress that would undo the thermal strain, with its sign turned. */
PORTABLE_CALLED void thermal_load_at(const Material *material, int row, const double x[3], double temperature,
                                     double load[3]) {
  const bool is_load = !needs_tangent(material); /* otherwise the law takes the thermal strain into account */
  for (int c = 0; c < 3; c++) load[c] = c == row && is_load ? thermal_pressure_at(material, x, temperature) : 0;
  if (!material->is_orthotropic || !is_load) return;
  const Response response = response_at(material, x, temperature);
  double stress[3][3] = {{0}};
  subtract_orthotropic_thermal_stress(&response, stress);
  for (int c = 0; c < 3; c++) load[c] = -stress[row][c];
}

/* The symmetric tensor that takes the gradient of one component to the flux of that same component. The operator's
 * diagonal needs no more of a law than this. */
PORTABLE_INLINE void own_tensor_of(const Response *response, int component, double tensor[SYMMETRIC_ENTRIES]) {
  UNROLLED_FOR (b, 3) {
    double gradient[3][3] = {{0}}, flux[3][3] = {{0}};
    UNROLLED_FOR (c, 3) gradient[c][b] = c == component;
    linear_flux(response, gradient, flux);
    /* A choice among fixed rows keeps the arrays in the GPU's registers; flux[component] would not. */
    UNROLLED_FOR (a, b + 1)
      tensor[symmetric_index(a, b)] = component == 0 ? flux[0][a] : component == 1 ? flux[1][a] : flux[2][a];
  }
}

PORTABLE void own_tensor_at(const Material *material, int component, const double x[3],
                            double tensor[SYMMETRIC_ENTRIES]) {
  const Response response = linear_response_at(material, x);
  own_tensor_of(&response, component, tensor);
}

/* What the hoop strain adds to the operator's diagonal, for each square of a function's value. The product of that
 * value and the radial slope is left out, since its integral vanishes inside a material. */
PORTABLE double hoop_stiffness_at(const Material *material, int component, const double x[3]) {
  const double factor = component == 0 ? hoop_factor_at(material, x) : 0;
  if (factor == 0) return 0;
  double parameters[MAX_LAW_PARAMETERS];
  law_parameters_at(material, x, parameters);
  return factor * factor *
         (material->is_orthotropic ? parameters[NORMAL_STIFFNESS + symmetric_index(2, 2)]
                                   : parameters[LAME_LAMBDA] + 2 * parameters[LAME_MU]);
}

PORTABLE double von_mises(const double stress[3][3]) {
  double square = 0;
  for (int c = 0; c < 3; c++) {
    const double difference = stress[c][c] - stress[(c + 1) % 3][(c + 1) % 3], shear = stress[c][(c + 1) % 3];
    square += difference * difference / 2 + 3 * shear * shear;
  }
  return sqrt(square);
}
