/* The residual that a Krylov method updates drifts away from the true residual b - A x. So KSP solves for a correction
 * from the true residual, and runs again until that meets the tolerance, or reaches the floor that rounding sets.
 *
 * A tolerance relative to |b| can pass a wrong answer: |b| is misleadingly large if the solution has a large constant
 * offset, or if a few rows are very stiff. So the solve has two further goals. It measures the residual against that of
 * the best uniform field instead of |b|. And it asks for a like reduction of the scaled residual, in which each row is
 * divided by its diagonal entry. */
#include "solver/linear_solver.h"
#include "ghost/algebra.h"
#include "solver/algebraic/coarse_options.h"
#include "solver/lines/proportions.h"
#include "solver/petsc_vector.h"
#include "solver/shell_matrix.h"
#include "solver/smoother/chebyshev.h"
#include "solver/stall.h"
#include <float.h>

/* The rounding floor of the residual is this multiple of eps |diag(A) x|. */
static const double FLOOR_MULTIPLE = 4;

/* The solve starts from a uniform field if that field's residual is below this share of |b|. */
static const double UNIFORM_FIELD_SHARE = 0.1;
/* The scaled residual falls a little more slowly than the plain one on any mesh, so its goal is looser by this
 * factor. */
static const double SCALED_SLACK = 10;

/* Methods other than CG and FGMRES assume an exactly linear preconditioner, and can stall at the rounding error of an
 * FP32 cycle. They are restarted each time that their residual has fallen by this factor. */
static const double FP32_DROP = 1e-4;

/* After multigrid has broken down, Jacobi's method takes as long as this many iterations of it, or longer. */
static const double ITERATIONS_AFTER_BREAKDOWN = 2000;
/* What multigrid can be expected to take on stretched cells, with its set-up. */
static const double ITERATIONS_IF_STRETCHED = 40;

/* The state of one linear solve, which may run KSP several times. Plain residuals are relative to |b|, and scaled
 * residuals are |diag(A)^-1 r|. */
typedef struct {
  LinearSolver *solver;
  Vec scratch;       /* holds the iterate, for methods that do not keep it up to date */
  double weighted_x; /* |diag(A) x| */
  double b_norm;
  double goal, scaled_goal;
  SolveReport *report; /* as of the start of the current KSP run; only the floor is kept current */
  double scaled_residual;
  double scaled_drop;  /* the reduction to reach if only the scaled residual misses its goal; otherwise 0 */
  double largest_drop; /* a reduction that ends the KSP run in any case; 0 for none */
  double unit;         /* of the vectors that KSP works on */
  double first_norm;   /* in the norm that KSP uses */
  double residual_at_last_floor;
  PC suspended_multigrid;
  StallDetector stall;
  DirectSolver *successor; /* takes over once this KSP run has ended */
} SolveState;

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

static void set_floor(SolveState *state, double weighted_x) {
  state->report->residual_floor = FLOOR_MULTIPLE * DBL_EPSILON * weighted_x / state->b_norm;
}

/* Estimates the floor for x plus KSP's correction so far. One of the two is usually far larger than the other, so their
 * norms can be combined. check_true_residual computes the exact floor afterwards. */
static PetscErrorCode estimate_floor(KSP ksp, SolveState *state) {
  PetscFunctionBeginUser;
  PetscBool is_cg;
  double weighted;
  PetscCall(PetscObjectTypeCompare((PetscObject)ksp, KSPCG, &is_cg));
  if (!is_cg && !state->scratch) PetscCall(VecDuplicate(state->solver->residual, &state->scratch));
  if (!is_cg) PetscCall(KSPBuildSolution(ksp, state->scratch, NULL));
  const GhostedVector *correction = inside(state->solver, is_cg ? state->solver->correction : state->scratch);
  PetscCall(norm_with_diagonal(state->solver, REDUCE_SQUARED_PRODUCTS, correction, &weighted));
  set_floor(state, hypot(state->weighted_x, state->unit * weighted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode note_preconditioner(SolveState *state) {
  PetscFunctionBeginUser;
  PC pc;
  PetscCall(KSPGetPC(state->solver->ksp, &pc));
  PetscCall(preconditioner_get_type(pc, &state->report->preconditioner));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode seek_successor(SolveState *state, double iterations) {
  LinearSolver *solver = state->solver;
  const PreconditionerType present = state->report->preconditioner;
  if (solver->settings.preconditioner != PRECONDITIONER_AUTO || present == PRECONDITIONER_DIRECT ||
      present == PRECONDITIONER_NONE || state->suspended_multigrid)
    return PETSC_SUCCESS;
  return direct_create_if_faster(&solver->fine, solver->op, iterations * solver->effort, &solver->direct_cost,
                                 &state->successor);
}

static PetscErrorCode follow_progress(SolveState *state, int iteration, double residual) {
  PetscFunctionBeginUser;
  const LinearSolver *solver = state->solver;
  SolveProgress progress = {
      .iteration = iteration, .residual = residual, .preconditioner = state->report->preconditioner};
  if (iteration < solver->settings.max_iterations)
    progress.iterations_to_come =
        stall_detector_step(&state->stall, iteration, residual, fmax(state->goal, state->report->residual_floor));
  if (progress.iterations_to_come > 0) PetscCall(seek_successor(state, progress.iterations_to_come));
  progress.turns_direct = state->successor;
  if (solver->monitor) PetscCall(solver->monitor(&progress, solver->monitor_context));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode test_convergence(KSP ksp, PetscInt iteration, PetscReal norm, KSPConvergedReason *reason,
                                       void *context) {
  PetscFunctionBeginUser;
  SolveState *state = context;
  if (iteration == 0) state->first_norm = norm;
  *reason = isfinite(norm) ? KSP_CONVERGED_ITERATING : KSP_DIVERGED_NANORINF;
  if (*reason || iteration == 0) PetscFunctionReturn(PETSC_SUCCESS);
  const double residual = state->report->residual * norm / state->first_norm;
  PetscCall(follow_progress(state, state->report->iterations + (int)iteration, residual));
  if (state->successor || norm <= state->largest_drop * state->first_norm) *reason = KSP_CONVERGED_RTOL;
  if (state->scaled_drop > 0) {
    if (norm <= state->scaled_drop * state->first_norm) *reason = KSP_CONVERGED_RTOL;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  /* Estimating the floor costs a reduction, and it changes slowly, so it is redone only after each hundredfold drop.
   * A run that is restarted soon finds the floor then, and GMRES would pay a cycle for each estimate. */
  if (state->largest_drop == 0 && residual < 0.01 * state->residual_at_last_floor && residual > state->goal) {
    state->residual_at_last_floor = residual;
    PetscCall(estimate_floor(ksp, state));
  }
  if (residual <= state->goal)
    *reason = KSP_CONVERGED_RTOL;
  else if (residual <= state->report->residual_floor / FLOOR_MULTIPLE)
    *reason = KSP_CONVERGED_ATOL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG, GMRES and their relatives can test the unpreconditioned residual. Other methods keep their default norm. */
static PetscErrorCode choose_norm(KSP ksp) {
  PetscFunctionBeginUser;
  PetscBool can_use_true_norm, norm_given, side_given;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)ksp, &can_use_true_norm, KSPCG, KSPFCG, KSPPIPECG, KSPGMRES,
                                      KSPFGMRES, KSPBCGS, ""));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_norm_type", &norm_given));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_pc_side", &side_given));
  if (!side_given) PetscCall(KSPSetPCSide(ksp, PC_SIDE_DEFAULT));
  if (!norm_given)
    PetscCall(KSPSetNormType(ksp, can_use_true_norm && !side_given ? KSP_NORM_UNPRECONDITIONED : KSP_NORM_DEFAULT));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `auto` starts with the direct solver if the cells show that multigrid would be far slower, unless the user has given
 * options for multigrid's coarse solver. */
static PetscErrorCode install_preconditioner(LinearSolver *solver, Operator *similar, PC pc) {
  PetscFunctionBeginUser;
  const PreconditionerType type = solver->settings.preconditioner;
  DirectSolver *direct = NULL;
  Proportions proportions = {0};
  bool has_coarse_options = false;
  PetscCall(user_wants_petsc_coarse_solver(&has_coarse_options));
  if (type == PRECONDITIONER_AUTO && !has_coarse_options)
    PetscCall(proportions_measure(solver->fine.mesh, solver->fine.regions, &proportions));
  solver->effort = smoothing_effort(proportions.stretch);
  if (solver->effort > 1)
    PetscCall(direct_create_if_faster(&solver->fine, solver->op, ITERATIONS_IF_STRETCHED * solver->effort,
                                      &solver->direct_cost, &direct));
  PetscCall(direct ? preconditioner_install_factor(pc, similar, direct)
                   : preconditioner_install(pc, type, &solver->fine, similar, &solver->diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode linear_solver_create(const Discretization *fine, Operator *op, SolverSettings settings,
                                    LinearSolver *solver) {
  return linear_solver_create_with_similar(fine, op, op, KSPCG, settings, solver);
}

PetscErrorCode linear_solver_create_with_similar(const Discretization *fine, Operator *similar, Operator *op,
                                                 KSPType method, SolverSettings settings, LinearSolver *solver) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = operator_layout(op);
  *solver = (LinearSolver){
      .fine = *fine, .op = op, .settings = settings, .is_scalar = !fine->regions[CELLS].elements.is_vector};
  PetscCall(vector_create(layout, &solver->diagonal));
  PetscCall(operator_diagonal(similar, &solver->diagonal));
  PetscCall(shell_matrix_create(op, &solver->diagonal, &solver->matrix));
  if (strcmp(method, KSPCG) != 0) PetscCall(shell_matrix_drop_symmetry(solver->matrix));

  PC pc;
  PetscInt max_iterations;
  PetscCall(KSPCreate(layout->comm, &solver->ksp));
  PetscCall(KSPSetOperators(solver->ksp, solver->matrix, solver->matrix));
  PetscCall(KSPSetType(solver->ksp, method));
  PetscCall(KSPSetTolerances(solver->ksp, settings.tolerance, PETSC_DEFAULT, PETSC_DEFAULT, settings.max_iterations));
  PetscCall(KSPGetPC(solver->ksp, &pc));
  PetscCall(install_preconditioner(solver, similar, pc));
  if (similar != op) PetscCall(preconditioner_set_constraints(pc, op));
  PetscCall(KSPSetFromOptions(solver->ksp));
  /* KSP solves for a correction. A guess is in the solution that it corrects, where the study has one. */
  PetscCall(KSPSetInitialGuessNonzero(solver->ksp, PETSC_FALSE));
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

PetscErrorCode linear_solver_set_method(LinearSolver *solver, KSPType method) {
  PetscFunctionBeginUser;
  PetscBool is_set;
  PetscCall(PetscObjectTypeCompare((PetscObject)solver->ksp, method, &is_set));
  if (is_set) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(KSPSetType(solver->ksp, method));
  PetscCall(choose_norm(solver->ksp));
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

/* Finds the uniform field with the least residual. If that residual is small enough, *share becomes its ratio to |b|,
 * and an x that is zero starts from that field. */
static PetscErrorCode try_uniform_field(SolveState *state, const GhostedVector *b, GhostedVector *x, double *share) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  GhostedVector *ones = inside(solver, solver->correction), *rest = inside(solver, solver->residual);
  double response, overlap, diagonal, x_norm, rest_norm;
  PetscCall(vector_combine((Combination){.shift = 1}, ones));
  PetscCall(set_constrained_values(solver->op, 0, ones));
  PetscCall(petsc_vector_changed(solver->correction));
  PetscCall(operator_apply(solver->op, ones, rest));
  PetscCall(vector_norm(rest, &response));
  PetscCall(vector_reduce(REDUCE_DOT, rest, b, &overlap));
  PetscCall(vector_norm(&solver->diagonal, &diagonal));
  /* If uniform fields are in the operator's null space, the response is only rounding error. */
  const double uniform_value = response > 100 * DBL_EPSILON * diagonal ? overlap / response / response : 0;
  PetscCall(vector_combine((Combination){.a = 1, .x = b, .b = -uniform_value, .y = rest}, rest));
  PetscCall(vector_norm(rest, &rest_norm));
  PetscCall(vector_norm(x, &x_norm));
  if (rest_norm >= UNIFORM_FIELD_SHARE * state->b_norm) PetscFunctionReturn(PETSC_SUCCESS);
  *share = rest_norm / state->b_norm;
  if (x_norm == 0) PetscCall(vector_combine((Combination){.a = uniform_value, .x = ones}, x));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The uniform field is tried only for a scalar solution. An increment has no constant offset, and no single value suits
 * all components of a vector field. */
static PetscErrorCode set_goals(SolveState *state, const GhostedVector *b, GhostedVector *x) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  double share = 1, scaled;
  if (solver->is_scalar && !solver->solves_for_changes) PetscCall(try_uniform_field(state, b, x, &share));
  PetscCall(
      norm_with_diagonal(solver, REDUCE_SQUARED_QUOTIENTS, share < 1 ? inside(solver, solver->residual) : b, &scaled));
  state->goal = solver->settings.tolerance * share;
  state->scaled_goal = SCALED_SLACK * solver->settings.tolerance * scaled;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_true_residual(SolveState *state, const GhostedVector *b, GhostedVector *x, bool *finished) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  SolveReport *report = state->report;
  GhostedVector *residual = inside(solver, solver->residual);
  double x_norm;
  PetscCall(norm_with_diagonal(solver, REDUCE_SQUARED_PRODUCTS, x, &state->weighted_x));
  PetscCall(state->weighted_x == 0 ? vector_zero(residual) : operator_apply(solver->op, x, residual));
  PetscCall(vector_combine((Combination){.a = 1, .x = b, .b = -1, .y = residual}, residual));
  PetscCall(petsc_vector_changed(solver->residual));
  PetscCall(vector_norm(residual, &report->residual));
  report->residual /= state->b_norm;
  PetscCall(norm_with_diagonal(solver, REDUCE_SQUARED_QUOTIENTS, residual, &state->scaled_residual));
  PetscCall(vector_norm(x, &x_norm));
  set_floor(state, state->weighted_x);
  state->residual_at_last_floor = report->residual;
  /* A floor of 1 or more only shows that x has grown without bound, as it does on a singular problem. */
  const bool at_floor = report->residual <= report->residual_floor && report->residual_floor < 1;
  const bool plain_is_met = at_floor || report->residual <= state->goal;
  const double scaled_goal = fmax(state->scaled_goal, FLOOR_MULTIPLE * DBL_EPSILON * x_norm);
  state->scaled_drop =
      plain_is_met && state->scaled_residual > scaled_goal ? scaled_goal / state->scaled_residual / 4 : 0;
  report->converged = at_floor || report->residual <= solver->settings.tolerance;
  *finished = plain_is_met && state->scaled_drop == 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The direct solver stays for later solves. */
static PetscErrorCode hand_over_to_direct(SolveState *state) {
  PetscFunctionBeginUser;
  PC pc;
  PetscCall(KSPGetPC(state->solver->ksp, &pc));
  PetscCall(preconditioner_adopt(pc, state->successor));
  state->successor = NULL;
  state->stall.next_check = INT_MAX;
  PetscCall(note_preconditioner(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool uses_multigrid(const SolveState *state) {
  return starts_as_multigrid(state->solver->settings.preconditioner) &&
         state->report->preconditioner != PRECONDITIONER_DIRECT && !state->suspended_multigrid;
}

/* Switches to Jacobi for the rest of this solve. Later solves use multigrid again, so that they do not depend on this
 * one. */
static PetscErrorCode replace_multigrid(SolveState *state) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  PC jacobi;
  PetscCall(KSPGetPC(solver->ksp, &state->suspended_multigrid));
  PetscCall(PetscObjectReference((PetscObject)state->suspended_multigrid));
  PetscCall(PCCreate(solver->diagonal.layout->comm, &jacobi));
  PetscCall(PCSetOperators(jacobi, solver->matrix, solver->matrix));
  PetscCall(preconditioner_install(jacobi, PRECONDITIONER_JACOBI, NULL, solver->op, &solver->diagonal));
  PetscCall(preconditioner_set_constraints(jacobi, solver->op));
  PetscCall(KSPSetPC(solver->ksp, jacobi));
  PetscCall(PCDestroy(&jacobi));
  state->report->had_trouble = true;
  PetscCall(note_preconditioner(state));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Two of PETSc's methods go wrong if the residual is far from 1, so it is scaled for them. */
static PetscErrorCode run_ksp(SolveState *state) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  PetscBool needs_scaling;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)solver->ksp, &needs_scaling, KSPQMRCGS, KSPSYMMLQ, ""));
  state->unit = needs_scaling ? state->report->residual * state->b_norm : 1;
  if (needs_scaling) PetscCall(VecScale(solver->residual, 1 / state->unit));
  PetscCall(KSPSolve(solver->ksp, solver->residual, solver->correction));
  if (needs_scaling) PetscCall(VecScale(solver->residual, state->unit));
  if (needs_scaling) PetscCall(VecScale(solver->correction, state->unit));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_ksp_correction(SolveState *state, GhostedVector *x, KSPConvergedReason *reason) {
  PetscFunctionBeginUser;
  LinearSolver *solver = state->solver;
  PetscInt iterations;
  PetscBool is_cg, is_flexible;
  KSPNormType norm;
  PetscCall(KSPSetTolerances(solver->ksp, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT,
                             solver->settings.max_iterations - state->report->iterations));
  PetscCall(PetscObjectTypeCompare((PetscObject)solver->ksp, KSPCG, &is_cg));
  PetscCall(KSPGetNormType(solver->ksp, &norm));
  PetscCall(PetscObjectTypeCompare((PetscObject)solver->ksp, KSPFGMRES, &is_flexible));
  state->largest_drop = !is_cg && !is_flexible && uses_multigrid(state) ? FP32_DROP : 0;
  if (is_cg && state->scaled_drop > 0) PetscCall(KSPSetNormType(solver->ksp, KSP_NORM_PRECONDITIONED));
  PetscCall(run_ksp(state));
  PetscCall(KSPSetNormType(solver->ksp, norm));
  PetscCall(KSPGetIterationNumber(solver->ksp, &iterations));
  PetscCall(KSPGetConvergedReason(solver->ksp, reason));
  state->report->iterations += (int)iterations;
  /* FP32 can break down on a nearly singular problem that FP64 still solves. */
  state->report->is_indefinite = *reason == KSP_DIVERGED_INDEFINITE_MAT;
  const bool broke_down = *reason < 0 && *reason != KSP_DIVERGED_ITS && uses_multigrid(state) &&
                          !(solver->may_be_indefinite && state->report->is_indefinite);
  if (broke_down && !state->successor) PetscCall(seek_successor(state, ITERATIONS_AFTER_BREAKDOWN));
  /* The direct solver gains nothing from the correction so far. */
  if (broke_down || state->successor) {
    PetscCall(state->successor ? hand_over_to_direct(state) : replace_multigrid(state));
    PetscFunctionReturn(state->report->iterations < solver->settings.max_iterations
                            ? add_ksp_correction(state, x, reason)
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
  SolveState state = {.solver = solver, .report = report};
  PetscCall(note_preconditioner(&state));
  PetscCall(vector_norm(b, &state.b_norm));
  if (state.b_norm == 0) PetscFunctionReturn(vector_zero(x));
  PetscCall(KSPSetConvergenceTest(solver->ksp, test_convergence, &state, NULL));
  KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
  bool finished, advanced = true;
  PetscCall(set_goals(&state, b, x));
  PetscCall(check_true_residual(&state, b, x, &finished));
  while (!finished && advanced && reason >= 0 && report->iterations < solver->settings.max_iterations) {
    const double *watched = state.scaled_drop > 0 ? &state.scaled_residual : &report->residual, before = *watched;
    PetscCall(add_ksp_correction(&state, x, &reason));
    PetscCall(check_true_residual(&state, b, x, &finished));
    advanced = *watched < (report->converged ? before / 2 : before);
  }
  report->had_trouble |= !finished;
  report->stop_reason =
      why_it_stopped(report->iterations < solver->settings.max_iterations ? reason : KSP_DIVERGED_ITS);
  PetscCall(KSPSetConvergenceTest(solver->ksp, KSPConvergedSkip, NULL, NULL));
  if (state.suspended_multigrid) PetscCall(KSPSetPC(solver->ksp, state.suspended_multigrid));
  PetscCall(PCDestroy(&state.suspended_multigrid));
  PetscCall(VecDestroy(&state.scratch));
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

PetscErrorCode linear_solver_precondition(LinearSolver *solver, const GhostedVector *b, GhostedVector *x) {
  PetscFunctionBeginUser;
  PC pc;
  PetscCall(KSPGetPC(solver->ksp, &pc));
  PetscCall(vector_copy(b, inside(solver, solver->residual)));
  PetscCall(petsc_vector_changed(solver->residual));
  PetscCall(PCApply(pc, solver->residual, solver->correction));
  PetscCall(vector_copy(inside(solver, solver->correction), x));
  PetscFunctionReturn(PETSC_SUCCESS);
}
