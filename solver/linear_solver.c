/* A Krylov method's own residual drifts from the true one. So KSP runs on the true residual, again if need be, until
 * that meets the tolerance or the floor that rounding sets. */
#include "solver/linear_solver.h"
#include "ghost/algebra.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include <float.h>

/* In units of eps |diag(A) x|. */
static const double FLOOR_MULTIPLE = 4;

/* One run of KSP. Residuals are relative to |b|. */
typedef struct {
  LinearSolver *solver;
  const GhostedVector *x;
  Vec scratch;
  double b_norm;
  SolveReport *report; /* as it stood when the run began, but for the floor */
  double first_norm;   /* in the norm that KSP uses */
  double floor_seen_at;
} Run;

static GhostedVector *inside(const LinearSolver *solver, Vec vec) {
  return petsc_vector_inside(vec, solver->diagonal.layout);
}

/* Of run->x plus what the scratch vector holds. */
static PetscErrorCode update_floor(Run *run) {
  PetscFunctionBeginUser;
  GhostedVector *sum = inside(run->solver, run->scratch);
  double norm;
  PetscCall(vector_combine((Combination){.a = 1, .x = run->x, .b = 1, .y = sum}, sum));
  PetscCall(vector_multiply(&run->solver->diagonal, sum, sum));
  PetscCall(petsc_vector_changed(run->scratch));
  PetscCall(vector_norm(sum, &norm));
  run->report->residual_floor = FLOOR_MULTIPLE * DBL_EPSILON * norm / run->b_norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                                       void *context) {
  PetscFunctionBeginUser;
  Run *run = context;
  const LinearSolver *solver = run->solver;
  if (iteration == 0) run->first_norm = norm;
  *reason = isfinite(norm) ? KSP_CONVERGED_ITERATING : KSP_DIVERGED_NANORINF;
  if (*reason || iteration == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const double residual = run->report->residual * norm / run->first_norm;
  if (solver->monitor)
    PetscCall(solver->monitor(run->report->iterations + (int)iteration, residual, solver->monitor_context));
  /* The floor costs half an iteration and changes slowly. */
  if (residual < 0.01 * run->floor_seen_at && residual > solver->settings.tolerance) {
    run->floor_seen_at = residual;
    PetscCall(KSPBuildSolution(ksp, run->scratch, NULL));
    PetscCall(update_floor(run));
  }
  if (residual <= solver->settings.tolerance)
    *reason = KSP_CONVERGED_RTOL;
  else if (residual <= run->report->residual_floor / FLOOR_MULTIPLE)
    *reason = KSP_CONVERGED_ATOL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG and GMRES can watch the residual itself; the others keep their own norm. */
static PetscErrorCode choose_norm(KSP ksp) {
  PetscFunctionBeginUser;
  PetscBool can_watch, norm_given, side_given;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &can_watch, KSPCG, KSPFCG, KSPPIPECG, KSPGMRES, KSPFGMRES,
                                      KSPBCGS, ""));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_norm_type", &norm_given));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_pc_side", &side_given));
  if (!side_given) PetscCall(KSPSetPCSide(ksp, PC_SIDE_DEFAULT));
  if (!norm_given)
    PetscCall(KSPSetNormType(ksp, can_watch && !side_given ? KSP_NORM_UNPRECONDITIONED : KSP_NORM_DEFAULT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solver_create(Operator *op, SolverSettings settings, LinearSolver *solver) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = operator_layout(op);
  *solver = (LinearSolver){.op = op, .settings = settings};
  PetscCall(vector_create(layout, &solver->diagonal));
  PetscCall(operator_diagonal(op, &solver->diagonal));
  PetscCall(shell_matrix_create(op, &solver->diagonal, &solver->matrix));

  PC pc;
  PetscInt max_iterations;
  PetscCall(KSPCreate(layout->comm, &solver->ksp));
  PetscCall(KSPSetOperators(solver->ksp, solver->matrix, solver->matrix));
  PetscCall(KSPSetType(solver->ksp, KSPCG));
  PetscCall(KSPSetTolerances(solver->ksp, settings.tolerance, PETSC_DEFAULT, PETSC_DEFAULT, settings.max_iterations));
  PetscCall(KSPGetPC(solver->ksp, &pc));
  PetscCall(preconditioner_install(pc, settings.preconditioner, solver->matrix, op, &solver->diagonal));
  PetscCall(KSPSetFromOptions(solver->ksp));
  PetscCall(choose_norm(solver->ksp));
  PetscCall(KSPGetTolerances(solver->ksp, &solver->settings.tolerance, NULL, NULL, &max_iterations));
  solver->settings.max_iterations = (int)PetscMin(max_iterations, INT_MAX);
  PetscCall(MatCreateVecs(solver->matrix, &solver->correction, &solver->residual));
  PetscCall(KSPSetUp(solver->ksp));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solver_destroy(LinearSolver *solver) {
  PetscFunctionBeginUser;
  PetscCall(KSPDestroy(&solver->ksp));
  PetscCall(MatDestroy(&solver->matrix));
  PetscCall(VecDestroy(&solver->residual));
  PetscCall(VecDestroy(&solver->correction));
  PetscCall(vector_destroy(&solver->diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge(Run *run, const GhostedVector *b, GhostedVector *x) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  SolveReport *report = run->report;
  GhostedVector *residual = inside(solver, solver->residual);
  PetscCall(operator_apply(solver->op, x, residual));
  PetscCall(vector_combine((Combination){.a = 1, .x = b, .b = -1, .y = residual}, residual));
  PetscCall(petsc_vector_changed(solver->residual));
  PetscCall(vector_norm(residual, &report->residual));
  report->residual /= run->b_norm;
  PetscCall(VecZeroEntries(run->scratch));
  PetscCall(update_floor(run));
  run->floor_seen_at = report->residual;
  /* A floor of 1 or more only shows that x has run away, as on a singular problem. */
  report->converged = report->residual <= solver->settings.tolerance ||
                      (report->residual <= report->residual_floor && report->residual_floor < 1);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode improve(Run *run, GhostedVector *x) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  PetscInt iterations;
  PetscCall(KSPSetTolerances(solver->ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT,
                             solver->settings.max_iterations - run->report->iterations));
  PetscCall(KSPSolve(solver->ksp, solver->residual, solver->correction));
  PetscCall(KSPGetIterationNumber(solver->ksp, &iterations));
  PetscCall(KSPGetConvergedReasonString(solver->ksp, &run->report->stop_reason));
  run->report->iterations += (int)iterations;
  PetscCall(vector_combine((Combination){.a = 1, .x = x, .b = 1, .y = inside(solver, solver->correction)}, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solve(LinearSolver *solver, const GhostedVector *b, GhostedVector *x, SolveReport *report) {
  PetscFunctionBeginUser;
  *report = (SolveReport){.converged = true, .stop_reason = "no iterations are allowed"};
  Run run = {.solver = solver, .x = x, .report = report};
  PetscCall(vector_norm(b, &run.b_norm));
  if (run.b_norm == 0) PetscFunctionReturn(vector_zero(x));
  PetscCall(VecDuplicate(solver->residual, &run.scratch));
  PetscCall(KSPSetConvergenceTest(solver->ksp, test_convergence, &run, NULL));
  PetscCall(judge(&run, b, x));
  for (double before = INFINITY; !report->converged && report->residual < before;) {
    if (report->iterations >= solver->settings.max_iterations) break;
    before = report->residual;
    PetscCall(improve(&run, x));
    PetscCall(judge(&run, b, x));
    KSPConvergedReason reason;
    PetscCall(KSPGetConvergedReason(solver->ksp, &reason));
    if (reason < 0) break;
  }
  PetscCall(KSPSetConvergenceTest(solver->ksp, KSPConvergedSkip, NULL, NULL));
  PetscCall(VecDestroy(&run.scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}
