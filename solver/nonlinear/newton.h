/* Solves F(u) = 0 by Newton's method, through PETSc's SNES. All of it is collective. */
#pragma once
#include "solver/linear_solver.h"
#include <petscsnes.h>

typedef enum {
  SEARCH_BY_NORM,
  SEARCH_BY_ENERGY, /* F grows with u, but its slope jumps */
  /* A step is cut only if it leaves F's domain. This suits large rotations: a straight step stretches a slender body,
   * so both the norm and the energy rise on the shortest way to the solution. */
  FULL_STEPS
} LineSearch;

/* What the tolerance is relative to: a norm of F, and one of F over the diagonal. */
typedef struct {
  double norm, scaled_norm;
} ResidualScale;

typedef struct {
  Operator *op;                  /* the derivative of F at the latest evaluation */
  const GhostedVector *diagonal; /* about that of the derivative */
  LineSearch search;
  /* The residual is zero at the constrained DoFs, and NaN if u is outside F's domain. Rounding leaves it uncertain by
   * about the precision times *terms. */
  PetscErrorCode (*evaluate)(void *context, GhostedVector *u, GhostedVector *residual, double *terms);
  /* With the derivative at u. `solution` starts as zero. */
  PetscErrorCode (*solve)(void *context, const GhostedVector *u, const GhostedVector *rhs, double tolerance,
                          GhostedVector *solution, SolveReport *report);
  void *context;
  const ResidualScale *scale; /* that of the latest evaluation, or NULL; see newton_solve */
} NonlinearSystem;

typedef enum { NEWTON_CONVERGED, NEWTON_LINEAR_SOLVE_FAILED, NEWTON_STALLED, NEWTON_TOO_MANY_ITERATIONS } NewtonOutcome;

/* It starts as zeros. PETSc keeps pointers into it, so it must not be moved. */
typedef struct {
  NonlinearSystem system;
  SNES snes;
  Mat jacobian;
  Vec solution, residual;
  GhostedVector scratch;

  /* Of the latest solve. */
  NewtonOutcome outcome;
  SolveReport report;
  bool was_cut_short;    /* its last step would have left F's domain */
  GhostedVector outside; /* where it would have led */

  /* While it runs. */
  const GhostedVector *guess;
  double terms, norm, last_norm, first_norm, first_scaled_norm, goal;
  int short_steps;
  bool step_is_rounding;
} Newton;

/* The options -snes_rtol and -snes_max_it override the two numbers. */
PetscErrorCode newton_create(NonlinearSystem system, double tolerance, int max_iterations, Newton *newton);
PetscErrorCode newton_destroy(Newton *newton);

/* Starts from u + guess, or nearer to u if F is not defined there, and may scale the guess. The tolerance is relative
 * to about F(u). A system that has its own scale takes no guess. It ends with an evaluation at the new u. */
PetscErrorCode newton_solve(Newton *newton, GhostedVector *guess, GhostedVector *u);
