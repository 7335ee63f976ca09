/* Solves A x = b with PETSc's KSP, judged by the true residual. PETSc's options apply. */
#pragma once
#include "solver/preconditioner.h"

typedef struct {
  double tolerance;
  int max_iterations;
  PreconditionerType preconditioner;
} SolverSettings;

typedef struct {
  bool converged;
  bool had_trouble; /* multigrid broke down, or the solve ended short of its own, further aims */
  int iterations;
  double residual;         /* |b - A x| / |b|, recomputed from x; not finite if the solve broke down */
  double residual_floor;   /* what rounding lets it reach */
  const char *stop_reason; /* for the user, if it did not converge */
} SolveReport;

/* Called by all ranks after each iteration. */
typedef PetscErrorCode SolveMonitor(int iteration, double residual, void *context);

typedef struct {
  Operator *op;
  SolverSettings settings; /* -ksp_rtol and -ksp_max_it override them */
  SolveMonitor *monitor;
  void *monitor_context;
  bool is_scalar, solves_for_changes;
  GhostedVector diagonal;
  Mat matrix;
  KSP ksp;
  Vec residual, correction;
} LinearSolver;

/* Collective. The operator's regions are placed. The solver must stay where it is. */
PetscErrorCode linear_solver_create(const Discretization *fine, Operator *op, SolverSettings settings,
                                    LinearSolver *solver);
/* Collective. Makes the Krylov method's vectors; called late, once what only set-up needs has been freed. */
PetscErrorCode linear_solver_finish_setup(LinearSolver *solver);
PetscErrorCode linear_solver_destroy(LinearSolver *solver);

/* Collective. Improves x from the value that it has. Both vectors are zero at the constrained DoFs. */
PetscErrorCode linear_solve(LinearSolver *solver, const GhostedVector *b, GhostedVector *x, SolveReport *report);
/* Collective. The share of b that rounding hides, for a solution like x. */
PetscErrorCode linear_solver_floor(const LinearSolver *solver, const GhostedVector *b, const GhostedVector *x,
                                   double *share);
