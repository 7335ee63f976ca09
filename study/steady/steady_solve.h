/* One steady solve on a model. All of it is collective. */
#pragma once
#include "model/measure/probes.h"
#include "physics/physics.h"
#include "study/nonlinear/nonlinear_solve.h"
#include "study/solve_notes.h"
#include "study/steady/flows.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  const Physics *physics;
  Model *model;
  GhostedVector rhs;  /* on the free DoFs: the load, less what the fixed values contribute */
  GhostedVector work; /* first the load, later the solution. It stands here so that a failed case can free it */
  void *null_space;   /* the state of the physics' NullSpace */
  Loads loads;
  double removed_load[3]; /* by the NullSpace */
  LinearSolver solver;
  FrozenOperator frozen; /* only for a solid that needs one */
  NonlinearSolve nonlinear;
  double uniform_start;
  GhostedVector whole; /* a nonlinear solve's field, with the fixed values */
  bool keeps_setup;    /* what the model needs for its loads outlasts the solve */
  bool is_reusable;    /* so does the solver, and it suits other loads */
  SolveNotes notes;
  PetscErrorCode (*stop_requested)(const char **cause); /* asked after each iteration, unless it is NULL */
  double next_progress;                                 /* when to print the next line */

  SolveReport report;
  Balance balance;
  Solution solution; /* until the solve, its reactions hold the load */
} SteadySolve;

/* Refuses a problem that has no solution. */
PetscErrorCode steady_solve_create(const Physics *physics, Model *model, bool keeps_setup, SteadySolve *steady);
/* Readies a reusable solve for the new loads of its model. */
PetscErrorCode steady_solve_reload(SteadySolve *steady);
/* Starts from the owned entries of `guess`, a host vector, or from zero if that is NULL. Adds to the seconds. */
PetscErrorCode steady_solve_run(SteadySolve *steady, const GhostedVector *guess, double *solve_seconds);
/* Makes a new summary of the solution. */
PetscErrorCode steady_solve_summarize(const SteadySolve *steady, const Probes *probes, json_t **summary);
PetscErrorCode steady_solve_destroy(SteadySolve *steady);
