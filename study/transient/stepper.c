#include "study/transient/stepper.h"
#include "ghost/algebra.h"
#include "study/steady/steady_solve.h"
#include <float.h>

/* As shares of the step: what is left to the end joins the last step, and a length within rounding is the step's own.
 */
static const double SLIVER = 1e-6, ROUNDING = 1e-9;
/* After a much shorter step, the formula would magnify the solver's errors; it starts anew instead. */
static const double LARGEST_GROWTH = 10;
enum { FIRST_PATIENCE = 50, STEPS_BETWEEN_CHECKS = 10 };

/* Steps end on the multiples of time.step, also after a run that ended between two is extended. */
static double multiples_passed(const Problem *problem, double time) {
  return floor(time / problem->time.step + SLIVER);
}

int steps_left(const Problem *problem, double time) {
  if (problem->time.end - time <= SLIVER * fmin(problem->time.step, time)) return 0;
  return (int)fmax(1, ceil(problem->time.end / problem->time.step - SLIVER) - multiples_passed(problem, time));
}

static Pace next_pace(const Problem *problem, Pace pace) {
  const double step = problem->time.step, last_time = pace.time;
  pace.time =
      steps_left(problem, last_time) == 1 ? problem->time.end : (multiples_passed(problem, last_time) + 1) * step;
  pace.lengths[1] = pace.lengths[0];
  pace.lengths[0] = pace.time - last_time;
  if (fabs(pace.lengths[0] - step) <= ROUNDING * step + 4 * DBL_EPSILON * pace.time) pace.lengths[0] = step;
  pace.known_states = pace.lengths[0] > LARGEST_GROWTH * pace.lengths[1] ? 2 : KEPT_STATES;
  pace.steps++;
  return pace;
}

/* du/dt = weight (u - last) - momentum (last - before), for the step that ends at this pace. */
typedef struct {
  double weight, momentum;
} Formula;

static Formula formula_of(const Pace *pace) {
  const double length = pace->lengths[0], growth = pace->known_states < KEPT_STATES ? 0 : length / pace->lengths[1];
  return (Formula){(1 + 2 * growth) / (1 + growth) / length, growth * growth / (1 + growth) / length};
}

static Model *model_of(const Stepper *stepper) { return stepper->system.model; }

/* Leaves it in `reactions`. */
static PetscErrorCode assemble_whole_rhs(Stepper *stepper, const Pace *pace, const GhostedVector *last) {
  PetscFunctionBeginUser;
  const Formula formula = formula_of(pace);
  PetscCall(system_move_to(&stepper->system, (Moment){pace->time, formula.weight}));
  PetscCall(vector_combine(
      (Combination){.a = formula.weight + formula.momentum, .x = last, .b = -formula.momentum, .y = last + 1},
      &stepper->rhs));
  PetscCall(operator_apply_unconstrained(stepper->system.capacity, &stepper->rhs, &stepper->reactions));
  PetscCall(system_add_load(&stepper->system, &stepper->rhs, &stepper->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_reactions(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(operator_apply_unconstrained(model_of(stepper)->op, stepper->states, &stepper->rhs));
  PetscCall(vector_combine((Combination){.a = 1, .x = &stepper->rhs, .b = -1, .y = &stepper->reactions},
                           &stepper->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode build_solver(Stepper *stepper) {
  PetscFunctionBeginUser;
  const Model *model = model_of(stepper);
  const Discretization fine = model_discretization(model);
  PetscCall(linear_solver_destroy(&stepper->solver));
  PetscCall(blame_options(linear_solver_create(&fine, model->op, model->problem->solver, &stepper->solver)));
  PetscCall(blame_options(linear_solver_finish_setup(&stepper->solver)));
  stepper->solver.solves_for_changes = true;
  stepper->pace.preconditioned = stepper->system.moment;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_create(Model *model, Stepper *stepper) {
  PetscFunctionBeginUser;
  *stepper = (Stepper){.pace.known_states = 1, .report.converged = true};
  PetscCall(system_create(model, &stepper->system));
  stepper->pace.preconditioned = stepper->system.moment;
  GhostedVector *vectors[] = {&stepper->reactions, &stepper->rhs, &stepper->change};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_create(&model->layout, vectors[v]));
  for (int s = 0; s < KEPT_STATES; s++) PetscCall(vector_create(&model->layout, &stepper->states[s]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_destroy(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&stepper->solver));
  GhostedVector *vectors[] = {&stepper->reactions, &stepper->rhs, &stepper->change};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_destroy(vectors[v]));
  for (int s = 0; s < KEPT_STATES; s++) PetscCall(vector_destroy(&stepper->states[s]));
  PetscCall(system_destroy(&stepper->system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The solver judges by the diagonal, so that must be the operator's own. */
static PetscErrorCode update_diagonal(Stepper *stepper, Moment before) {
  if (operators_agree(&stepper->system, before, stepper->system.moment)) return PETSC_SUCCESS;
  return operator_diagonal(model_of(stepper)->op, &stepper->solver.diagonal);
}

PetscErrorCode stepper_begin(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(system_move_to(&stepper->system, stepper->pace.preconditioned));
  PetscCall(build_solver(stepper));
  if (stepper->pace.steps == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(assemble_whole_rhs(stepper, &stepper->pace, &stepper->states[1]));
  PetscCall(update_diagonal(stepper, stepper->pace.preconditioned));
  PetscCall(find_reactions(stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* By the polynomial through the states. The initial one is left out once there are two others, as it need not fit the
 * boundary data. */
static PetscErrorCode guess_change(Stepper *stepper, const Pace *next) {
  PetscFunctionBeginUser;
  const Pace *pace = &stepper->pace;
  const int usable = next->known_states < KEPT_STATES ? 1 : PetscMin(pace->known_states, pace->steps);
  const double ahead = next->lengths[0], last = pace->lengths[0], before = pace->lengths[1];
  const double bend = usable > 2 ? ahead * (ahead + last) / (last + before) : 0;
  const double of_last = usable > 1 ? (ahead + bend) / last : 0, of_before = usable > 2 ? -bend / before : 0;
  const GhostedVector *states = stepper->states;
  PetscCall(
      vector_combine((Combination){of_last, &states[0], of_before - of_last, &states[1], -of_before, &states[2], 0},
                     &stepper->change));
  PetscCall(set_constrained_values(model_of(stepper)->op, 0, &stepper->change));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The preconditioner stays for as long as it serves. */
static PetscErrorCode solve_for_change(Stepper *stepper) {
  PetscFunctionBeginUser;
  Pace *pace = &stepper->pace;
  LinearSolver *solver = &stepper->solver;
  const int limit = solver->settings.max_iterations;
  const bool is_stale = !operators_agree(&stepper->system, pace->preconditioned, stepper->system.moment);
  const int patience = pace->usual_iterations ? 2 * pace->usual_iterations + 10 : FIRST_PATIENCE;
  if (is_stale) solver->settings.max_iterations = PetscMin(limit, patience);
  PetscCall(blame_options(linear_solve(solver, &stepper->rhs, &stepper->change, &stepper->report)));
  solver->settings.max_iterations = limit;
  int wasted = 0;
  if (is_stale && (!stepper->report.converged || stepper->report.iterations >= patience)) {
    wasted = stepper->report.iterations;
    pace->usual_iterations = 0;
    PetscCall(build_solver(stepper));
    PetscCall(vector_zero(&stepper->change));
    PetscCall(linear_solve(solver, &stepper->rhs, &stepper->change, &stepper->report));
  }
  if (pace->usual_iterations == 0) pace->usual_iterations = stepper->report.iterations;
  stepper->report.iterations += wasted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The change is solved to its own tolerance, but its right-hand side has the rounding of the whole field. */
static PetscErrorCode warn_of_rounding(Stepper *stepper) {
  PetscFunctionBeginUser;
  GhostedVector *whole_rhs = &stepper->change;
  double share;
  PetscCall(operator_apply(model_of(stepper)->op, stepper->states, whole_rhs));
  PetscCall(linear_solver_floor(&stepper->solver, whole_rhs, stepper->states, &share));
  stepper->has_warned = share > HIGH_FLOOR;
  if (stepper->has_warned)
    warn("at t = %g rounding hides %.1e of the stored heat: the conductivity is very large for this step and mesh, and "
         "the results may have few digits",
         stepper->pace.time, share);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_step(Stepper *stepper) {
  PetscFunctionBeginUser;
  const Model *model = model_of(stepper);
  const Pace next = next_pace(model->problem, stepper->pace);
  const Moment before = stepper->system.moment;
  GhostedVector *states = stepper->states, *rhs = &stepper->rhs;
  double largest;
  PetscCall(assemble_whole_rhs(stepper, &next, states));
  PetscCall(update_diagonal(stepper, before));
  PetscCall(guess_change(stepper, &next));
  stepper->pace = next;

  const GhostedVector oldest = states[KEPT_STATES - 1];
  memmove(&states[1], &states[0], (KEPT_STATES - 1) * sizeof *states);
  states[0] = oldest;
  PetscCall(vector_copy(&states[1], states));
  PetscCall(copy_constrained_values(model->op, &stepper->system.fixed.values, states));
  PetscCall(operator_apply_unconstrained(model->op, states, rhs));
  PetscCall(vector_combine((Combination){.a = 1, .x = &stepper->reactions, .b = -1, .y = rhs}, rhs));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, rhs, NULL, &largest));
  if (!isfinite(largest)) PetscCall(system_require_sound(&stepper->system));
  if (!(largest <= LARGEST_LOAD))
    Refuse("%s: the solution or the loads have grown past the limit of %g", model->problem->path, LARGEST_LOAD);
  PetscCall(set_constrained_values(model->op, 0, rhs));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, rhs, NULL, &largest));
  if (largest < SMALLEST_LOAD) PetscCall(vector_zero(rhs)); /* all has died away */

  PetscCall(solve_for_change(stepper));
  if (!isfinite(stepper->report.residual)) Refuse("%s: the solution stopped being finite", model->problem->path);
  PetscCall(vector_combine((Combination){.a = 1, .x = states, .b = 1, .y = &stepper->change}, states));
  if (!stepper->has_warned && next.steps % STEPS_BETWEEN_CHECKS == 1) PetscCall(warn_of_rounding(stepper));
  PetscCall(find_reactions(stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}
