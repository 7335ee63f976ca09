#include "study/loading/loading.h"
#include "device/memory.h"
#include "device/profile.h"
#include "ghost/exchange.h"

#include "model/deformation/plastic_strains.h"
#include "model/setup.h"
#include "problem/warnings.h"
#include "study/loading/highest_load.h"
#include "study/loading/step_cutting.h"
#include "study/meshed_problem.h"
#include "study/results/table_ranges.h"
#include "study/saved_fields.h"
#include "study/steady/flows.h"
#include "study/summary.h"

/* A checkpoint's fields. */
enum { DISPLACEMENT, LAST_CHANGE, PRECONDITIONED_SHAPE, FIELD_COUNT };

typedef struct {
  Study study;
  MeshedProblem meshed;
  Equilibrium equilibrium;
  DataTiming timing;
  StepCutting cutting;
  LoadStep step;
  TableRanges tables;
  HighestLoad highest;
  json_t *description, *extremes; /* of the model; and what the physics keeps of all steps */

  /* The latest equilibrium, on the host. */
  Solution solution;
  double *plastic_at_points, *plastic_at_nodes;
  GhostedVector fields[FIELD_COUNT]; /* they are the equilibrium's own */
  double residual, residual_floor;

  bool initial_frame_is_due, frame_is_due, shows_unloaded_body;
  int last_frame;
  int first_step; /* of this job */
} LoadingStudy;

PetscErrorCode require_fit_for_loading(const Physics *physics, const Model *model) {
  PetscFunctionBeginUser;
  if (model->regions[FACES].joints)
    RefuseValue(model->problem->loading.origin, " %s",
                "cannot stand with periodic sides that are turned or do not match");
  PetscCall(physics->null_space.refuse(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t plastic_bytes(const LoadingStudy *loading) {
  return loading->equilibrium.deformation.plastic_per_cell * loading->meshed.mesh.cell_count * sizeof(double);
}

static PetscErrorCode bring_to_host(LoadingStudy *loading) {
  PetscFunctionBeginUser;
  const Equilibrium *equilibrium = &loading->equilibrium;
  Solution *solution = &loading->solution;
  PetscCall(vector_copy(&equilibrium->u, &solution->values));
  PetscCall(vector_copy(&equilibrium->reactions, &solution->reactions));
  PetscCall(update_ghosts(&solution->values));
  PetscCall(update_ghosts(&solution->reactions));
  if (plastic_bytes(loading) == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(memory_transfer(solution->model->hardware.device, loading->plastic_at_points,
                            equilibrium->deformation.earlier_plastic, plastic_bytes(loading)));
  carry_plastic_strains_to_nodes(solution->model, loading->plastic_at_points, loading->plastic_at_nodes);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One list of the saved numbers serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define PROGRESS_FORMAT(real)                                                                                          \
  "{si si si si s" real " s" real " s" real " s" real " s" real " s[" real real real real "] s" real " s" real "}"
#define PROGRESS_FIELDS(of, loading, end)                                                                              \
  "steps", of(loading)->cutting.steps, "rejected_steps", of(loading)->cutting.rejected, "iterations",                  \
      of(loading)->cutting.iterations, "newton_iterations", of(loading)->cutting.newton_iterations, "time",            \
      of(loading)->equilibrium.time, "earlier_time", of(loading)->equilibrium.earlier_time, "end", of end,             \
      "step_length", of(loading)->cutting.length, "unstable_from", of(loading)->cutting.unstable_from, "largest",      \
      of(loading)->equilibrium.largest.norm, of(loading)->equilibrium.largest.scaled_norm,                             \
      of(loading)->equilibrium.largest_load, of(loading)->equilibrium.largest_fixed, "residual",                       \
      of(loading)->residual, "residual_floor", of(loading)->residual_floor

static int saved_field_count(const LoadingStudy *loading) {
  return loading->equilibrium.solver.is_deformed ? FIELD_COUNT : PRECONDITIONED_SHAPE;
}

static StateToSave save(const Study *study) {
  const LoadingStudy *loading = (const LoadingStudy *)study;
  const Problem *problem = study->model->problem;
  json_t *progress = json_pack(PROGRESS_FORMAT("f"), PROGRESS_FIELDS(, loading, problem->loading.end));
  json_object_update_new(progress, json_pack("{so so so so}", "highest", highest_load_save(&loading->highest), "solver",
                                             tangent_solver_save(&loading->equilibrium.solver), "extremes",
                                             json_deep_copy(loading->extremes), "tables",
                                             table_ranges_save(study->model, &loading->tables)));
  return (StateToSave){progress, saved_field_count(loading), loading->fields,
                       (int)loading->equilibrium.deformation.plastic_per_cell, loading->plastic_at_points};
}

static PetscErrorCode restore(LoadingStudy *loading, const SavedState *saved) {
  PetscFunctionBeginUser;
  const Model *model = &loading->meshed.model;
  const LoadSteps *steps = &model->problem->loading;
  Equilibrium *equilibrium = &loading->equilibrium;
  double end = 0;
  const bool is_whole = json_unpack(saved->progress, PROGRESS_FORMAT("F"), PROGRESS_FIELDS(&, loading, end)) == 0 &&
                        tangent_solver_restore(&equilibrium->solver, json_object_get(saved->progress, "solver")) &&
                        json_object_update(loading->extremes, json_object_get(saved->progress, "extremes")) == 0 &&
                        highest_load_restore(&loading->highest, json_object_get(saved->progress, "highest")) &&
                        saved->field_count == saved_field_count(loading) && loading->cutting.length > 0 &&
                        (size_t)saved->history_per_cell == equilibrium->deformation.plastic_per_cell;
  PetscCall(saved_state_require(saved, is_whole, "its state is not complete"));
  table_ranges_restore(json_object_get(saved->progress, "tables"), &loading->tables);
  if (steps->has_ramp && end != steps->end)
    RefuseValue(value_find(steps->section, "end"), " has changed from %g, and with it the loads that grow as t / end",
                end);
  if (steps->end < equilibrium->time * (1 - SAME_TIME))
    RefuseValue(value_find(steps->section, "end"), " is %g, but %s is already at t = %g", steps->end, saved->name,
                equilibrium->time);

  PetscCall(restore_fields(model, saved, loading->fields));
  if (saved->history_per_cell > 0)
    PetscCall(saved->read_history(saved, model->mesh->first_cell, model->mesh->cell_count, loading->plastic_at_points));
  if (plastic_bytes(loading) > 0)
    PetscCall(memory_transfer(model->hardware.device, equilibrium->deformation.earlier_plastic,
                              loading->plastic_at_points, plastic_bytes(loading)));
  loading->cutting.length = fmin(loading->cutting.length, model->problem->time.grid.step);
  say("Going on after step %d, at t = %g, from %s", loading->cutting.steps, equilibrium->time, saved->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_solution(const Study *study, Solution *solution) {
  PetscFunctionBeginUser;
  *solution = (Solution){.model = study->model, .quantities = &study->context.physics->quantities};
  PetscCall(vector_create(&study->model->host_layout, &solution->values));
  PetscCall(vector_create(&study->model->host_layout, &solution->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_at_end(const LoadingStudy *loading) {
  return loading->equilibrium.time >= loading->meshed.model.problem->loading.end * (1 - SAME_TIME);
}

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  Model *model = &loading->meshed.model;
  Equilibrium *equilibrium = &loading->equilibrium;
  PetscCall(meshed_problem_begin(&study->context, &loading->meshed));
  PetscCall(meshed_problem_complete(&loading->meshed));
  PetscCall(require_fit_for_loading(study->context.physics, model));
  study->model = model;
  PetscCall(equilibrium_create(model, equilibrium));
  PetscCall(data_timing_create(model, &loading->timing));
  PetscCall(create_solution(study, &loading->solution));
  PetscCall(memory_allocate(ON_HOST, plastic_bytes(loading), &loading->plastic_at_points));
  if (plastic_bytes(loading) > 0)
    PetscCall(memory_allocate(ON_HOST,
                              sizeof(double) * PLASTIC_ENTRIES * model->dofs.per_cell * model->mesh->cell_count,
                              &loading->plastic_at_nodes));
  model->regions[CELLS].plastic_strains = loading->plastic_at_nodes;
  loading->fields[DISPLACEMENT] = equilibrium->u;
  loading->fields[LAST_CHANGE] = equilibrium->change;
  loading->fields[PRECONDITIONED_SHAPE] = equilibrium->solver.shape;
  loading->extremes = json_object();
  loading->cutting.length = model->problem->time.grid.step;
  if (saved) PetscCall(restore(loading, saved));
  PetscCall(equilibrium_begin(equilibrium));
  if (saved) PetscCall(bring_to_host(loading));
  PetscCall(describe_model(model, &loading->description));
  PetscCall(device_synchronize(model->hardware.device));

  PC pc;
  PetscCall(KSPGetPC(equilibrium->solver.linear.ksp, &pc));
  PetscCall(preconditioner_get_type(pc, &equilibrium->newton.report.preconditioner));
  study->report.preconditioner = equilibrium->newton.report.preconditioner;
  study->position = equilibrium->time;
  study->has_state = true;
  study->is_finished = loading->frame_is_due = is_at_end(loading);
  loading->first_step = loading->cutting.steps;
  finish_setup(study);
  if (study->is_finished)
    warn(WARNING_NOTHING_SOLVED,
         "the checkpoint is at loading.end already, so nothing was solved; to solve anew, run without --restart");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  const Problem *problem = study->model->problem;
  const double start = MPI_Wtime(), output_time = next_output_time(&problem->output, loading->equilibrium.time);
  const PetscErrorCode code =
      take_load_step(&loading->equilibrium, &loading->timing, &loading->cutting, &loading->step);
  study->position = study->model->code.time;
  PetscCall(code);
  PetscCall(device_synchronize(study->context.hardware.device));
  study->solve_seconds += MPI_Wtime() - start;
  study->report = loading->step.report;
  const int step = loading->cutting.steps;
  if (!study->report.converged) {
    study->report.stop_reason = loading->step.failure.text;
    study->report.explains_itself = study->is_finished = true;
    study->keeps_last_state = step > 0;
    loading->frame_is_due = loading->last_frame != step;
    *outcome = (StepOutcome){0};
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  loading->residual = study->report.residual, loading->residual_floor = study->report.residual_floor;
  if (loading->step.turns)
    ProfileStageCall(STAGE_RESULTS, highest_load_assess(&loading->highest, study->context.physics,
                                                        &loading->meshed.model, &loading->solution));
  PetscCall(bring_to_host(loading));
  study->is_finished = is_at_end(loading);
  loading->initial_frame_is_due = step == 1;
  loading->frame_is_due =
      study->is_finished || step % problem->output.field_every == 0 || study->position >= output_time * (1 - SAME_TIME);
  *outcome = (StepOutcome){
      .has_results = true, .adds_row = true, .needs_checkpoint = step % problem->loading.checkpoint_every == 0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_force_balance(LoadingStudy *loading, json_t *summary) {
  PetscFunctionBeginUser;
  const Model *model = &loading->meshed.model;
  GhostedVector load;
  Loads loads;
  Flows flows;
  PetscCall(vector_create(&model->host_layout, &load));
  PetscCall(vector_copy(&loading->equilibrium.load, &load));
  PetscCall(loads_create(model, &load, loading->equilibrium.scratch, &loads));
  PetscCall(measure_flows(&loads, &loading->solution, &flows));
  add_balance(model->problem, &flows.balance, summary);
  PetscCall(loads_destroy(&loads));
  PetscCall(vector_destroy(&load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The iterations are those of the whole run, and the residual is that of the latest equilibrium. */
static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  const StepCutting *cutting = &loading->cutting;
  *summary = json_copy(loading->description);
  add_solve_report(&(SolveReport){.converged = study->report.converged,
                                  .preconditioner = study->report.preconditioner,
                                  .iterations = cutting->iterations,
                                  .residual = loading->residual,
                                  .residual_floor = loading->residual_floor,
                                  .is_nonlinear = true,
                                  .newton_iterations = cutting->newton_iterations},
                   *summary);
  json_object_update_new(*summary, json_pack("{sf si si}", "time", loading->equilibrium.time, "steps", cutting->steps,
                                             "rejected_steps", cutting->rejected));
  table_ranges_update(study->model, loading->solution.values.values, &loading->tables);
  PetscCall(add_solution_results(&loading->solution, &loading->meshed.probes, NULL, *summary));
  if (loading->equilibrium.deformation.plastic_per_cell > 0)
    PetscCall(add_plastic_results(study->model, loading->plastic_at_points, *summary));
  study->context.physics->keep_extremes(*summary, loading->extremes);
  highest_load_note(&loading->highest, *summary);
  add_highest_peak(&loading->highest, *summary);
  *is_whole |= study->is_finished;
  if (*is_whole && cutting->steps > 0) PetscCall(add_force_balance(loading, *summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_solution(Study *study, const Solution **solution) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  PetscCall(linear_solver_destroy(&loading->equilibrium.solver.linear)); /* the recovery takes its memory */
  loading->solution.earlier_energy = loading->highest.energy;
  *solution = &loading->solution;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_last_frame(Study *study, Frame *frame) {
  *frame = (Frame){.solution = &((LoadingStudy *)study)->solution};
  return PETSC_SUCCESS;
}

/* The unloaded body is due only after the first step, so that a run that fails at once replaces no earlier files. */
static PetscErrorCode take_due_frame(Study *study, Frame *frame) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  Model *model = &loading->meshed.model;
  *frame = (Frame){0};
  if (loading->initial_frame_is_due) {
    const size_t count = (size_t)PLASTIC_ENTRIES * model->dofs.per_cell * model->mesh->cell_count;
    loading->initial_frame_is_due = false;
    loading->shows_unloaded_body = true;
    timed_code_set(&model->code, 0);
    PetscCall(vector_zero(&loading->solution.values));
    if (loading->plastic_at_nodes) PetscCall(PetscArrayzero(loading->plastic_at_nodes, count));
    *frame = (Frame){.solution = &loading->solution};
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  timed_code_set(&model->code, loading->equilibrium.time);
  if (loading->shows_unloaded_body) PetscCall(bring_to_host(loading));
  if (loading->frame_is_due) {
    loading->last_frame = loading->cutting.steps;
    *frame = (Frame){.solution = &loading->solution, .step = loading->last_frame, .time = loading->equilibrium.time};
  }
  loading->frame_is_due = loading->shows_unloaded_body = false;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool will_have_frame(const Study *study, int step) {
  const int taken = ((const LoadingStudy *)study)->cutting.steps;
  return step > taken || taken == 0 || (step == taken && study->is_finished);
}

static void print_progress(Study *study, const json_t *summary) {
  const LoadingStudy *loading = (const LoadingStudy *)study;
  if (loading->cutting.steps == loading->first_step) return;
  say("  step %d, t = %g of %g: largest displacement %.4g, %d Newton steps, %d iterations", loading->cutting.steps,
      loading->equilibrium.time, study->model->problem->loading.end,
      number_at(json_object_get(summary, "max"), "value"), loading->step.report.newton_iterations,
      loading->step.report.iterations);
}

static PetscErrorCode conclude(Study *study) {
  PetscFunctionBeginUser;
  const LoadingStudy *loading = (const LoadingStudy *)study;
  highest_load_conclude(&loading->highest);
  if (loading->cutting.unstable_from > 0)
    warn(WARNING_BIFURCATION,
         "the body has passed a bifurcation just before t = %.4g. From there on the equilibrium is not stable, and a "
         "real body would buckle; add a small side load or a slight crookedness to follow that",
         loading->cutting.unstable_from);
  warn_of_table_ranges(study->model, &loading->tables);
  PetscCall(study->context.physics->warn_of_extremes(study->model, loading->extremes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  LoadingStudy *loading = (LoadingStudy *)study;
  json_decref(loading->description);
  json_decref(loading->extremes);
  highest_load_destroy(&loading->highest);
  PetscCall(data_timing_destroy(&loading->timing));
  PetscCall(equilibrium_destroy(&loading->equilibrium));
  PetscCall(vector_destroy(&loading->solution.values));
  PetscCall(vector_destroy(&loading->solution.reactions));
  PetscCall(memory_free(ON_HOST, &loading->plastic_at_points));
  PetscCall(memory_free(ON_HOST, &loading->plastic_at_nodes));
  PetscCall(meshed_problem_destroy(&loading->meshed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define COMMON_MEMBERS                                                                                                 \
  .bytes = sizeof(LoadingStudy), .counter = "time", .position_phrase = "at t =", .set_up = set_up, .advance = advance, \
  .summarize = summarize, .take_solution = take_solution, .print_progress = print_progress, .conclude = conclude,      \
  .save = save, .destroy = destroy

const StudyType loading_study = {COMMON_MEMBERS, .take_frame = take_last_frame};
const StudyType loading_series_study = {COMMON_MEMBERS, .has_series = true, .take_frame = take_due_frame,
                                        .will_have_frame = will_have_frame};
