/* Hooke's law for a material with three planes of symmetry. */
#pragma once
#include "operator/laws/tensor.h"

/* Its parameters: the stiffness among the normal strains as a symmetric tensor; the shear moduli 12, 13 and 23; and the
 * three axes, one after the other. */
enum {
  NORMAL_STIFFNESS,
  SHEAR_MODULI = SYMMETRIC_ENTRIES,
  MATERIAL_AXES = SHEAR_MODULI + 3,
  ORTHOTROPIC_COUNT = MATERIAL_AXES + 9
};

/* result = R tensor R^T, or with `back` R^T tensor R. The rows of R are the axes. */
PORTABLE_INLINE void turn_tensor(const LawNumber *parameters, bool back, const LawNumber tensor[LAW_DIM][LAW_DIM],
                                 LawNumber result[LAW_DIM][LAW_DIM]) {
  const LawNumber *axes = &parameters[MATERIAL_AXES];
  const int row = back ? 1 : 3, column = back ? 3 : 1;
  UNROLLED_FOR (a, LAW_DIM) {
    LawNumber half[LAW_DIM];
    UNROLLED_FOR (d, LAW_DIM) {
      half[d] = axes[a * row] * tensor[0][d];
      UNROLLED_FOR (c, LAW_DIM - 1) half[d] += axes[a * row + (c + 1) * column] * tensor[c + 1][d];
    }
    UNROLLED_FOR (b, LAW_DIM) {
      result[a][b] = half[0] * axes[b * row];
      UNROLLED_FOR (d, LAW_DIM - 1) result[a][b] += half[d + 1] * axes[b * row + (d + 1) * column];
    }
  }
}

/* In 2D the third axis is z. `hoop` is then NULL, or the strain along z, which is replaced by that stress. */
PORTABLE_INLINE void orthotropic_stress(const LawNumber *parameters, const LawNumber gradient[LAW_DIM][LAW_DIM],
                                        LawNumber *hoop, LawNumber stress[LAW_DIM][LAW_DIM]) {
  LawNumber turned[LAW_DIM][LAW_DIM], own[LAW_DIM][LAW_DIM], stretches[LAW_DIM], normal[LAW_DIM];
  turn_tensor(parameters, false, gradient, turned);
  UNROLLED_FOR (a, LAW_DIM) stretches[a] = turned[a][a];
  apply_symmetric(&parameters[NORMAL_STIFFNESS], stretches, normal);
  if (hoop) {
    LawNumber along_z = parameters[NORMAL_STIFFNESS + symmetric_index(2, 2)] * *hoop;
    UNROLLED_FOR (a, LAW_DIM) {
      normal[a] += parameters[NORMAL_STIFFNESS + symmetric_index(a, 2)] * *hoop;
      along_z += parameters[NORMAL_STIFFNESS + symmetric_index(a, 2)] * stretches[a];
    }
    *hoop = along_z;
  }
  UNROLLED_FOR (a, LAW_DIM)
    UNROLLED_FOR (b, LAW_DIM)
      own[a][b] = a == b ? normal[a] : parameters[SHEAR_MODULI + a + b - 1] * (turned[a][b] + turned[b][a]);
  turn_tensor(parameters, true, own, stress);
}
