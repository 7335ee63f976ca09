/* One steady solve on a model. All of it is collective. */
#pragma once
#include "app/floating.h"
#include "app/solution.h"

typedef struct {
  Model *model;
  GhostedVector rhs; /* the load less the fixed values' part, on the free DoFs */
  Floating floating;
  LinearSolver solver;
  double next_progress; /* when to print the next line */

  SolveReport report;
  Solution solution; /* until the solve, its reactions hold the load */
} Steady;

/* Refuses a problem that has no solution. It points into itself, so it must stay where it is. */
PetscErrorCode steady_create(Model *model, Steady *steady);
/* Starts from the owned entries of `guess`, a host vector, or from zero without one. */
PetscErrorCode steady_solve(Steady *steady, const GhostedVector *guess, double *solve_seconds);
PetscErrorCode steady_destroy(Steady *steady);
