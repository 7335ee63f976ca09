/* Any law of a solid, linearized at one point and stored there.
 *
 * Its terms are the derivatives of the displacement along the reference directions, indexed [component][direction]. In
 * a body of revolution, the radial displacement itself is one more term. The tangent is the symmetric matrix that takes
 * a change of the terms to a change of the forces on them. It includes the geometry and the point's volume. */
#pragma once
#include "operator/laws/tensor.h"

enum { MOST_TERMS = 9, MOST_TANGENT_ENTRIES = MOST_TERMS * (MOST_TERMS + 1) / 2 };

PORTABLE_INLINE int tangent_terms(int dim, bool has_hoop) { return dim * dim + has_hoop; }

/* The tangent's entries are in the order of symmetric_index. */
PORTABLE_INLINE void apply_tangent(int terms, const LawNumber *tangent, const LawNumber *changes, LawNumber *forces) {
  UNROLLED_FOR (b, terms) {
    forces[b] = tangent[symmetric_index(b, b)] * changes[b];
    UNROLLED_FOR (a, b) {
      forces[a] += tangent[symmetric_index(a, b)] * changes[b];
      forces[b] += tangent[symmetric_index(a, b)] * changes[a];
    }
  }
}
