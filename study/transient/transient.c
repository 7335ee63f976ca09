#include "study/transient/transient.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "problem/warnings.h"
#include "study/meshed_problem.h"
#include "study/results/table_ranges.h"
#include "study/saved_fields.h"
#include "study/steady/steady_solve.h"
#include "study/summary.h"
#include "study/transient/checks/initial_heat.h"
#include "study/transient/checks/range_monitor.h"
#include "study/transient/checks/time_resolution.h"
#include "study/transient/control/step_control.h"
#include "study/transient/initial_state.h"
#include "study/transient/step_balance.h"
#include "study/transient/step_monitor.h"
#include "study/transient/stepper.h"

/* Up to this size, every row of the history has the sums over the cells. Beyond it only the rows with a field have
 * them, because the host takes longer for those sums than the GPU takes for a step. */
enum { WHOLE_ROW_DOFS = 100000 };
static const double PROGRESS_SECONDS = 2;
enum { NO_STEP = -1 };

typedef struct {
  Study study;
  MeshedProblem meshed;
  Stepper stepper;
  StepControl control; /* only with time.tolerance */
  SteadySolve steady_start;
  TableRanges tables;
  StepMonitor monitor;
  StepBalance balance;
  RangeMonitor range;
  Solution solution;
  int step_on_host;    /* whose whole state `solution` holds, or NO_STEP */
  json_t *description; /* of the model; every summary begins with it */
  bool initial_frame_is_due, frame_is_due, whole_row_is_due;
  int first_step; /* of this job */
  double loop_start, next_progress;
} TransientStudy;

static bool chooses_steps(const TransientStudy *transient) {
  return transient->meshed.model.problem->time.tolerance > 0;
}

/* A step with no weight on the capacity is the steady problem. */
static PetscErrorCode start_from_steady_state(TransientStudy *transient) {
  PetscFunctionBeginUser;
  Model *model = &transient->meshed.model;
  Stepper *stepper = &transient->stepper;
  SteadySolve *steady = &transient->steady_start;
  PetscCall(system_move_to(&stepper->system, (OperatorState){0, 0}));
  PetscCall(system_require_sound(&stepper->system));
  PetscCall(vector_copy(&stepper->system.fixed.values, &model->fixed_values));
  PetscCall(update_ghosts(&model->fixed_values));
  PetscCall(steady_solve_create(transient->study.context.physics, model, true, steady));
  PetscCall(steady_solve_run(steady, NULL, &(double){0}));
  PetscCheck(steady->report.converged, PETSC_COMM_WORLD, PETSC_ERR_FP,
             "%s: the steady state at t = 0 was not found: %s", value_label(model->problem->time.initial_origin).text,
             steady->report.stop_reason);
  PetscCall(vector_copy(&steady->solution.values, stepper->states));
  PetscCall(steady_solve_destroy(steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_initial_state(TransientStudy *transient, Interval *range) {
  PetscFunctionBeginUser;
  const Model *model = &transient->meshed.model;
  if (model->problem->time.starts_steady) PetscFunctionReturn(start_from_steady_state(transient));
  GhostedVector on_host;
  PetscCall(initial_state_create(model, &on_host));
  PetscCall(check_initial_heat(model, &on_host, range));
  PetscCall(vector_copy(&on_host, transient->stepper.states));
  PetscCall(vector_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One list of the saved numbers serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define PROGRESS_FORMAT(real) "{si s" real " s[" real real "] s{s" real " s" real " si} s{si s" real " s" real "}}"
#define PROGRESS_FIELDS(of, stepper)                                                                                   \
  "steps", of(stepper)->levels.steps, "time", of(stepper)->levels.time, "step_lengths",                                \
      of(stepper)->levels.lengths[0], of(stepper)->levels.lengths[1], "preconditioner", "time",                        \
      of(stepper)->preconditioned.time, "weight", of(stepper)->preconditioned.weight, "iterations",                    \
      of(stepper)->usual_iterations, "solve", "iterations", of(stepper)->report.iterations, "residual",                \
      of(stepper)->report.residual, "residual_floor", of(stepper)->report.residual_floor

static StateToSave save(const Study *study) {
  const TransientStudy *transient = (const TransientStudy *)study;
  const Stepper *stepper = &transient->stepper;
  json_t *progress = json_pack(PROGRESS_FORMAT("f"), PROGRESS_FIELDS(, stepper));
  json_object_set_new(progress, "range", range_monitor_save(&transient->range));
  const Problem *problem = study->model->problem;
  if (chooses_steps(transient)) json_object_set_new(progress, "control", step_control_save(&transient->control));
  if (problem->is_nonlinear) json_object_set_new(progress, "newton", nonlinear_solve_save(&stepper->nonlinear));
  if (problem->tables.count > 0)
    json_object_set_new(progress, "tables", table_ranges_save(study->model, &transient->tables));
  return (StateToSave){progress, stepper->levels.known_states, stepper->states, 0, NULL};
}

static PetscErrorCode restore(TransientStudy *transient, const SavedState *saved) {
  PetscFunctionBeginUser;
  const TimeSettings *time = &transient->meshed.model.problem->time;
  Stepper *stepper = &transient->stepper;
  const int unpacked = json_unpack(saved->progress, PROGRESS_FORMAT("F"), PROGRESS_FIELDS(&, stepper));
  stepper->data_time = stepper->levels.time;
  const bool has_rest = (!chooses_steps(transient) ||
                         step_control_restore(&transient->control, json_object_get(saved->progress, "control"))) &&
                        (!stepper->report.is_nonlinear ||
                         nonlinear_solve_restore(&stepper->nonlinear, json_object_get(saved->progress, "newton")));
  PetscCall(saved_state_require(saved, unpacked == 0 && has_rest, "its state is not complete"));
  table_ranges_restore(json_object_get(saved->progress, "tables"), &transient->tables);
  stepper->levels.known_states = saved->field_count;
  if (time->grid.end < stepper->levels.time * (1 - 1e-12))
    RefuseValue(value_find(time->origin, "end"), " is %g, but %s is already at t = %g", time->grid.end, saved->name,
                stepper->levels.time);
  PetscCall(restore_fields(&transient->meshed.model, saved, stepper->states));
  say("Going on after step %d, at t = %g, from %s", stepper->levels.steps, stepper->levels.time, saved->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Of steps that choose their lengths, it knows only whether there are any. */
static int steps_to_go(const TransientStudy *transient) {
  const TimeGrid grid = transient->meshed.model.problem->time.grid;
  const double time = transient->stepper.levels.time;
  return chooses_steps(transient) ? time < grid.end * (1 - 1e-12) : steps_left(grid, time);
}

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  Model *model = &transient->meshed.model;
  Stepper *stepper = &transient->stepper;
  PetscCall(meshed_problem_begin(&study->context, &transient->meshed));
  PetscCall(meshed_problem_complete(&transient->meshed));
  transient->solution = (Solution){.model = model, .quantities = &study->context.physics->quantities};
  transient->step_on_host = NO_STEP;
  PetscCall(vector_create(&model->host_layout, &transient->solution.values));
  PetscCall(vector_create(&model->host_layout, &transient->solution.reactions));
  PetscCall(stepper_create(model, stepper));
  Interval initial = EMPTY_INTERVAL;
  if (!saved) PetscCall(set_initial_state(transient, &initial));
  if (chooses_steps(transient)) PetscCall(step_control_create(stepper, &transient->control));
  if (saved) PetscCall(restore(transient, saved));
  PetscCall(stepper_begin(stepper));
  PetscCall(step_monitor_create(model, &transient->meshed.probes, &transient->monitor));
  PetscCall(step_balance_create(stepper, &transient->monitor.integrals, &transient->balance));
  PetscCall(range_monitor_create(stepper, initial, &transient->range));
  if (saved) range_monitor_restore(&transient->range, json_object_get(saved->progress, "range"));
  if (!saved) PetscCall(warn_of_unresolved_times(model));
  PetscCall(describe_model(model, &transient->description));
  PetscCall(device_synchronize(model->hardware.device));
  study->model = model;
  study->report = stepper->report;
  study->position = stepper->levels.time;
  study->has_state = true;
  study->is_finished = transient->frame_is_due = steps_to_go(transient) == 0;
  finish_setup(study);
  if (study->is_finished)
    warn(WARNING_NOTHING_SOLVED,
         "the checkpoint is at time.end already, so nothing was solved; to solve anew, run without --restart");
  transient->first_step = stepper->levels.steps;
  transient->loop_start = MPI_Wtime();
  transient->next_progress = transient->loop_start + PROGRESS_SECONDS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  Stepper *stepper = &transient->stepper;
  const Problem *problem = study->model->problem;
  const double start = MPI_Wtime();
  const double output_time = next_output_time(&problem->output, stepper->levels.time);
  const StepPlan plan = chooses_steps(transient) ? (StepPlan){0} : plan_fixed_step(stepper);
  const PetscErrorCode code =
      chooses_steps(transient) ? step_control_step(&transient->control) : stepper_step(stepper, &plan);
  study->position = code ? stepper->data_time : stepper->levels.time;
  PetscCall(code);
  PetscCall(stepper_warn_of_rounding(stepper));
  if (stepper->report.converged) PetscCall(range_monitor_step(&transient->range, stepper));
  PetscCall(device_synchronize(study->context.hardware.device));
  study->solve_seconds += MPI_Wtime() - start;
  study->report = stepper->report;
  study->is_finished = steps_to_go(transient) == 0;
  const int step = stepper->levels.steps;
  transient->initial_frame_is_due = step == 1;
  transient->frame_is_due = study->is_finished || step % problem->output.field_every == 0 ||
                            stepper->levels.time >= output_time * (1 - SAME_TIME);
  transient->whole_row_is_due = transient->frame_is_due || step == 1 || model_dof_count(study->model) <= WHOLE_ROW_DOFS;
  *outcome = (StepOutcome){.has_results = true,
                           .adds_row = study->report.converged,
                           .needs_checkpoint = step % problem->time.checkpoint_every == 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The step is the latest, or 0 right after the first. The model's expressions move to its time. */
static PetscErrorCode bring_to_host(TransientStudy *transient, int step) {
  PetscFunctionBeginUser;
  const Stepper *stepper = &transient->stepper;
  Solution *solution = &transient->solution;
  const bool is_latest = step == stepper->levels.steps;
  const GhostedVector *initial = chooses_steps(transient) ? transient->control.kept : &stepper->states[1];
  timed_code_set(&transient->meshed.model.code, is_latest ? stepper->data_time : 0);
  if (transient->step_on_host == step) PetscFunctionReturn(PETSC_SUCCESS);
  transient->step_on_host = step;
  PetscCall(vector_copy(is_latest ? stepper->states : initial, &solution->values));
  PetscCall(vector_copy(&stepper->reactions, &solution->reactions));
  PetscCall(update_ghosts(&solution->values));
  PetscCall(update_ghosts(&solution->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_step_balance(TransientStudy *transient, json_t *summary) {
  return step_balance_add(&transient->balance, &transient->stepper, &transient->monitor.integrals,
                          transient->solution.quantities->inflow_key, summary);
}

static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  Stepper *stepper = &transient->stepper;
  *summary = json_copy(transient->description);
  add_solve_report(&study->report, *summary);
  json_object_update_new(*summary, json_pack("{sf si}", "time", stepper->levels.time, "steps", stepper->levels.steps));
  if (chooses_steps(transient))
    json_object_set_new(*summary, "rejected_steps", json_integer(transient->control.rejected));
  *is_whole |= transient->whole_row_is_due;
  if (*is_whole) {
    PetscCall(bring_to_host(transient, stepper->levels.steps));
    table_ranges_update(study->model, transient->solution.values.values, &transient->tables);
    PetscCall(add_solution_results(&transient->solution, &transient->meshed.probes, NULL, *summary));
    PetscFunctionReturn(add_step_balance(transient, *summary));
  }
  const double start = MPI_Wtime();
  transient->step_on_host = NO_STEP;
  timed_code_set(&transient->meshed.model.code, stepper->data_time);
  table_ranges_update(study->model, NULL, &transient->tables);
  PetscCall(step_monitor_add_results(&transient->monitor, stepper->states, &stepper->reactions, &transient->solution,
                                     *summary));
  PetscCall(add_step_balance(transient, *summary));
  study->solve_seconds += MPI_Wtime() - start;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_solution(Study *study, const Solution **solution) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  PetscCall(linear_solver_destroy(&transient->stepper.solver)); /* the recovery takes its memory */
  PetscCall(bring_to_host(transient, transient->stepper.levels.steps));
  *solution = &transient->solution;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The initial state is due only after the first step, so that a run that fails at once replaces no earlier files. */
static PetscErrorCode take_frame(Study *study, Frame *frame) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  const TimeLevels *levels = &transient->stepper.levels;
  *frame = (Frame){0};
  if (transient->initial_frame_is_due) {
    transient->initial_frame_is_due = false;
    *frame = (Frame){.solution = &transient->solution};
  } else if (transient->frame_is_due) {
    transient->frame_is_due = false;
    *frame = (Frame){.solution = &transient->solution, .step = levels->steps, .time = levels->time};
  }
  if (frame->solution) PetscCall(bring_to_host(transient, frame->step));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool will_have_frame(const Study *study, int step) {
  const TransientStudy *transient = (const TransientStudy *)study;
  const int taken = transient->stepper.levels.steps, last = taken + steps_to_go(transient);
  const OutputSettings *output = &study->model->problem->output;
  const bool lies_ahead = step > taken || taken == 0;
  if (chooses_steps(transient)) return lies_ahead || step == last;
  return step == last || (lies_ahead && step < last && (step % output->field_every == 0 || output->time_count > 0));
}

/* The lines come ever more seldom, so that the log of a long job stays short. */
static void print_progress(Study *study, const json_t *summary) {
  (void)summary;
  TransientStudy *transient = (TransientStudy *)study;
  const TimeLevels *levels = &transient->stepper.levels;
  const int left = steps_to_go(transient), taken = levels->steps - transient->first_step;
  const double now = MPI_Wtime(), spent = now - transient->loop_start;
  if (taken == 0 || !study->report.converged || (left > 0 && now < transient->next_progress)) return;
  transient->next_progress = now + fmax(PROGRESS_SECONDS, spent / 20);
  if (chooses_steps(transient))
    say("  step %d, t = %g of %g, %.3g long, %d iterations, %d rejected so far", levels->steps, levels->time,
        study->model->problem->time.grid.end, levels->time - transient->control.kept_levels.time,
        study->report.iterations, transient->control.rejected);
  else
    say("  step %d of %d, t = %g, %d iterations, %s left", levels->steps, levels->steps + left, levels->time,
        study->report.iterations, duration_phrase(spent * left / taken).text);
}

/* A fresh run has warned of its steps before it took them. A restart repeats that here, so its summary is complete. */
static PetscErrorCode conclude(Study *study) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  if (transient->first_step > 0) PetscCall(warn_of_unresolved_times(study->model));
  warn_if_out_of_range(&transient->range);
  warn_of_table_ranges(study->model, &transient->tables);
  if (chooses_steps(transient) && study->is_finished) warn_if_range_fell_short(&transient->control);
  PetscCall(warn_if_unbalanced(&transient->balance, &transient->stepper));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  TransientStudy *transient = (TransientStudy *)study;
  json_decref(transient->description);
  PetscCall(range_monitor_destroy(&transient->range));
  PetscCall(step_balance_destroy(&transient->balance));
  PetscCall(step_monitor_destroy(&transient->monitor));
  PetscCall(steady_solve_destroy(&transient->steady_start));
  PetscCall(step_control_destroy(&transient->control));
  PetscCall(stepper_destroy(&transient->stepper));
  PetscCall(vector_destroy(&transient->solution.values));
  PetscCall(vector_destroy(&transient->solution.reactions));
  PetscCall(meshed_problem_destroy(&transient->meshed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const StudyType transient_study = {.bytes = sizeof(TransientStudy),
                                   .counter = "time",
                                   .position_phrase = "at t =",
                                   .has_series = true,
                                   .set_up = set_up,
                                   .advance = advance,
                                   .summarize = summarize,
                                   .take_solution = take_solution,
                                   .take_frame = take_frame,
                                   .will_have_frame = will_have_frame,
                                   .print_progress = print_progress,
                                   .conclude = conclude,
                                   .save = save,
                                   .destroy = destroy};
