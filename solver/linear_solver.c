/* A Krylov method's own residual drifts from the true one. So KSP runs on the true residual, again if need be, until
 * that meets the tolerance or the floor that rounding sets.
 *
 * |b| can dwarf all that flows: where temperatures are in kelvin, or a few rows are very stiff. The tolerance alone
 * would then pass a wrong answer, so the solve aims further: at the residual of the best uniform field in place of |b|,
 * and at the same drop with each row divided by its diagonal. */
#include "solver/linear_solver.h"
#include "ghost/algebra.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include <float.h>

/* In units of eps |diag(A) x|. */
static const double FLOOR_MULTIPLE = 4;

/* A uniform field is the start if it leaves less than this share of b. */
static const double LEVEL_SHARE = 0.1;
/* How far the scaled residual may lag behind the plain one, as it does a little on any mesh. */
static const double SCALED_SLACK = 10;

/* Methods other than CG take the preconditioner to be exactly linear, and can stall at the rounding of an FP32 cycle.
 */
static const double FP32_DROP = 1e-4;

/* One run of KSP. Plain residuals are relative to |b|; scaled ones are |diag(A)^-1 r|. */
typedef struct {
  LinearSolver *solver;
  Vec scratch;       /* for the methods that do not keep their solution up to date */
  double weighted_x; /* |diag(A) x| */
  double b_norm;
  double goal, scaled_goal;
  SolveReport *report; /* as it stood when the run began, but for the floor */
  double scaled_residual;
  double scaled_drop;  /* what the run must gain if only the scaled residual falls short; otherwise 0 */
  double deepest_drop; /* after which the run ends in any case; may be 0 */
  double first_norm;   /* in the norm that KSP uses */
  double floor_seen_at;
  PC multigrid_set_aside;
} Run;

static GhostedVector *inside(const LinearSolver *solver, Vec vec) {
  return petsc_vector_inside(vec, solver->diagonal.layout);
}

static PetscErrorCode norm_with_diagonal(const LinearSolver *solver, Reduction squares, const GhostedVector *x,
                                         double *norm) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce(squares, x, &solver->diagonal, norm));
  *norm = sqrt(*norm);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void set_floor(Run *run, double weighted_x) {
  run->report->residual_floor = FLOOR_MULTIPLE * DBL_EPSILON * weighted_x / run->b_norm;
}

/* Of x plus the correction so far. One of the two is mostly far the larger, and `judge` finds the true floor. */
static PetscErrorCode guess_floor(KSP ksp, Run *run) {
  PetscFunctionBeginUser;
  PetscBool is_cg;
  double weighted;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPCG, &is_cg));
  if (!is_cg && !run->scratch) PetscCall(VecDuplicate(run->solver->residual, &run->scratch));
  if (!is_cg) PetscCall(KSPBuildSolution(ksp, run->scratch, NULL));
  const GhostedVector *correction = inside(run->solver, is_cg ? run->solver->correction : run->scratch);
  PetscCall(norm_with_diagonal(run->solver, REDUCE_SQUARED_PRODUCTS, correction, &weighted));
  set_floor(run, hypot(run->weighted_x, weighted));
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
  if (norm <= run->deepest_drop * run->first_norm) *reason = KSP_CONVERGED_RTOL;
  if (run->scaled_drop > 0) {
    if (norm <= run->scaled_drop * run->first_norm) *reason = KSP_CONVERGED_RTOL;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* The floor costs a reduction and changes slowly. */
  if (residual < 0.01 * run->floor_seen_at && residual > run->goal) {
    run->floor_seen_at = residual;
    PetscCall(guess_floor(ksp, run));
  }
  if (residual <= run->goal)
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

PetscErrorCode linear_solver_create(const Discretization *fine, Operator *op, SolverSettings settings,
                                    LinearSolver *solver) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = operator_layout(op);
  *solver = (LinearSolver){.op = op, .settings = settings, .is_scalar = !fine->regions[CELLS].elements.is_vector};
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
  PetscCall(preconditioner_install(pc, settings.preconditioner, solver->matrix, fine, op, &solver->diagonal));
  PetscCall(KSPSetFromOptions(solver->ksp));
  PetscCall(choose_norm(solver->ksp));
  PetscCall(KSPGetTolerances(solver->ksp, &solver->settings.tolerance, NULL, NULL, &max_iterations));
  solver->settings.max_iterations = (int)PetscMin(max_iterations, INT_MAX);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solver_finish_setup(LinearSolver *solver) {
  PetscFunctionBeginUser;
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

/* Finds the uniform field of least residual. If that helps, a zero x starts from it, and *share is what it leaves of b.
 */
static PetscErrorCode try_uniform_field(Run *run, const GhostedVector *b, GhostedVector *x, double *share) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  GhostedVector *ones = inside(solver, solver->correction), *rest = inside(solver, solver->residual);
  double response, overlap, diagonal, x_norm, rest_norm;
  PetscCall(vector_combine((Combination){.shift = 1}, ones));
  PetscCall(set_constrained_values(solver->op, 0, ones));
  PetscCall(petsc_vector_changed(solver->correction));
  PetscCall(operator_apply(solver->op, ones, rest));
  PetscCall(vector_norm(rest, &response));
  PetscCall(vector_reduce(REDUCE_DOT, rest, b, &overlap));
  PetscCall(vector_norm(&solver->diagonal, &diagonal));
  /* An insulated body responds to a uniform field with rounding errors alone. */
  const double level = response > 100 * DBL_EPSILON * diagonal ? overlap / response / response : 0;
  PetscCall(vector_combine((Combination){.a = 1, .x = b, .b = -level, .y = rest}, rest));
  PetscCall(vector_norm(rest, &rest_norm));
  PetscCall(vector_norm(x, &x_norm));
  if (rest_norm >= LEVEL_SHARE * run->b_norm) PetscFunctionReturn(PETSC_SUCCESS);
  *share = rest_norm / run->b_norm;
  if (x_norm == 0) PetscCall(vector_combine((Combination){.a = level, .x = ones}, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A change has no level to lose its digits to, and a vector none that suits all components. */
static PetscErrorCode set_goals(Run *run, const GhostedVector *b, GhostedVector *x) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  double share = 1, scaled;
  if (solver->is_scalar && !solver->solves_for_changes) PetscCall(try_uniform_field(run, b, x, &share));
  PetscCall(
      norm_with_diagonal(solver, REDUCE_SQUARED_QUOTIENTS, share < 1 ? inside(solver, solver->residual) : b, &scaled));
  run->goal = solver->settings.tolerance * share;
  run->scaled_goal = SCALED_SLACK * solver->settings.tolerance * scaled;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge(Run *run, const GhostedVector *b, GhostedVector *x, bool *finished) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  SolveReport *report = run->report;
  GhostedVector *residual = inside(solver, solver->residual);
  double x_norm;
  PetscCall(operator_apply(solver->op, x, residual));
  PetscCall(vector_combine((Combination){.a = 1, .x = b, .b = -1, .y = residual}, residual));
  PetscCall(petsc_vector_changed(solver->residual));
  PetscCall(vector_norm(residual, &report->residual));
  report->residual /= run->b_norm;
  PetscCall(norm_with_diagonal(solver, REDUCE_SQUARED_QUOTIENTS, residual, &run->scaled_residual));
  PetscCall(vector_norm(x, &x_norm));
  PetscCall(norm_with_diagonal(solver, REDUCE_SQUARED_PRODUCTS, x, &run->weighted_x));
  set_floor(run, run->weighted_x);
  run->floor_seen_at = report->residual;
  /* A floor of 1 or more only shows that x has run away, as on a singular problem. */
  const bool at_floor = report->residual <= report->residual_floor && report->residual_floor < 1;
  const bool plain_is_met = at_floor || report->residual <= run->goal;
  const double scaled_goal = fmax(run->scaled_goal, FLOOR_MULTIPLE * DBL_EPSILON * x_norm);
  run->scaled_drop = plain_is_met && run->scaled_residual > scaled_goal ? scaled_goal / run->scaled_residual / 4 : 0;
  report->converged = at_floor || report->residual <= solver->settings.tolerance;
  *finished = plain_is_met && run->scaled_drop == 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool uses_multigrid(const Run *run) {
  return run->solver->settings.preconditioner == PRECONDITIONER_MULTIGRID && !run->multigrid_set_aside;
}

/* For this solve alone, so that no later one depends on it. */
static PetscErrorCode replace_multigrid(Run *run) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  PC jacobi;
  PetscCall(KSPGetPC(solver->ksp, &run->multigrid_set_aside));
  PetscCall(PetscObjectReference((PetscObject)run->multigrid_set_aside));
  PetscCall(PCCreate(solver->diagonal.layout->comm, &jacobi));
  PetscCall(PCSetOperators(jacobi, solver->matrix, solver->matrix));
  PetscCall(preconditioner_install(jacobi, PRECONDITIONER_JACOBI, solver->matrix, NULL, solver->op, &solver->diagonal));
  PetscCall(KSPSetPC(solver->ksp, jacobi));
  PetscCall(PCDestroy(&jacobi));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode improve(Run *run, GhostedVector *x, KSPConvergedReason *reason) {
  PetscFunctionBeginUser;
  LinearSolver *solver = run->solver;
  PetscInt iterations;
  PetscBool is_cg;
  KSPNormType norm;
  PetscCall(KSPSetTolerances(solver->ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT,
                             solver->settings.max_iterations - run->report->iterations));
  PetscCall(PetscObjectTypeCompare((PetscObject)solver->ksp, KSPCG, &is_cg));
  PetscCall(KSPGetNormType(solver->ksp, &norm));
  run->deepest_drop = !is_cg && uses_multigrid(run) ? FP32_DROP : 0;
  if (is_cg && run->scaled_drop > 0) PetscCall(KSPSetNormType(solver->ksp, KSP_NORM_PRECONDITIONED));
  PetscCall(KSPSolve(solver->ksp, solver->residual, solver->correction));
  PetscCall(KSPSetNormType(solver->ksp, norm));
  PetscCall(KSPGetIterationNumber(solver->ksp, &iterations));
  PetscCall(KSPGetConvergedReason(solver->ksp, reason));
  run->report->iterations += (int)iterations;
  /* FP32 can break down on a nearly singular problem that FP64 still solves. */
  if (*reason < 0 && *reason != KSP_DIVERGED_ITS && uses_multigrid(run)) {
    PetscCall(replace_multigrid(run));
    run->report->had_trouble = true;
    PetscFunctionReturn(run->report->iterations < solver->settings.max_iterations ? improve(run, x, reason)
                                                                                  : PETSC_SUCCESS);
  }
  PetscCall(vector_combine((Combination){.a = 1, .x = x, .b = 1, .y = inside(solver, solver->correction)}, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *why_it_stopped(KSPConvergedReason reason) {
  if (reason == KSP_DIVERGED_ITS) return "the limit is solver.max_iterations";
  if (reason == KSP_DIVERGED_INDEFINITE_MAT || reason == KSP_DIVERGED_INDEFINITE_PC)
    return "the problem is not positive definite, as with a negative reaction; try -ksp_type minres or gmres";
  return reason < 0 ? KSPConvergedReasons[reason] : "the residual stopped falling; the problem may be nearly singular";
}

PetscErrorCode linear_solve(LinearSolver *solver, const GhostedVector *b, GhostedVector *x, SolveReport *report) {
  PetscFunctionBeginUser;
  *report = (SolveReport){.converged = true};
  Run run = {.solver = solver, .report = report};
  PetscCall(vector_norm(b, &run.b_norm));
  if (run.b_norm == 0) PetscFunctionReturn(vector_zero(x));
  PetscCall(KSPSetConvergenceTest(solver->ksp, test_convergence, &run, NULL));
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  bool finished, advanced = true;
  PetscCall(set_goals(&run, b, x));
  PetscCall(judge(&run, b, x, &finished));
  while (!finished && advanced && reason >= 0 && report->iterations < solver->settings.max_iterations) {
    const double *watched = run.scaled_drop > 0 ? &run.scaled_residual : &report->residual, before = *watched;
    PetscCall(improve(&run, x, &reason));
    PetscCall(judge(&run, b, x, &finished));
    advanced = *watched < (report->converged ? before / 2 : before);
  }
  report->had_trouble |= !finished;
  report->stop_reason =
      why_it_stopped(report->iterations < solver->settings.max_iterations ? reason : KSP_DIVERGED_ITS);
  PetscCall(KSPSetConvergenceTest(solver->ksp, KSPConvergedSkip, NULL, NULL));
  if (run.multigrid_set_aside) PetscCall(KSPSetPC(solver->ksp, run.multigrid_set_aside));
  PetscCall(PCDestroy(&run.multigrid_set_aside));
  PetscCall(VecDestroy(&run.scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solver_floor(const LinearSolver *solver, const GhostedVector *b, const GhostedVector *x,
                                   double *share) {
  PetscFunctionBeginUser;
  double weighted_x, b_norm;
  PetscCall(norm_with_diagonal(solver, REDUCE_SQUARED_PRODUCTS, x, &weighted_x));
  PetscCall(vector_norm(b, &b_norm));
  *share = b_norm > 0 ? FLOOR_MULTIPLE * DBL_EPSILON * weighted_x / b_norm : 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}
