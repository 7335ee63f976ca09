/* A small residual can hide a soft motion that is not solved at all, where a stiff part or a thermal strain dominates
 * the right-hand side. The forces on the body then do not add up. All of it is collective. */
#pragma once
#include "model/solution.h"

/* The sum of the magnitudes of the nodes' loads, without thermal strain. */
PetscErrorCode measure_applied_forces(const Model *model, double *applied);
/* Warns of an imbalance; after a solve that ran into trouble, it takes back that the solve converged. */
PetscErrorCode judge_equilibrium(const Solution *solution, double applied, SolveReport *report);
