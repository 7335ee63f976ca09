/* The null space of elasticity is the rigid motions. The supports must forbid them all, and after the solve the forces
 * on the body must add up to zero. A small residual alone does not show that: where a stiff part or a thermal strain
 * dominates the right-hand side, a soft motion may not be solved at all. These are the functions of a NullSpace. */
#pragma once
#include "model/solution.h"

PetscErrorCode equilibrium_create(const Model *model, GhostedVector *load, void **state);
/* Warns of an imbalance. If the solve also ran into trouble, it marks the solve as not converged. */
PetscErrorCode equilibrium_check(void *state, Solution *solution, SolveReport *report);
PetscErrorCode equilibrium_destroy(void *state);
