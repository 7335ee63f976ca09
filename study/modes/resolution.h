/* Whether the cells resolve a mode. */
#pragma once
#include "model/solution.h"

/* Collective. The shape is on the host, with current ghosts. A frequency is the root of an eigenvalue. */
PetscErrorCode warn_of_coarse_mode(const Model *model, const Quantities *quantities, const GhostedVector *shape,
                                   int number, bool is_frequency);
