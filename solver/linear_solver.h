/* Solves A x = b with PETSc's KSP, and tests convergence on the true residual. PETSc's options apply. */
#pragma once
#include "solver/preconditioner.h"

typedef struct {
  double tolerance;
  int max_iterations;
  PreconditionerType preconditioner;
} SolverSettings;

typedef struct {
  bool converged;
  bool had_trouble; /* multigrid broke down, or a goal beyond the tolerance was missed */
  int iterations;
  double residual;                   /* |b - A x| / |b|, recomputed from x; not finite if the solve broke down */
  double residual_floor;             /* the lowest residual that rounding errors allow */
  const char *stop_reason;           /* for the user, if it did not converge */
  bool explains_itself;              /* that reason is the whole message */
  PreconditionerType preconditioner; /* the one that it ended with */
  bool is_nonlinear; /* it is the report of Newton's method, and `iterations` is the sum over its linear solves */
  int newton_iterations;
  bool is_indefinite; /* CG has met a direction of negative energy */
} SolveReport;

typedef struct {
  int iteration;
  double residual;
  PreconditionerType preconditioner;
  int iterations_to_come; /* a forecast if the solve is found to be stalling at this iteration, and otherwise 0 */
  bool turns_direct;      /* the direct solver takes over after this iteration */
} SolveProgress;

/* Called by all ranks after each iteration. */
typedef PetscErrorCode SolveMonitor(const SolveProgress *progress, void *context);

typedef struct {
  Discretization fine;
  Operator *op;
  SolverSettings settings; /* -ksp_rtol and -ksp_max_it override them */
  SolveMonitor *monitor;
  void *monitor_context;
  bool is_scalar, solves_for_changes;
  bool may_be_indefinite; /* negative energy then ends a solve, and is no fault of the preconditioner */
  GhostedVector diagonal;
  Mat matrix;
  KSP ksp;
  Vec residual, correction;
  double effort; /* of an iteration of multigrid on these cells, over that on well-shaped ones; only for `auto` */
  DirectCost direct_cost; /* as far as it is known */
} LinearSolver;

/* For memory estimates: the FP64 vectors that a solver holds besides its preconditioner's. During set-up they are the
 * diagonal and a copy of it. During a solve they are the diagonal, the residual, the correction and CG's three. */
enum { LINEAR_SOLVER_SETUP_VECTORS = 2, LINEAR_SOLVER_VECTORS = 6 };

/* Collective. The operator's regions must be uploaded. The solver borrows what `fine` points to on the host. PETSc
 * keeps pointers into the solver, so it must not be moved. */
PetscErrorCode linear_solver_create(const Discretization *fine, Operator *op, SolverSettings settings,
                                    LinearSolver *solver);
/* The same, but the preconditioner and the diagonal are those of a similar, symmetric operator, which `fine` describes.
 * The method is CG if and only if `op` is symmetric too. */
PetscErrorCode linear_solver_create_with_similar(const Discretization *fine, Operator *similar, Operator *op,
                                                 KSPType method, SolverSettings settings, LinearSolver *solver);
/* Collective. Allocates the Krylov method's vectors. Call it after set-up's own arrays are freed, to keep the peak of
 * memory low. */
PetscErrorCode linear_solver_finish_setup(LinearSolver *solver);
PetscErrorCode linear_solver_destroy(LinearSolver *solver);

/* Collective. Changes the Krylov method for the solves that follow. */
PetscErrorCode linear_solver_set_method(LinearSolver *solver, KSPType method);
/* Collective. Improves x from the value that it has. Both vectors are zero at the constrained DoFs. */
PetscErrorCode linear_solve(LinearSolver *solver, const GhostedVector *b, GhostedVector *x, SolveReport *report);
/* Collective. The lowest residual, relative to |b|, that rounding errors allow for a solution of the size of x. */
PetscErrorCode linear_solver_floor(const LinearSolver *solver, const GhostedVector *b, const GhostedVector *x,
                                   double *share);
/* Collective. Applies the preconditioner alone. */
PetscErrorCode linear_solver_precondition(LinearSolver *solver, const GhostedVector *b, GhostedVector *x);
