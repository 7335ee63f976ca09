/* Takes the time steps of a model. All of it is collective. */
#pragma once
#include "study/nonlinear/nonlinear_solve.h"
#include "study/solve_notes.h"
#include "study/transient/system.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  TransientSystem system;

  /* The later steps depend on these alone, so a checkpoint keeps them. */
  TimeLevels levels;
  double data_time;                 /* at which the latest step read the data: its end, or just before that */
  GhostedVector states[BDF_STATES]; /* the latest first */
  OperatorState preconditioned;     /* the operator that the preconditioner was built for */
  int usual_iterations;             /* of the first step with that preconditioner, or 0 */

  GhostedVector reactions;   /* of the latest state; during a step, its whole right-hand side */
  GhostedVector rhs, change; /* between the steps, scratch */
  double timed_load;         /* the total, in the latest step, of the loads that depend on time */
  LinearSolver solver;
  SolveNotes notes;
  SolveReport report;
  bool has_warned;

  NonlinearSolve nonlinear;
  GhostedVector history; /* of a nonlinear step: the heat that the step before it stored, times the momentum */
} Stepper;

typedef struct {
  TimeLevels next;
  double data_time;
  double guess[BDF_STATES]; /* the factors of the states in a first guess of the change */
} StepPlan;

/* At time 0, with states of zero for the caller to fill in. A restart sets the rest of what a checkpoint keeps. */
PetscErrorCode stepper_create(Model *model, Stepper *stepper);
/* Builds the solver. After a restart it also computes the reactions. */
PetscErrorCode stepper_begin(Stepper *stepper);
/* Not collective. The next of the fixed steps. */
StepPlan plan_fixed_step(const Stepper *stepper);
PetscErrorCode stepper_step(Stepper *stepper, const StepPlan *plan);
/* After a step that is kept. */
PetscErrorCode stepper_warn_of_rounding(Stepper *stepper);
PetscErrorCode stepper_destroy(Stepper *stepper);

PetscErrorCode find_extremes(const GhostedVector *state, Interval *extremes);

/* For memory estimates, and not collective. The vectors are the states, the reactions, the rhs and the change. */
enum { STEPPER_VECTORS = BDF_STATES + 3 };
/* All that a stepper keeps on its device, without its linear solver. */
double stepper_estimate_bytes(const DiscretizationSize *size);
