/* One steady solve on a model. All of it is collective. */
#pragma once
#include "model/solution.h"
#include "physics/heat/floating.h"

/* Beyond these, squares in the solver overflow or vanish. */
static const double SMALLEST_LOAD = 1e-120, LARGEST_LOAD = 1e120;
/* Of the residual; above it, the user is warned. */
static const double HIGH_FLOOR = 1e-6;

typedef struct {
  Model *model;
  GhostedVector rhs; /* the load less the fixed values' part, on the free DoFs */
  Floating floating;
  double applied_forces; /* in elasticity */
  LinearSolver solver;
  bool heeds_stop;      /* after any iteration */
  double next_progress; /* when to print the next line */

  SolveReport report;
  Solution solution; /* until the solve, its reactions hold the load */
} Steady;

/* Refuses a problem that has no solution. It points into itself, so it must stay where it is. */
PetscErrorCode steady_create(Model *model, Steady *steady);
/* Starts from the owned entries of `guess`, a host vector, or from zero without one. */
PetscErrorCode steady_solve(Steady *steady, const GhostedVector *guess, double *solve_seconds);
PetscErrorCode steady_destroy(Steady *steady);
