/* Tells from the residuals so far whether a solve is stalling, and whether the direct solver would be far faster. Both
 * answers come from counts, so they are the same in every run. */
#pragma once
#include "operator/operator.h"
#include "solver/direct/direct.h"

/* It starts as zero. */
typedef struct {
  int next_check;
  double lowest, lowest_at_last_check; /* the residual of CG rises and falls */
} StallDetector;

/* Call it after each iteration. Returns the iterations that are likely still to come if it finds the solve stalling
 * just now, and otherwise 0. */
int stall_detector_step(StallDetector *detector, int iteration, double residual, double goal);

/* Collective. Creates the direct solver if it takes far less than so many iterations of multigrid, and fits the memory.
 * Otherwise *created is NULL. `known_cost` starts as zero, and keeps what earlier calls have found out. */
PetscErrorCode direct_create_if_faster(const Discretization *fine, const Operator *op, double iterations,
                                       DirectCost *known_cost, DirectSolver **created);
