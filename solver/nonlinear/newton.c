/* SNES runs the iteration. The linear solves are Tessera's own, since they test the true residual; SNES sees them as a
 * preconditioner that is applied once. The line search and the test of convergence are Tessera's too. */
#include "solver/nonlinear/newton.h"
#include "ghost/algebra.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include <float.h>

#if PETSC_VERSION_LT(3, 25, 0)
#define SNES_DIVERGED_FUNCTION_NANORINF SNES_DIVERGED_FNORM_NAN
#endif
#if PETSC_VERSION_LT(3, 21, 0)
#define SNESLineSearchShellSetApply SNESLineSearchShellSetUserFunc
#endif

/* No linear solve is looser than this. An evaluation costs as much as several iterations. */
static const double LOOSEST_FORCING = 1e-3;
/* As in a linear solve, the residual over the diagonal must fall too, but need not fall as far. */
static const double SCALED_SLACK = 10, FLOOR_MULTIPLE = 8;
/* It has stalled after so many steps in a row that were cut to less than this share. */
static const double SHORT_STEP = 1e-3;
enum { MOST_SHORT_STEPS = 4, MOST_TRIALS = 24, MOST_TRIALS_OF_FULL_STEPS = 3, MOST_RETREATS = 6 };

static GhostedVector *inside(const Newton *newton, Vec vec) { return petsc_vector_inside(vec, newton->scratch.layout); }

static PetscErrorCode evaluate(SNES snes, Vec u, Vec residual, void *context) {
  PetscFunctionBeginUser;
  (void)snes;
  Newton *newton = context;
  PetscCall(
      newton->system.evaluate(newton->system.context, inside(newton, u), inside(newton, residual), &newton->terms));
  PetscCall(petsc_vector_changed(residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each evaluation has made the derivative already. */
static PetscErrorCode keep_jacobian(SNES snes, Vec u, Mat jacobian, Mat for_preconditioner, void *context) {
  (void)snes, (void)u, (void)jacobian, (void)for_preconditioner, (void)context;
  return PETSC_SUCCESS;
}

/* Eisenstat and Walker's second choice of the tolerance keeps the convergence quadratic. */
static PetscErrorCode solve_for_step(PC pc, Vec residual, Vec step) {
  PetscFunctionBeginUser;
  Newton *newton;
  SolveReport linear;
  PetscCall(PCShellGetContext(pc, &newton));
  const double drop = newton->norm / newton->last_norm;
  const double forcing = fmin(LOOSEST_FORCING, fmax(0.1 * drop * drop, 0.03 * newton->goal / newton->norm));
  PetscCall(vector_zero(inside(newton, step)));
  PetscCall(newton->system.solve(newton->system.context, inside(newton, newton->solution), inside(newton, residual),
                                 forcing, inside(newton, step), &linear));
  PetscCall(petsc_vector_changed(step));
  newton->report.iterations += linear.iterations;
  newton->report.preconditioner = linear.preconditioner;
  newton->report.stop_reason = linear.stop_reason;
  if (!linear.converged) newton->outcome = NEWTON_LINEAR_SOLVE_FAILED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A share of the step, with the residual's norm there and its product with the step. */
typedef struct {
  double share, norm, overlap;
} Trial;

static PetscErrorCode make_trial(Newton *newton, Vec u, Vec step, Vec moved, Vec residual, Trial *trial) {
  PetscFunctionBeginUser;
  PetscCall(VecWAXPY(moved, -trial->share, step, u));
  PetscCall(SNESComputeFunction(newton->snes, moved, residual));
  PetscCall(VecNorm(residual, NORM_2, &trial->norm));
  PetscCall(VecDot(residual, step, &trial->overlap));
  if (isfinite(trial->norm)) PetscFunctionReturn(PETSC_SUCCESS);
  if (!newton->outside.values) PetscCall(vector_create(newton->scratch.layout, &newton->outside));
  if (!newton->was_cut_short) PetscCall(vector_copy(inside(newton, moved), &newton->outside));
  newton->was_cut_short = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With kinks, the norm may grow on the way to the solution. The overlap is the slope of an energy, which has no such
 * hills. The search then closes in on its zero, between a trial that is `near` and one that is `far`. */
static bool is_acceptable(const Newton *newton, Trial start, Trial trial) {
  if (!isfinite(trial.norm)) return false;
  if (newton->step_is_rounding || newton->system.search == FULL_STEPS) return true;
  if (newton->system.search != SEARCH_BY_ENERGY || !(start.overlap > 0))
    return trial.norm <= (1 - 1e-4 * trial.share) * start.norm;
  return trial.norm <= 0.5 * start.norm || fabs(trial.overlap) <= 0.2 * start.overlap ||
         (trial.overlap > 0 && (trial.share == 1 || newton->was_cut_short));
}

static double next_share(const Newton *newton, Trial trial, Trial *near, Trial *far) {
  if (newton->system.search != SEARCH_BY_ENERGY || !isfinite(trial.norm) || !(near->overlap > 0))
    return (near->share + trial.share) / 2;
  *(trial.overlap > 0 ? near : far) = trial;
  const double root = near->overlap / (near->overlap - far->overlap);
  return near->share + fmin(fmax(root, 0.1), 0.9) * (far->share - near->share);
}

static PetscErrorCode search_line(SNESLineSearch search, void *context) {
  PetscFunctionBeginUser;
  Newton *newton = context;
  Vec u, residual, step, moved;
  double size, length;
  PetscCall(SNESLineSearchGetVecs(search, &u, &residual, &step, &moved, NULL));
  PetscCall(VecNorm(u, NORM_INFINITY, &size));
  PetscCall(VecNorm(step, NORM_INFINITY, &length));
  Trial start = {0, newton->norm, 0}, trial = {.share = 1};
  PetscCall(VecDot(residual, step, &start.overlap));
  Trial near = start, far = start;
  bool is_accepted = false;
  newton->step_is_rounding = length <= 1000 * DBL_EPSILON * size;
  newton->was_cut_short = false;
  const int trials = newton->system.search == FULL_STEPS ? MOST_TRIALS_OF_FULL_STEPS : MOST_TRIALS;
  for (int k = 0; k < trials && !is_accepted && newton->outcome == NEWTON_CONVERGED; k++) {
    if (k > 0) trial.share = next_share(newton, trial, &near, &far);
    PetscCall(make_trial(newton, u, step, moved, residual, &trial));
    is_accepted = is_acceptable(newton, start, trial);
  }
  newton->short_steps = trial.share < SHORT_STEP ? newton->short_steps + 1 : 0;
  if (newton->outcome == NEWTON_CONVERGED && (!is_accepted || newton->short_steps == MOST_SHORT_STEPS))
    newton->outcome = NEWTON_STALLED;
  PetscCall(is_accepted ? VecCopy(moved, u) : SNESComputeFunction(newton->snes, u, residual));
  PetscCall(SNESLineSearchSetLambda(search, is_accepted ? trial.share : 0));
  PetscCall(SNESLineSearchComputeNorms(search));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode scaled_norm(const Newton *newton, const GhostedVector *residual, double *norm) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce(REDUCE_SQUARED_QUOTIENTS, residual, newton->system.diagonal, norm));
  *norm = sqrt(*norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* F(u) without the guess is about the first residual, less the derivative times the guess. */
static PetscErrorCode measure_start(Newton *newton) {
  PetscFunctionBeginUser;
  GhostedVector *scratch = &newton->scratch;
  PetscCall(operator_apply(newton->system.op, (GhostedVector *)newton->guess, scratch));
  PetscCall(
      vector_combine((Combination){.a = 1, .x = inside(newton, newton->residual), .b = -1, .y = scratch}, scratch));
  PetscCall(vector_norm(scratch, &newton->first_norm));
  PetscCall(scaled_norm(newton, scratch, &newton->first_scaled_norm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode test_convergence(SNES snes, PetscInt iteration, PetscReal size, PetscReal length, PetscReal norm,
                                       SNESConvergedReason *reason, void *context) {
  PetscFunctionBeginUser;
  (void)length;
  Newton *newton = context;
  SolveReport *report = &newton->report;
  PetscInt max_iterations;
  double tolerance, scaled, weighted;
  PetscCall(SNESGetTolerances(snes, NULL, &tolerance, NULL, &max_iterations, NULL));
  const ResidualScale *scale = newton->system.scale;
  if (scale) newton->first_norm = scale->norm, newton->first_scaled_norm = scale->scaled_norm;
  if (!scale && iteration == 0) PetscCall(measure_start(newton));
  PetscCall(scaled_norm(newton, inside(newton, newton->residual), &scaled));
  PetscCall(
      vector_reduce(REDUCE_SQUARED_PRODUCTS, inside(newton, newton->solution), newton->system.diagonal, &weighted));
  const double floor = FLOOR_MULTIPLE * DBL_EPSILON * (sqrt(weighted) + newton->terms);
  const bool scaled_is_met =
      scaled <= fmax(SCALED_SLACK * tolerance * newton->first_scaled_norm, FLOOR_MULTIPLE * DBL_EPSILON * size);
  const bool has_stopped_falling = iteration > 0 && norm > newton->norm / 2;
  newton->last_norm = iteration > 0 ? newton->norm : norm;
  newton->norm = norm;
  newton->goal = fmax(tolerance * newton->first_norm, floor);
  report->newton_iterations = (int)iteration;
  report->residual = norm > 0 ? norm / fmax(newton->first_norm, DBL_MIN) : 0;
  report->residual_floor = newton->first_norm > 0 ? floor / newton->first_norm : 0;
  report->converged = (norm <= newton->goal && (scaled_is_met || (norm <= floor && has_stopped_falling))) ||
                      (newton->step_is_rounding && newton->outcome == NEWTON_CONVERGED);
  if (report->converged) newton->outcome = NEWTON_CONVERGED;
  if (!report->converged && newton->outcome == NEWTON_CONVERGED && iteration >= max_iterations)
    newton->outcome = NEWTON_TOO_MANY_ITERATIONS;
  *reason = report->converged                     ? SNES_CONVERGED_FNORM_RELATIVE
            : newton->outcome == NEWTON_CONVERGED ? SNES_CONVERGED_ITERATING
                                                  : SNES_DIVERGED_LINE_SEARCH;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode install_own_steps(Newton *newton) {
  PetscFunctionBeginUser;
  KSP ksp;
  PC pc;
  SNESLineSearch search;
  PetscCall(SNESGetKSP(newton->snes, &ksp));
  PetscCall(KSPSetOptionsPrefix(ksp, "newton_")); /* the user's -ksp options are for the solver inside */
  PetscCall(KSPSetType(ksp, KSPPREONLY));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCSHELL));
  PetscCall(PCShellSetContext(pc, newton));
  PetscCall(PCShellSetApply(pc, solve_for_step));
  PetscCall(SNESGetLineSearch(newton->snes, &search));
  PetscCall(SNESLineSearchSetType(search, SNESLINESEARCHSHELL));
  PetscCall(SNESLineSearchShellSetApply(search, search_line, newton));
  PetscCall(SNESSetConvergenceTest(newton->snes, test_convergence, newton, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode newton_create(NonlinearSystem system, double tolerance, int max_iterations, Newton *newton) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = operator_layout(system.op);
  PetscBool is_newton;
  *newton = (Newton){.system = system};
  PetscCall(vector_create(layout, &newton->scratch));
  PetscCall(shell_matrix_create(system.op, NULL, &newton->jacobian));
  PetscCall(shell_matrix_drop_symmetry(newton->jacobian));
  PetscCall(MatCreateVecs(newton->jacobian, &newton->solution, &newton->residual));
  PetscCall(SNESCreate(layout->comm, &newton->snes));
  PetscCall(SNESSetType(newton->snes, SNESNEWTONLS));
  PetscCall(SNESSetFunction(newton->snes, newton->residual, evaluate, newton));
  PetscCall(SNESSetJacobian(newton->snes, newton->jacobian, newton->jacobian, keep_jacobian, NULL));
  PetscCall(SNESSetTolerances(newton->snes, 0, tolerance, 0, max_iterations, INT_MAX));
  PetscCall(install_own_steps(newton));
  PetscCall(SNESSetFromOptions(newton->snes));
  PetscCall(PetscObjectTypeCompare((PetscObject)newton->snes, SNESNEWTONLS, &is_newton));
  PetscCheck(is_newton, layout->comm, PETSC_ERR_USER_INPUT, "-snes_type can only be " SNESNEWTONLS);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode newton_destroy(Newton *newton) {
  PetscFunctionBeginUser;
  PetscCall(SNESDestroy(&newton->snes));
  PetscCall(MatDestroy(&newton->jacobian));
  PetscCall(VecDestroy(&newton->solution));
  PetscCall(VecDestroy(&newton->residual));
  PetscCall(vector_destroy(&newton->scratch));
  PetscCall(vector_destroy(&newton->outside));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode newton_solve(Newton *newton, GhostedVector *guess, GhostedVector *u) {
  PetscFunctionBeginUser;
  GhostedVector *solution = inside(newton, newton->solution);
  SNESConvergedReason reason = SNES_DIVERGED_FUNCTION_NANORINF;
  newton->guess = guess;
  for (int k = 0; k <= (guess ? MOST_RETREATS : 0) && reason == SNES_DIVERGED_FUNCTION_NANORINF; k++) {
    newton->report =
        (SolveReport){.is_nonlinear = true, .residual = NAN, .preconditioner = newton->report.preconditioner};
    newton->outcome = NEWTON_CONVERGED;
    newton->short_steps = 0;
    newton->was_cut_short = newton->step_is_rounding = false;
    if (k > 0) PetscCall(vector_combine((Combination){.a = k < MOST_RETREATS ? 0.5 : 0, .x = guess}, guess));
    PetscCall(vector_combine((Combination){.a = 1, .x = u, .b = 1, .y = guess}, solution));
    PetscCall(petsc_vector_changed(newton->solution));
    PetscCall(SNESSolve(newton->snes, NULL, newton->solution));
    PetscCall(SNESGetConvergedReason(newton->snes, &reason));
  }
  if (!newton->report.converged && newton->outcome == NEWTON_CONVERGED) newton->outcome = NEWTON_STALLED;
  PetscCall(vector_copy(solution, u));
  PetscFunctionReturn(PETSC_SUCCESS);
}
