#include "study/steady/steady_solve.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/setup.h"
#include "study/limits.h"
#include "study/nonlinear/uniform_start.h"
#include "study/results/table_ranges.h"
#include "study/steady/accuracy.h"
#include "study/summary.h"
#include <float.h>

static const double PROGRESS_SECONDS = 2;
/* The first solve of a nonlinear problem only gives Newton's method its start. */
static const double START_TOLERANCE = 1e-3;
enum { MOST_NEWTON_ITERATIONS = 100 };

static PetscErrorCode follow_iteration(const SolveProgress *progress, void *context) {
  PetscFunctionBeginUser;
  SteadySolve *steady = context;
  const char *cause = NULL;
  if (steady->stop_requested) PetscCall(steady->stop_requested(&cause));
  PetscCheck(!cause, PETSC_COMM_WORLD, STOPPED_EARLY,
             "stopped by %s; a steady solve keeps no checkpoint, so it needs the time to finish in one run", cause);
  PetscCall(print_solve_notes(progress, &steady->notes));
  if (MPI_Wtime() < steady->next_progress) PetscFunctionReturn(PETSC_SUCCESS);
  say("  iteration %d, residual %.1e", progress->iteration, progress->residual);
  steady->next_progress = MPI_Wtime() + PROGRESS_SECONDS * (1 + log10(progress->iteration));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode assemble_rhs(SteadySolve *steady, const GhostedVector *load) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  GhostedVector fixed;
  double largest;
  PetscCall(vector_create(&model->layout, &fixed));
  PetscCall(vector_copy(&model->fixed_values, &fixed));
  PetscCall(operator_apply_unconstrained(model->op, &fixed, &steady->rhs));
  PetscCall(vector_destroy(&fixed));
  PetscCall(vector_combine((Combination){.a = 1, .x = load, .b = -1, .y = &steady->rhs}, &steady->rhs));
  PetscCall(set_constrained_values(model->op, 0, &steady->rhs));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &steady->rhs, NULL, &largest));
  if (largest != 0 && (largest < SMALLEST_LOAD || largest > LARGEST_LOAD))
    Refuse("%s: the loads come to %g, beyond the limits of %g and %g; choose other units", model->problem->path,
           largest, SMALLEST_LOAD, LARGEST_LOAD);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode integrate_loads(SteadySolve *steady) {
  PetscFunctionBeginUser;
  const Physics *physics = steady->physics;
  const Model *model = steady->model;
  GhostedVector *load = &steady->work;
  if (physics->null_space.refuse) PetscCall(physics->null_space.refuse(model));
  PetscCall(vector_create(&model->layout, load));
  PetscCall(vector_create(&model->layout, &steady->rhs));
  PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_LOAD, load));
  PetscCall(vector_create(&model->host_layout, &steady->solution.reactions));
  PetscCall(vector_copy(load, &steady->solution.reactions));
  PetscCall(loads_create(model, &steady->solution.reactions, &steady->rhs, &steady->loads));
  if (physics->null_space.prepare)
    PetscCall(physics->null_space.prepare(model, load, steady->removed_load, &steady->null_space));
  if (steady->null_space) PetscCall(vector_copy(load, &steady->solution.reactions));
  PetscCall(assemble_rhs(steady, load));
  PetscCall(vector_destroy(load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode free_loads_and_solution(SteadySolve *steady) {
  PetscFunctionBeginUser;
  PetscCall(loads_destroy(&steady->loads));
  if (steady->null_space) PetscCall(steady->physics->null_space.destroy(steady->null_space));
  steady->null_space = NULL;
  GhostedVector *vectors[] = {&steady->rhs, &steady->work, &steady->solution.values, &steady->solution.reactions};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_destroy(vectors[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Discretization preconditioned_discretization(const SteadySolve *steady) {
  Discretization fine = model_discretization(steady->model);
  if (steady->frozen.op) fine.regions = steady->frozen.regions;
  return fine;
}

PetscErrorCode steady_solve_reload(SteadySolve *steady) {
  PetscFunctionBeginUser;
  PetscCall(free_loads_and_solution(steady));
  memset(steady->removed_load, 0, sizeof steady->removed_load);
  steady->notes = (SolveNotes){.model = steady->model};
  steady->solver.fine = preconditioned_discretization(steady);
  steady->solver.solves_for_changes = false;
  PetscCall(integrate_loads(steady));
  PetscCall(device_synchronize(steady->model->hardware.device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode freeze_if_needed(SteadySolve *steady) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  if (!needs_frozen_operator(model->problem)) PetscFunctionReturn(PETSC_SUCCESS);
  MaterialMeans *means;
  PetscCall(PetscMalloc1(count_material_means(model), &means));
  PetscCall(measure_material_means(model, NULL, means));
  PetscCall(frozen_operator_create(model, means, NULL, &steady->frozen));
  PetscCall(PetscFree(means));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up_linear(SteadySolve *steady) {
  PetscFunctionBeginUser;
  Model *model = steady->model;
  PetscCall(integrate_loads(steady));
  PetscCall(freeze_if_needed(steady));
  const Discretization fine = preconditioned_discretization(steady);
  Operator *similar = steady->frozen.op ? steady->frozen.op : model->op;

  PetscCall(blame_options(
      linear_solver_create_with_similar(&fine, similar, model->op, KSPCG, model->problem->solver, &steady->solver)));
  if (steady->frozen.op) PetscCall(operator_finish_setup(similar));
  steady->solver.monitor = follow_iteration;
  steady->solver.monitor_context = steady;
  if (!steady->keeps_setup) PetscCall(model_finish_setup(model));
  PetscCall(blame_options(linear_solver_finish_setup(&steady->solver)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It sets up the linear problem about a uniform field. */
static PetscErrorCode set_up_nonlinear(SteadySolve *steady) {
  PetscFunctionBeginUser;
  Model *model = steady->model;
  const NonlinearSettings settings = {model->problem->solver, MOST_NEWTON_ITERATIONS, follow_iteration, steady};
  PetscCall(nonlinear_solve_create(model, settings, &steady->solver, &steady->nonlinear));
  PetscCall(vector_create(&model->layout, &steady->whole));
  PetscCall(find_uniform_start(&steady->nonlinear, &steady->whole, &steady->uniform_start));
  PetscCall(integrate_loads(steady));
  PetscCall(nonlinear_build_solver(&steady->nonlinear, &steady->whole));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode steady_solve_create(const Physics *physics, Model *model, bool keeps_setup, SteadySolve *steady) {
  PetscFunctionBeginUser;
  *steady = (SteadySolve){.physics = physics,
                          .model = model,
                          .keeps_setup = keeps_setup,
                          .is_reusable = keeps_setup && !model->problem->is_nonlinear,
                          .notes.model = model,
                          .solution = {.model = model, .quantities = &physics->quantities}};
  PetscCall((model->problem->is_nonlinear ? set_up_nonlinear : set_up_linear)(steady));
  PetscCall(device_synchronize(model->hardware.device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `change` is a guess at the difference from that uniform field. */
static PetscErrorCode run_newton_from(SteadySolve *steady, double start, GhostedVector *change) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  const SolveReport before = steady->report;
  PetscCall(vector_combine((Combination){.shift = start}, &steady->whole));
  PetscCall(vector_copy(&model->fixed_values, &steady->rhs));
  PetscCall(copy_constrained_values(model->op, &steady->rhs, &steady->whole));
  PetscCall(nonlinear_solve_run(&steady->nonlinear, change, &steady->whole, &steady->report));
  steady->report.iterations += before.iterations;
  steady->report.newton_iterations += before.newton_iterations;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Data that rise and fall with T can lead Newton's method astray from one side, and not from the other. */
static PetscErrorCode try_other_starts(SteadySolve *steady) {
  PetscFunctionBeginUser;
  const Interval data = steady->model->problem->data_range;
  const double starts[] = {data.high, data.low};
  const Label first_failure = steady->nonlinear.failure;
  for (int k = 0; k < 1 + (data.low < data.high) && steady->nonlinear.newton.outcome == NEWTON_STALLED; k++) {
    if (starts[k] == steady->uniform_start) continue;
    PetscCall(vector_zero(&steady->work));
    steady->nonlinear.is_stale = true;
    PetscCall(run_newton_from(steady, starts[k], &steady->work));
  }
  steady->nonlinear.failure = first_failure;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `steady->work` is a guess at the solution on the free DoFs, or zero. */
static PetscErrorCode solve_nonlinear(SteadySolve *steady, bool has_guess) {
  PetscFunctionBeginUser;
  Model *model = steady->model;
  LinearSolver *solver = &steady->solver;
  GhostedVector *u = &steady->work;
  const SolverSettings settings = solver->settings;
  SolveReport first = {.preconditioner = settings.preconditioner};
  solver->settings.tolerance = START_TOLERANCE;
  if (!has_guess) PetscCall(blame_options(linear_solve(solver, &steady->rhs, u, &first)));
  solver->settings = settings;
  steady->nonlinear.usual_iterations_per_decade = first.iterations / -log10(START_TOLERANCE);
  PetscCall(vector_combine((Combination){.a = 1, .x = u, .shift = -steady->uniform_start}, u));
  PetscCall(set_constrained_values(model->op, 0, u));
  steady->report = first;
  PetscCall(run_newton_from(steady, steady->uniform_start, u));
  PetscCall(try_other_starts(steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The model is linearized about the solution. With the loads that go with that, all that follows is as after a linear
 * solve. */
static PetscErrorCode take_linearized_loads(SteadySolve *steady) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  GhostedVector *u = &steady->work, *whole = &steady->whole;
  PetscCall(free_loads_and_solution(steady));
  PetscCall(integrate_loads(steady));
  PetscCall(vector_create(&model->layout, u));
  PetscCall(vector_copy(whole, u));
  PetscCall(set_constrained_values(model->op, 0, u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_linear(SteadySolve *steady) {
  PetscFunctionBeginUser;
  const SolveReport *report = &steady->report;
  PetscCall(blame_options(linear_solve(&steady->solver, &steady->rhs, &steady->work, &steady->report)));
  PetscCheck(isfinite(report->residual), PETSC_COMM_WORLD, PETSC_ERR_FP,
             "%s: the solution stopped being finite after %d iterations", steady->model->problem->path,
             report->iterations);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode free_solvers(SteadySolve *steady) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&steady->solver));
  PetscCall(frozen_operator_destroy(&steady->frozen));
  PetscCall(nonlinear_solve_destroy(&steady->nonlinear));
  PetscCall(vector_destroy(&steady->whole));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `u` is the solution on the free DoFs. To save memory on the device, it ends up as the load, and the right-hand side
 * is overwritten. */
static PetscErrorCode bring_to_host(SteadySolve *steady, GhostedVector *u) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  GhostedVector *scratch = &steady->rhs;
  PetscCall(vector_copy(&model->fixed_values, scratch));
  PetscCall(vector_combine((Combination){.a = 1, .x = u, .b = 1, .y = scratch}, u));
  PetscCall(operator_apply_unconstrained(model->op, u, scratch));
  PetscCall(vector_create(&model->host_layout, &steady->solution.values));
  PetscCall(vector_copy(u, &steady->solution.values));
  GhostedVector *load = u;
  PetscCall(vector_copy(&steady->solution.reactions, load));
  PetscCall(vector_combine((Combination){.a = 1, .x = scratch, .b = -1, .y = load}, scratch));
  PetscCall(vector_copy(scratch, &steady->solution.reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode complete_solution(SteadySolve *steady, GhostedVector *u) {
  PetscFunctionBeginUser;
  FirstSolve first = {.loads = &steady->loads,
                      .removed_load = steady->removed_load,
                      .has_null_space = steady->null_space,
                      .solver = &steady->solver,
                      .load = u,
                      .scratch = &steady->rhs,
                      .solution = &steady->solution,
                      .report = &steady->report};
  PetscCall(vector_norm(&steady->rhs, &first.rhs_norm));
  PetscCall(vector_multiply(&steady->solver.diagonal, u, first.scratch));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, first.scratch, NULL, &first.rounding));
  first.rounding *= DBL_EPSILON / 2;
  PetscCall(bring_to_host(steady, u));
  PetscCall(ensure_accuracy(&first, &steady->balance));
  PetscCall(update_ghosts(&steady->solution.values));
  PetscCall(update_ghosts(&steady->solution.reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode steady_solve_run(SteadySolve *steady, const GhostedVector *guess, double *solve_seconds) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  const SolveReport *report = &steady->report;
  const double start = MPI_Wtime();
  steady->next_progress = start + PROGRESS_SECONDS;
  GhostedVector *u = &steady->work;
  PetscCall(vector_create(&model->layout, u));
  if (guess) PetscCall(vector_copy(guess, u));
  PetscCall(set_constrained_values(model->op, 0, u));
  PetscCall(model->problem->is_nonlinear ? solve_nonlinear(steady, guess) : solve_linear(steady));
  const double first_end = MPI_Wtime();
  const int first_iterations = report->iterations;
  if (model->problem->is_nonlinear) PetscCall(take_linearized_loads(steady));
  PetscCall(complete_solution(steady, u));
  /* The reactions and their checks count as results, unless they have made the solve go on. */
  *solve_seconds += (report->iterations > first_iterations ? MPI_Wtime() : first_end) - start;
  if (!steady->is_reusable) PetscCall(free_solvers(steady));
  if (!steady->keeps_setup) PetscCall(model_finish_setup(steady->model));
  PetscCall(loads_destroy(&steady->loads));
  PetscCall(vector_destroy(u));
  if (steady->null_space) PetscCall(steady->physics->null_space.conclude(steady->null_space, &steady->solution));
  TableRanges ranges = {0};
  table_ranges_update(model, steady->solution.values.values, &ranges);
  warn_of_table_ranges(model, &ranges);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode steady_solve_summarize(const SteadySolve *steady, const Probes *probes, json_t **summary) {
  PetscFunctionBeginUser;
  PetscCall(describe_model(steady->model, summary));
  add_solve_report(&steady->report, *summary);
  PetscCall(add_solution_results(&steady->solution, probes, NULL, *summary));
  add_balance(steady->model->problem, &steady->balance, *summary);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode steady_solve_destroy(SteadySolve *steady) {
  PetscFunctionBeginUser;
  PetscCall(free_solvers(steady));
  PetscCall(free_loads_and_solution(steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}
