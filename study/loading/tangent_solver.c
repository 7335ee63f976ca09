#include "study/loading/tangent_solver.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/deformation/shape.h"

/* A tangent that needs more is nearly singular, and a shorter load step serves better. */
enum { MOST_ITERATIONS = 1000, GMRES_RESTART = 100 };
/* A solve that has reduced its residual this far still gives Newton's method a useful step. */
static const double USEFUL_DROP = 0.1;
/* What a new preconditioner costs: so many iterations on the CPU, and beside a GPU the host's part. */
static const double BUILD_ITERATIONS = 20, BUILD_SECONDS = 0.03, BUILD_SECONDS_PER_DOF = 200e-9;

static PetscErrorCode free_preconditioner(TangentSolver *solver) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&solver->linear));
  PetscCall(frozen_operator_destroy(&solver->frozen));
  PetscCall(deformed_shapes_destroy(solver->shapes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build_on_shapes(TangentSolver *solver) {
  PetscFunctionBeginUser;
  const Model *model = solver->model;
  SolverSettings settings = model->problem->solver;
  MaterialMeans *means;
  KSPType method;
  PetscCall(PetscMalloc1(count_material_means(model), &means));
  PetscCall(measure_material_means(model, NULL, means));
  PetscCall(frozen_operator_create(model, means, solver->is_deformed ? solver->shapes : NULL, &solver->frozen));
  PetscCall(PetscFree(means));
  Discretization fine = model_discretization(model);
  fine.regions = solver->frozen.regions;
  fine.is_deformed = solver->is_deformed;
  KSPType method_at_first = any_material(&model->regions[FACES], has_follower_pressure) ? KSPGMRES : KSPCG;
  if (solver->is_direct && settings.preconditioner == PRECONDITIONER_AUTO)
    settings.preconditioner = PRECONDITIONER_DIRECT;
  PetscCall(blame_options(linear_solver_create_with_similar(&fine, solver->frozen.op, model->op, method_at_first,
                                                            settings, &solver->linear)));
  PetscCall(operator_finish_setup(solver->frozen.op));
  PetscCall(blame_options(linear_solver_finish_setup(&solver->linear)));
  solver->linear.may_be_indefinite = true;
  PetscCall(KSPGetType(solver->linear.ksp, &method));
  snprintf(solver->method, sizeof solver->method, "%s", method);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tangent_solver_create(const Model *model, TangentSolver *solver) {
  *solver = (TangentSolver){.model = model};
  return vector_create(&model->host_layout, &solver->shape);
}

PetscErrorCode tangent_solver_build(TangentSolver *solver) {
  PetscFunctionBeginUser;
  bool is_sound = false;
  PetscCall(update_ghosts(&solver->shape));
  if (solver->is_deformed)
    PetscCall(deformed_shapes_create(solver->model, solver->shape.values, solver->shapes, &is_sound));
  solver->is_deformed = is_sound;
  PetscCall(build_on_shapes(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tangent_solver_destroy(TangentSolver *solver) {
  PetscFunctionBeginUser;
  PetscCall(free_preconditioner(solver));
  PetscCall(vector_destroy(&solver->shape));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The old preconditioner stays if the new shape is not sound. */
static PetscErrorCode follow_shape(TangentSolver *solver, const GhostedVector *u) {
  PetscFunctionBeginUser;
  Elements shapes[REGION_COUNT];
  GhostedVector on_host;
  bool is_sound = false;
  solver->usual_iterations_per_decade = solver->lost_iterations = 0;
  PetscCall(vector_create(&solver->model->host_layout, &on_host));
  PetscCall(vector_copy(u, &on_host));
  PetscCall(update_ghosts(&on_host));
  PetscCall(deformed_shapes_create(solver->model, on_host.values, shapes, &is_sound));
  if (is_sound) PetscCall(vector_copy(&on_host, &solver->shape));
  PetscCall(vector_destroy(&on_host));
  if (!is_sound) PetscFunctionReturn(deformed_shapes_destroy(shapes));
  PetscCall(free_preconditioner(solver));
  memcpy(solver->shapes, shapes, sizeof shapes);
  solver->is_deformed = true;
  PetscCall(build_on_shapes(solver));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It comes from counts and not from a clock, so that a run is repeatable. */
static double iterations_of_building(const TangentSolver *solver) {
  const Model *model = solver->model;
  if (model->hardware.device == ON_HOST) return BUILD_ITERATIONS;
  return BUILD_ITERATIONS + (BUILD_SECONDS + BUILD_SECONDS_PER_DOF * (double)model_dof_count(model)) /
                                seconds_per_iteration(&solver->linear.fine, ON_GPU);
}

static PetscErrorCode run_method(TangentSolver *solver, KSPType method, const GhostedVector *rhs, double tolerance,
                                 int most_iterations, GhostedVector *x, SolveReport *report) {
  PetscFunctionBeginUser;
  LinearSolver *linear = &solver->linear;
  const SolverSettings settings = linear->settings;
  PetscBool has_own_restart;
  PetscCall(linear_solver_set_method(linear, method));
  PetscCall(PetscOptionsHasName(NULL, NULL, "-ksp_gmres_restart", &has_own_restart));
  if (!has_own_restart) PetscCall(KSPGMRESSetRestart(linear->ksp, GMRES_RESTART));
  linear->settings.tolerance = tolerance;
  linear->settings.max_iterations = PetscMin(most_iterations, settings.max_iterations);
  PetscCall(blame_options(linear_solve(linear, rhs, x, report)));
  linear->settings = settings;
  solver->is_direct = report->preconditioner == PRECONDITIONER_DIRECT;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* On the way to an equilibrium, the tangent of a large deformation need not be positive definite. */
static PetscErrorCode solve_within(TangentSolver *solver, const GhostedVector *rhs, double tolerance,
                                   int most_iterations, GhostedVector *x, SolveReport *report) {
  PetscFunctionBeginUser;
  PetscCall(run_method(solver, solver->method, rhs, tolerance, most_iterations, x, report));
  if (!report->is_indefinite || !deforms_much(solver->model)) PetscFunctionReturn(PETSC_SUCCESS);
  const int before = report->iterations;
  PetscCall(vector_zero(x));
  PetscCall(run_method(solver, KSPGMRES, rhs, tolerance, most_iterations, x, report));
  report->iterations += before;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode tangent_solve(TangentSolver *solver, const GhostedVector *u, const GhostedVector *rhs, double tolerance,
                             GhostedVector *x, SolveReport *report) {
  PetscFunctionBeginUser;
  const double decades = -log10(tolerance), cost = iterations_of_building(solver);
  const bool may_follow = deforms_much(solver->model);
  if (may_follow && solver->lost_iterations > cost) PetscCall(follow_shape(solver, u));
  const int allowed = may_follow && solver->usual_iterations_per_decade > 0
                          ? (int)fmin(MOST_ITERATIONS, 2 * (solver->usual_iterations_per_decade * decades + cost))
                          : MOST_ITERATIONS;
  int wasted = 0;
  PetscCall(solve_within(solver, rhs, tolerance, allowed, x, report));
  if (!report->converged && may_follow && (allowed < MOST_ITERATIONS || !(report->residual < USEFUL_DROP))) {
    wasted = report->iterations;
    PetscCall(follow_shape(solver, u));
    if (!(report->residual < 1)) PetscCall(vector_zero(x));
    PetscCall(solve_within(solver, rhs, tolerance, MOST_ITERATIONS, x, report));
  }

  const double reached = fmax(1, -log10(fmax(report->residual, tolerance))),
               iterations_per_decade = report->iterations / reached;
  if (wasted == 0 && solver->usual_iterations_per_decade == 0 && report->converged)
    solver->usual_iterations_per_decade = iterations_per_decade;
  /* The count varies from one right-hand side to the next, and that much is no loss. */
  if (solver->usual_iterations_per_decade > 0)
    solver->lost_iterations += fmax(0, iterations_per_decade - 1.5 * solver->usual_iterations_per_decade) * reached;
  report->converged |= report->residual < USEFUL_DROP;
  report->iterations += wasted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* CG cannot reduce the part of its residual that lies along a motion of negative energy, without meeting such a motion.
 * A random right-hand side has a share of about 1 / sqrt(DoFs) along each one. */
PetscErrorCode tangent_is_stable(TangentSolver *solver, GhostedVector *rhs, GhostedVector *x, int *iterations,
                                 bool *is_stable) {
  PetscFunctionBeginUser;
  const double tolerance = 0.03 / sqrt((double)model_dof_count(solver->model));
  SolveReport report;
  PetscCall(vector_randomize(x, 1));
  PetscCall(vector_square_roots(&solver->linear.diagonal, rhs));
  PetscCall(vector_multiply(x, rhs, rhs));
  PetscCall(set_constrained_values(solver->model->op, 0, rhs));
  PetscCall(vector_zero(x));
  PetscCall(run_method(solver, KSPCG, rhs, tolerance, MOST_ITERATIONS, x, &report));
  *iterations += report.iterations;
  *is_stable = !report.is_indefinite;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One list serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define SOLVER_FIELDS(of, solver)                                                                                      \
  "is_deformed", of(solver)->is_deformed, "is_direct", of(solver)->is_direct, "usual_pace",                            \
      of(solver)->usual_iterations_per_decade, "lost_iterations", of(solver)->lost_iterations

json_t *tangent_solver_save(const TangentSolver *solver) { return json_pack("{sb sb sf sf}", SOLVER_FIELDS(, solver)); }

bool tangent_solver_restore(TangentSolver *solver, json_t *saved) {
  return json_unpack(saved, "{sb sb sF sF}", SOLVER_FIELDS(&, solver)) == 0;
}
