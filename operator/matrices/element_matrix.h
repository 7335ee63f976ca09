/* The dense matrix of an element, for the matrices that are assembled. */
#pragma once
#include "operator/matrices/linear_element.h"

static inline int matrix_width(const Elements *elements) {
  return PetscMax(MAX_CORNERS, dofs_per_element(elements) * components_of(elements));
}

/* The matrix has matrix_width rows and columns. They belong to the DoFs that the element names, ordered by node and
 * then by component. `basis` must have the element's degrees. */
void element_matrix(const Region *region, const Basis *basis, int32_t element, double *matrix);
