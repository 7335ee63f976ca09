/* The second-order backward differentiation formula, after one backward Euler step. All of it is collective. */
#pragma once
#include "study/transient/system.h"

enum { KEPT_STATES = 3 };

/* With the states, this is all that the later steps depend on. */
typedef struct {
  int steps, known_states;
  double time, lengths[KEPT_STATES - 1]; /* of the last steps, the latest first */
  Moment preconditioned;                 /* the operator that the preconditioner is built for */
  int usual_iterations;                  /* of the first step with it, or 0 */
} Pace;

/* It points into itself, so it must stay where it is. */
typedef struct {
  System system;
  Pace pace;
  GhostedVector states[KEPT_STATES]; /* the latest first */
  GhostedVector reactions;           /* of the latest; during a step, its whole right-hand side */
  GhostedVector rhs, change;
  LinearSolver solver;
  SolveReport report;
  bool has_warned;
} Stepper;

/* At time 0, with states of zero for the caller to fill in; a restart sets the pace too. */
PetscErrorCode stepper_create(Model *model, Stepper *stepper);
/* Builds the solver, and after a restart the reactions. */
PetscErrorCode stepper_begin(Stepper *stepper);
PetscErrorCode stepper_step(Stepper *stepper);
PetscErrorCode stepper_destroy(Stepper *stepper);

/* 0 at the end. */
int steps_left(const Problem *problem, double time);
