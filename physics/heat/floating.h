/* The null space of steady diffusion. A body floats if it has no fixed value, convection or reaction. Its sources and
 * fluxes must then balance, and its solution is chosen to have zero mean. These are the functions of a NullSpace. */
#pragma once
#include "model/solution.h"

/* Refuses a load that does not balance. From one that does, it removes the small rest that quadrature leaves. */
PetscErrorCode floating_bodies_create(const Model *model, GhostedVector *load, double removed[3], void **state);
PetscErrorCode floating_bodies_remove_means(void *state, Solution *solution);
PetscErrorCode floating_bodies_destroy(void *state);
