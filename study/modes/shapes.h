/* Picks one basis among the many that the eigenvectors could have, so that it does not depend on the number of ranks.
 */
#pragma once
#include "model/model.h"

/* Collective. Turns the shapes of each repeated value among themselves, and fixes each one's sign. They are on the
 * host, with current ghosts. */
PetscErrorCode standardize_shapes(const Model *model, int count, const double *values, GhostedVector *shapes);
/* Collective. Scales the shape so that its longest nodal vector has length 1. */
PetscErrorCode scale_to_unit_peak(const Model *model, GhostedVector *shape);
