/* Newton's method on a model whose data depend on its solution, for a steady state or a time step. All of it is
 * collective. */
#pragma once
#include "solver/nonlinear/newton.h"
#include "study/nonlinear/frozen_operator.h"

typedef struct {
  SolverSettings linear;
  int max_iterations; /* Newton's */
  SolveMonitor *monitor;
  void *monitor_context;
} NonlinearSettings;

/* It starts as zeros. It points into itself, so it must stay where it is. */
typedef struct {
  Model *model;
  NonlinearSettings settings;
  LinearSolver *solver; /* the caller's; it is built here */
  FrozenOperator frozen;
  Newton newton;
  GhostedVector load, cell_load;
  bool has_cell_load;              /* that of the present run, in which it does not depend on the solution */
  GhostedVector reactions;         /* the latest residual, with its constrained rows */
  const GhostedVector *added_load; /* may be NULL */
  Label failure;
  GhostedVector scaling; /* of the preconditioner; it is empty unless the present run has needed one */

  /* Later solves depend on these, so a checkpoint keeps them. */
  MaterialMeans *means;
  double usual_iterations_per_decade; /* of the residual, in the first solve with this preconditioner; or 0 */
  int is_stale;                       /* the preconditioner has slowed down */
} NonlinearSolve;

PetscErrorCode nonlinear_solve_create(Model *model, NonlinearSettings settings, LinearSolver *solver,
                                      NonlinearSolve *solve);
PetscErrorCode nonlinear_solve_destroy(NonlinearSolve *solve);

/* These give the model's regions their states: the solution, and that from which a time step gains its heat. */
PetscErrorCode set_model_state(Model *model, GhostedVector *u);
PetscErrorCode set_earlier_model_state(Model *model, GhostedVector *u);
/* Linearizes the model's operator about u, and finds the reactions. */
PetscErrorCode nonlinear_evaluate(NonlinearSolve *solve, GhostedVector *u);

/* Builds the linear solver: for the state u, or from the means as they are if that is NULL. */
PetscErrorCode nonlinear_build_solver(NonlinearSolve *solve, const GhostedVector *u);
/* `u` has the fixed values. `guess` is a change of it, and is overwritten. It ends with an evaluation at the new u. */
PetscErrorCode nonlinear_solve_run(NonlinearSolve *solve, GhostedVector *guess, GhostedVector *u, SolveReport *report);

/* Not collective. */
json_t *nonlinear_solve_save(const NonlinearSolve *solve);
bool nonlinear_solve_restore(NonlinearSolve *solve, json_t *saved);
/* What it adds to a linear solve's memory on the device. */
double nonlinear_estimate_bytes(const DiscretizationSize *size, bool is_transient);
