#include "study/transient/stepper.h"
#include "ghost/algebra.h"
#include "model/setup.h"
#include "problem/warnings.h"
#include "study/limits.h"

/* The iterations that a stale preconditioner may take, as long as no step has shown how many are usual. */
enum { FIRST_ALLOWANCE = 50 };
enum { STEPS_BETWEEN_CHECKS = 10 };
/* Steps that choose their lengths would rather shrink than go on iterating. */
enum { NEWTON_ITERATIONS_OF_FIXED_STEP = 200, NEWTON_ITERATIONS_OF_CHOSEN_STEP = 25 };

static Model *model_of(const Stepper *stepper) { return stepper->system.model; }

PetscErrorCode find_extremes(const GhostedVector *state, Interval *extremes) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce(REDUCE_MAXIMUM, state, NULL, &extremes->high));
  PetscCall(vector_reduce(REDUCE_NEGATED_MINIMUM, state, NULL, &extremes->low));
  extremes->low = -extremes->low;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The right-hand side for the new state itself, not for its change. It is left in `reactions`. */
static PetscErrorCode assemble_whole_rhs(Stepper *stepper, const TimeLevels *levels, const GhostedVector *last) {
  PetscFunctionBeginUser;
  const BdfFormula formula = bdf_formula(levels);
  PetscCall(system_move_to(&stepper->system, (OperatorState){stepper->data_time, formula.weight}));
  PetscCall(vector_combine(
      (Combination){.a = formula.weight + formula.momentum, .x = last, .b = -formula.momentum, .y = last + 1},
      &stepper->rhs));
  PetscCall(operator_apply_unconstrained(stepper->system.capacity.op, &stepper->rhs, &stepper->reactions));
  PetscCall(system_add_load(&stepper->system, &stepper->rhs, &stepper->reactions));
  if (stepper->system.load_is_timed) PetscCall(vector_reduce(REDUCE_SUM, &stepper->rhs, NULL, &stepper->timed_load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_reactions(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(operator_apply_unconstrained(model_of(stepper)->op, stepper->states, &stepper->rhs));
  PetscCall(vector_combine((Combination){.a = 1, .x = &stepper->rhs, .b = -1, .y = &stepper->reactions},
                           &stepper->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A restart could not turn to the direct solver at the same step as the whole run. */
static SolverSettings solver_settings(const Problem *problem) {
  SolverSettings settings = problem->solver;
  if (settings.preconditioner == PRECONDITIONER_AUTO) settings.preconditioner = PRECONDITIONER_MULTIGRID;
  return settings;
}

static PetscErrorCode build_solver(Stepper *stepper) {
  PetscFunctionBeginUser;
  const Model *model = model_of(stepper);
  const Discretization fine = model_discretization(model);
  PetscCall(linear_solver_destroy(&stepper->solver));
  const SolverSettings settings = solver_settings(model->problem);
  PetscCall(blame_options(linear_solver_create(&fine, model->op, settings, &stepper->solver)));
  PetscCall(blame_options(linear_solver_finish_setup(&stepper->solver)));
  stepper->solver.solves_for_changes = true;
  stepper->solver.monitor = print_solve_notes;
  stepper->solver.monitor_context = &stepper->notes;
  stepper->preconditioned = stepper->system.state;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_create(Model *model, Stepper *stepper) {
  PetscFunctionBeginUser;
  *stepper = (Stepper){.levels.known_states = 1, .report.converged = true, .notes.model = model};
  PetscCall(system_create(model, &stepper->system));
  stepper->preconditioned = stepper->system.state;
  GhostedVector *vectors[] = {&stepper->reactions, &stepper->rhs, &stepper->change};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_create(&model->layout, vectors[v]));
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_create(&model->layout, &stepper->states[s]));
  const Problem *problem = model->problem;
  const NonlinearSettings settings = {solver_settings(problem),
                                      problem->time.tolerance > 0 ? NEWTON_ITERATIONS_OF_CHOSEN_STEP
                                                                  : NEWTON_ITERATIONS_OF_FIXED_STEP,
                                      print_solve_notes, &stepper->notes};
  stepper->report.preconditioner = settings.linear.preconditioner;
  stepper->report.is_nonlinear = problem->is_nonlinear;
  if (!problem->is_nonlinear) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(nonlinear_solve_create(model, settings, &stepper->solver, &stepper->nonlinear));
  PetscCall(vector_create(&model->layout, &stepper->history));
  stepper->nonlinear.added_load = &stepper->history;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_destroy(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&stepper->solver));
  PetscCall(nonlinear_solve_destroy(&stepper->nonlinear));
  GhostedVector *vectors[] = {&stepper->reactions, &stepper->rhs, &stepper->change, &stepper->history};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_destroy(vectors[v]));
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_destroy(&stepper->states[s]));
  PetscCall(system_destroy(&stepper->system));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The solver's test of convergence uses the diagonal, so it must follow the operator even if the preconditioner does
 * not. */
static PetscErrorCode update_diagonal(Stepper *stepper, OperatorState before) {
  if (operators_agree(&stepper->system, before, stepper->system.state)) return PETSC_SUCCESS;
  return operator_diagonal(model_of(stepper)->op, &stepper->solver.diagonal);
}

/* For the step that ends at the present levels. The scheme works on the stored heat, so it keeps that exactly. */
static PetscErrorCode prepare_nonlinear_step(Stepper *stepper) {
  PetscFunctionBeginUser;
  Model *model = model_of(stepper);
  const BdfFormula formula = bdf_formula(&stepper->levels);
  PetscCall(system_move_to(&stepper->system, (OperatorState){stepper->data_time, formula.weight}));
  if (!any_material(&model->regions[CELLS], gain_is_nonlinear)) {
    /* A gain that is linear needs no integral of the last step's. That only shifts the state that it starts from. */
    const double lead = formula.momentum / formula.weight;
    PetscCall(vector_combine(
        (Combination){.a = 1 + lead, .x = &stepper->states[1], .b = -lead, .y = &stepper->states[2]}, &stepper->rhs));
    PetscFunctionReturn(set_earlier_model_state(model, &stepper->rhs));
  }
  if (formula.momentum != 0) {
    PetscCall(set_model_state(model, &stepper->states[1]));
    PetscCall(set_earlier_model_state(model, &stepper->states[2]));
    PetscCall(operator_integrate_region(model->op, &model->regions[CELLS], operator_rule(model->problem),
                                        INTEGRAND_GAIN, &stepper->history));
  }
  PetscCall(vector_combine((Combination){.a = formula.momentum, .x = &stepper->history}, &stepper->history));
  PetscCall(set_earlier_model_state(model, &stepper->states[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode begin_nonlinear(Stepper *stepper) {
  PetscFunctionBeginUser;
  if (stepper->levels.steps == 0) {
    PetscCall(set_model_state(model_of(stepper), stepper->states));
    PetscFunctionReturn(model_require_sound_state(model_of(stepper)));
  }
  PetscCall(nonlinear_build_solver(&stepper->nonlinear, NULL));
  PetscCall(prepare_nonlinear_step(stepper));
  PetscCall(nonlinear_evaluate(&stepper->nonlinear, stepper->states));
  PetscCall(vector_copy(&stepper->nonlinear.reactions, &stepper->reactions));
  stepper->report.newton_iterations = stepper->nonlinear.newton.report.newton_iterations;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_begin(Stepper *stepper) {
  PetscFunctionBeginUser;
  PetscCall(system_move_to(&stepper->system, stepper->preconditioned));
  if (model_of(stepper)->problem->is_nonlinear) PetscFunctionReturn(begin_nonlinear(stepper));
  PetscCall(build_solver(stepper));
  if (stepper->levels.steps == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(assemble_whole_rhs(stepper, &stepper->levels, &stepper->states[1]));
  PetscCall(update_diagonal(stepper, stepper->preconditioned));
  PetscCall(find_reactions(stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

StepPlan plan_fixed_step(const Stepper *stepper) {
  StepPlan plan = {.next = bdf_next_levels(model_of(stepper)->problem->time.grid, stepper->levels)};
  plan.data_time = plan.next.time;
  bdf_extrapolation(&stepper->levels, &plan.next, plan.guess);
  return plan;
}

/* Leaves the guess in `change`, and makes the last state the start of the new one. */
static PetscErrorCode shift_states(Stepper *stepper, const StepPlan *plan) {
  PetscFunctionBeginUser;
  GhostedVector *states = stepper->states;
  const double *factors = plan->guess;
  PetscCall(vector_combine((Combination){factors[0], &states[0], factors[1], &states[1], factors[2], &states[2], 0},
                           &stepper->change));
  PetscCall(set_constrained_values(model_of(stepper)->op, 0, &stepper->change));
  stepper->levels = plan->next;
  const GhostedVector oldest = states[BDF_STATES - 1];
  memmove(&states[1], &states[0], (BDF_STATES - 1) * sizeof *states);
  states[0] = oldest;
  PetscCall(vector_copy(&states[1], states));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A preconditioner that was built for an earlier operator is kept until it needs twice the usual iterations. */
static PetscErrorCode solve_for_change(Stepper *stepper) {
  PetscFunctionBeginUser;
  LinearSolver *solver = &stepper->solver;
  if (model_of(stepper)->problem->time.tolerance > 0 &&
      weights_differ_much(stepper->preconditioned.weight, stepper->system.state.weight)) {
    stepper->usual_iterations = 0;
    PetscCall(build_solver(stepper));
  }
  const int limit = solver->settings.max_iterations;
  const bool is_stale = !operators_agree(&stepper->system, stepper->preconditioned, stepper->system.state);
  const int allowance = stepper->usual_iterations ? 2 * stepper->usual_iterations + 10 : FIRST_ALLOWANCE;
  if (is_stale) solver->settings.max_iterations = PetscMin(limit, allowance);
  PetscCall(blame_options(linear_solve(solver, &stepper->rhs, &stepper->change, &stepper->report)));
  solver->settings.max_iterations = limit;
  int wasted = 0;
  if (is_stale && (!stepper->report.converged || stepper->report.iterations >= allowance)) {
    wasted = stepper->report.iterations;
    stepper->usual_iterations = 0;
    PetscCall(build_solver(stepper));
    PetscCall(vector_zero(&stepper->change));
    PetscCall(linear_solve(solver, &stepper->rhs, &stepper->change, &stepper->report));
  }
  if (stepper->usual_iterations == 0) stepper->usual_iterations = stepper->report.iterations;
  stepper->report.iterations += wasted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The change is solved to its own tolerance, but its right-hand side has the rounding of the whole field. */
PetscErrorCode stepper_warn_of_rounding(Stepper *stepper) {
  PetscFunctionBeginUser;
  if (stepper->has_warned || stepper->levels.steps % STEPS_BETWEEN_CHECKS != 1) PetscFunctionReturn(PETSC_SUCCESS);
  GhostedVector *whole_rhs = &stepper->change;
  double share;
  PetscCall(operator_apply(model_of(stepper)->op, stepper->states, whole_rhs));
  PetscCall(linear_solver_floor(&stepper->solver, whole_rhs, stepper->states, &share));
  stepper->has_warned = share > HIGH_FLOOR;
  if (stepper->has_warned)
    warn(WARNING_ROUNDING,
         "at t = %g rounding hides %.1e of the stored heat: the conductivity is very large for this step and mesh, and "
         "the results may have few digits",
         stepper->levels.time, share);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_nonlinear_step(Stepper *stepper, const StepPlan *plan) {
  PetscFunctionBeginUser;
  NonlinearSolve *nonlinear = &stepper->nonlinear;
  PetscCall(shift_states(stepper, plan));
  PetscCall(prepare_nonlinear_step(stepper));
  PetscCall(copy_constrained_values(model_of(stepper)->op, &stepper->system.fixed.values, stepper->states));
  PetscCall(nonlinear_solve_run(nonlinear, &stepper->change, stepper->states, &stepper->report));
  if (isnan(stepper->report.residual)) PetscCall(system_require_sound(&stepper->system));
  PetscCall(vector_copy(&nonlinear->reactions, &stepper->reactions));
  stepper->preconditioned = (OperatorState){nonlinear->frozen.time, nonlinear->frozen.capacity_weight};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode stepper_step(Stepper *stepper, const StepPlan *plan) {
  PetscFunctionBeginUser;
  const Model *model = model_of(stepper);
  stepper->data_time = plan->data_time;
  if (model->problem->is_nonlinear) PetscFunctionReturn(take_nonlinear_step(stepper, plan));
  const OperatorState before = stepper->system.state;
  GhostedVector *states = stepper->states, *rhs = &stepper->rhs;
  double largest;
  PetscCall(assemble_whole_rhs(stepper, &plan->next, states));
  PetscCall(update_diagonal(stepper, before));
  PetscCall(shift_states(stepper, plan));
  PetscCall(copy_constrained_values(model->op, &stepper->system.fixed.values, states));
  PetscCall(operator_apply_unconstrained(model->op, states, rhs));
  PetscCall(vector_combine((Combination){.a = 1, .x = &stepper->reactions, .b = -1, .y = rhs}, rhs));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, rhs, NULL, &largest));
  if (!isfinite(largest)) PetscCall(system_require_sound(&stepper->system));
  if (!(largest <= LARGEST_LOAD))
    Refuse("%s: the solution or the loads have grown past the limit of %g", model->problem->path, LARGEST_LOAD);
  PetscCall(set_constrained_values(model->op, 0, rhs));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, rhs, NULL, &largest));
  if (largest < SMALLEST_LOAD) PetscCall(vector_zero(rhs)); /* the solution has decayed to nothing */

  PetscCall(solve_for_change(stepper));
  if (!isfinite(stepper->report.residual)) Refuse("%s: the solution stopped being finite", model->problem->path);
  PetscCall(vector_combine((Combination){.a = 1, .x = states, .b = 1, .y = &stepper->change}, states));

  PetscCall(find_reactions(stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Besides the vectors there is the capacity's operator, and the main operator keeps what its integrals need. */
double stepper_estimate_bytes(const DiscretizationSize *size) {
  const bool has_point_weights = !operator_will_be_structured(size) && !has_only_boxes(size);
  const double capacity =
      operator_estimate_index_bytes(size) + has_point_weights * size->cells * nodes_per_cell(size) * sizeof(double);
  return STEPPER_VECTORS * sizeof(double) * size->dofs + capacity + operator_estimate_setup_bytes(size);
}
