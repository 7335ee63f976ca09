/* A residual that is small beside the right-hand side can still be large beside what flows: where a stiff part meets
 * a fixed value or a thermal strain, it makes up nearly all of the right-hand side. So a steady solution is measured
 * against its flows. If it falls short, the solve goes on, and what doubt remains is reported. */
#pragma once
#include "study/steady/flows.h"

/* A steady solution after its first solve. */
typedef struct {
  const Loads *loads;
  const double *removed_load; /* [component]: what the null space has taken from the loads to balance them */
  bool has_null_space;
  LinearSolver *solver;
  GhostedVector *load, *scratch; /* on the model's device */
  double rhs_norm;
  double rounding;    /* the largest error that rounding the solution makes in a row of the operator */
  Solution *solution; /* only its owned entries are read and written */
  SolveReport *report;
} FirstSolve;

/* Collective. Improves the solution and its reactions if they need it, and warns of what doubt remains. A solve that
 * ran into trouble and does not balance is marked as not converged. */
PetscErrorCode ensure_accuracy(const FirstSolve *first, Balance *balance);
