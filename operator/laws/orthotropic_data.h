/* From an orthotropic material's engineering constants to the parameters of its law. */
#pragma once
#include "operator/laws/nonlinear.h"
#include "operator/laws/orthotropic.h"

/* A temperature of NaN stands for a typical one. */
PORTABLE double heated_property(const Material *material, int property, const double x[3], double temperature) {
  return isnan(temperature) ? property_at(material, property, x)
                            : property_tangent(material, property, x, temperature).value;
}

/* By cofactors, of the first `dim` directions; the rest becomes 0. The tensor is scaled first, so that its determinant
 * stays in range in any units. */
PORTABLE void invert_symmetric(int dim, const double tensor[SYMMETRIC_ENTRIES], double inverse[SYMMETRIC_ENTRIES]) {
  double rows[3][3], cofactors[3][3];
  const double scale = 1 / tensor[0];
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) rows[a][b] = a < dim && b < dim ? scale * tensor[symmetric_index(a, b)] : a == b;
  for (int a = 0; a < 3; a++) cross_product(rows[(a + 1) % 3], rows[(a + 2) % 3], cofactors[a]);
  const double factor = scale / dot_product(rows[0], cofactors[0]);
  for (int b = 0; b < 3; b++)
    for (int a = 0; a <= b; a++) inverse[symmetric_index(a, b)] = b < dim ? factor * cofactors[a][b] : 0;
}

/* The normal strains for normal stresses, from the moduli 1, 2, 3 and the ratios 12, 13, 23. */
PORTABLE void normal_compliance(const double moduli[3], const double ratios[3], double compliance[SYMMETRIC_ENTRIES]) {
  for (int b = 0; b < 3; b++)
    for (int a = 0; a <= b; a++) compliance[symmetric_index(a, b)] = (a == b ? 1 : -ratios[a + b - 1]) / moduli[a];
}

/* Makes three orthonormal axes from the first two. Returns false if those span no plane. */
PORTABLE bool complete_axes(double axes[9]) {
  for (int k = 0; k < 2; k++) {
    double *axis = &axes[3 * k];
    const double given = dot_product(axis, axis), overlap = k ? dot_product(axes, axis) : 0;
    for (int c = 0; c < 3 && k; c++) axis[c] -= overlap * axes[c];
    const double square = dot_product(axis, axis);
    if (!(square > 1e-12 * given)) return false;
    for (int c = 0; c < 3; c++) axis[c] /= sqrt(square);
  }
  cross_product(&axes[0], &axes[3], &axes[6]);
  return true;
}

/* In plane stress, the stiffness is that for no stress along the third axis. Axes that vary may be undefined on a
 * cell's border, as on the axis of a cylinder. The parameters are then NaN. */
PORTABLE_CALLED void orthotropic_parameters_at(const Material *material, const double x[3], double temperature,
                                               double parameters[ORTHOTROPIC_COUNT]) {
  double constants[9], compliance[SYMMETRIC_ENTRIES];
  KEEP_ROLLED for (int k = 0; k < 9; k++) constants[k] =
      heated_property(material, k < 6 ? MODULUS + k : POISSON_RATIO + k - 6, x, temperature);
  KEEP_ROLLED for (int k = 0; k < 6; k++) parameters[MATERIAL_AXES + k] = property_at(material, AXES + k, x);
  normal_compliance(&constants[0], &constants[6], compliance);
  invert_symmetric(material->law == LAW_HOOKE_PLANE_STRESS ? 2 : 3, compliance, &parameters[NORMAL_STIFFNESS]);
  for (int k = 0; k < 3; k++) parameters[SHEAR_MODULI + k] = constants[3 + k];
  if (!complete_axes(&parameters[MATERIAL_AXES]))
    for (int k = 0; k < 9; k++) parameters[MATERIAL_AXES + k] = NAN;
}
