/* The dense matrix of an element of degree 1, for the coarse levels that are assembled. */
#pragma once
#include "operator/region.h"

enum { MAX_CORNERS = 8 };

/* Between the DoFs that the element names. The basis has the element's degrees. */
void element_matrix(const Region *region, const Basis *basis, int32_t element, double matrix[MAX_CORNERS][MAX_CORNERS]);
