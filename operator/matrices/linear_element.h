/* element_matrix for degree 1 and Gauss's rule of 2 points. Multigrid needs millions of these, so they have fast code
 * of their own. */
#pragma once
#include "operator/region.h"

enum { MAX_CORNERS = 8 };

/* The matrix must start as zero. */
void linear_element_matrix(const Region *region, const Basis *basis, int32_t element, double *matrix);
