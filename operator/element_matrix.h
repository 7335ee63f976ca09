/* The dense matrix of an element of degree 1, for the coarse levels that are assembled. */
#pragma once
#include "operator/region.h"

enum { MAX_CORNERS = 8 };

static inline int matrix_width(const Elements *elements) { return MAX_CORNERS * components_of(elements); }

/* The matrix has matrix_width rows and columns. They belong to the DoFs that the element names, ordered by corner
 * and then by component. `basis` must have the element's degrees. */
void element_matrix(const Region *region, const Basis *basis, int32_t element, double *matrix);
