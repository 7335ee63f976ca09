#include "app/run.h"
#include "app/checkpoint/restart.h"
#include "app/coupled/second_part.h"
#include "app/output/field/series.h"
#include "app/output/history.h"
#include "app/output/line_files.h"
#include "app/petsc_options.h"
#include "app/stop.h"
#include "device/gpu.h"
#include "device/node.h"
#include "device/profile.h"
#include "model/measure/json.h"
#include "problem/output/derived.h"
#include "problem/warnings.h"
#include "study/results/assessment.h"

typedef struct {
  Study *study;
  const Problem *problem;
  Directory *directory;
  History history;
  Series series;
  bool owns_checkpoint; /* any checkpoint in the directory is this run's, and so is the history */
  json_t *summary;      /* of the latest state */
  bool summary_is_whole;
  const char *stopped_by; /* NULL unless the run was asked to stop */
  NodalField nodal;       /* of a single solve; it has cells once it is computed */
  const json_int_t *case_checksum;
  json_t *line_tables; /* of the latest state that was assessed */
  SecondPart second;
} Run;

static bool has_sound_state(const Study *study) { return study->report.converged || study->keeps_last_state; }

/* That of the study, which in a coupled problem is a part of the run's. */
static json_t *own_summary(const Run *run) {
  return run->problem->follower ? json_object_get(run->summary, run->problem->whole_equation->part_names[LEADER])
                                : run->summary;
}

static PetscErrorCode add_costs(Run *run) {
  PetscFunctionBeginUser;
  const Study *study = run->study;
  double bytes[2] = {process_peak_bytes(), (double)gpu_peak_bytes()};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  const double total = MPI_Wtime() - study->context.start;
  json_object_set_new(run->summary, "seconds",
                      json_pack("{sf sf sf sf}", "setup", study->setup_seconds, "solve", study->solve_seconds, "output",
                                total - study->setup_seconds - study->solve_seconds, "total", total));
  json_object_set_new(run->summary, "memory",
                      json_pack("{sI sI}", "host_bytes", (json_int_t)bytes[0], "device_bytes", (json_int_t)bytes[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Only the last summary has all the numbers that an expression may need, so only that one warns. */
static PetscErrorCode add_derived(Run *run, bool warns) {
  PetscFunctionBeginUser;
  const Value *root = run->problem->document.root;
  if (!value_find(value_find(root, "output"), "derive")) PetscFunctionReturn(PETSC_SUCCESS);
  json_t *numbers = json_object(), *derived;
  add_flat_numbers(run->summary, numbers);
  PetscCall(evaluate_derived(root, run->problem->whole_equation, &run->problem->tables, numbers, warns, &derived));
  json_object_set_new(run->summary, "derived", derived);
  json_decref(numbers);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The field of a single solve shows the fluxes that are assessed, so one recovery serves both. */
static PetscErrorCode assess(Run *run) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  const Solution *solution;
  PetscCall(study->type->take_solution(study, &solution));
  if (!solution) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(profile_stage_begin(STAGE_RESULTS));
  PetscCall(assess_solution(study->context.physics, solution,
                            study->type->has_series || study->type->has_full_rows ? NULL : &run->nodal,
                            own_summary(run), &run->line_tables));
  if (run->problem->follower) join_lines(&run->second, run->summary, run->line_tables);
  PetscCall(profile_stage_end());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(Run *run, bool must_be_whole) {
  PetscFunctionBeginUser;
  json_decref(run->summary);
  run->summary = NULL;
  run->summary_is_whole = must_be_whole;
  PetscCall(profile_stage_begin(STAGE_RESULTS));
  ProfileCall(EVENT_RESULTS, run->study->type->summarize(run->study, &run->summary_is_whole, &run->summary));
  PetscCall(profile_stage_end());
  if (run->problem->follower) run->summary = join_summaries(&run->second, run->study, run->summary);
  const bool has_full_rows = run->study->type->has_full_rows;
  if (has_full_rows && run->study->report.converged) PetscCall(assess(run));
  if (run->study->type->counter) PetscCall(add_derived(run, false));
  if (has_full_rows) PetscCall(add_costs(run));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void print_progress(const Run *run) {
  if (run->study->type->print_progress) run->study->type->print_progress(run->study, own_summary(run));
}

static void remove_earlier_results(Directory *directory) {
  directory_remove(directory, CHECKPOINT_FILE);
  remove_summary_companions(directory);
  directory_remove(directory, SUMMARY_FILE);
}

/* A fresh run's first row replaces the earlier run's history, which leaves that run's checkpoint of no use. An earlier
 * case must no longer pass as finished either. */
static PetscErrorCode add_row(Run *run) {
  if (!run->owns_checkpoint) directory_remove(run->directory, CHECKPOINT_FILE);
  if (!run->owns_checkpoint && run->case_checksum) remove_earlier_results(run->directory);
  run->owns_checkpoint = true;
  return history_append(&run->history, run->study->position, run->summary);
}

/* The first frame of a series replaces the fields of an earlier run, so that run's other results go with them. */
static PetscErrorCode begin_series(Run *run) {
  PetscFunctionBeginUser;
  remove_earlier_results(run->directory);
  PetscCall(directory_draft_problem(run->directory, run->problem));
  PetscCall(directory_publish(run->directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_due_frames(Run *run) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  PetscCall(series_publish_if_done(&run->series));
  while (study->type->has_series && has_sound_state(study)) {
    Frame frame;
    PetscCall(study->type->take_frame(study, &frame));
    if (!frame.solution) break;
    if (run->problem->follower) PetscCall(second_part_solve(&run->second, study, &frame));
    if (!has_sound_state(study)) break;
    if (frame.step == 0) PetscCall(begin_series(run));
    if (run->problem->output.field != FIELD_NONE) PetscCall(series_add(&run->series, &frame));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode save(Run *run) {
  PetscFunctionBeginUser;
  const Study *study = run->study;
  if (!study->type->save) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(series_finish(&run->series));
  const StateToSave state = study->type->save(study);
  if (study->type->has_series) json_object_set_new(state.progress, "last_field", json_integer(run->series.last_step));
  if (run->problem->follower) json_object_set_new(state.progress, "follower", second_part_save(&run->second));
  PetscCall(history_sync(&run->history));
  ProfileCall(EVENT_WRITE_CHECKPOINT, restart_save(run->directory, study->model, state, study->is_finished));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The fields and the row are written before the checkpoint, so a restart finds all that precedes it. A stop is heeded
 * only after a step, so a job that is queued again and again always gets further. */
static PetscErrorCode take_step(Run *run) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  StepOutcome outcome;
  ProfileStageCall(STAGE_SOLVE, study->type->advance(study, &outcome));
  if (study->report.converged && run->problem->follower && !study->type->has_series) {
    Frame frame;
    PetscCall(study->type->take_frame(study, &frame));
    PetscCall(second_part_solve(&run->second, study, &frame));
  }
  if (has_sound_state(study)) ProfileStageCall(STAGE_OUTPUT, write_due_frames(run));
  const bool converged = study->report.converged;
  if (outcome.has_results) PetscCall(summarize(run, false));
  if (outcome.adds_row) ProfileStageCall(STAGE_OUTPUT, add_row(run));
  if (converged && !study->is_finished) PetscCall(stop_requested(&run->stopped_by));
  if (has_sound_state(study) && (outcome.needs_checkpoint || study->is_finished || run->stopped_by))
    ProfileStageCall(STAGE_OUTPUT, save(run));
  if (outcome.has_results) print_progress(run);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Data may prove unsound only at a later time or on a finer mesh. Files have been written by then, so the run has
 * failed on its way; a refusal would promise that nothing was touched. */
static PetscErrorCode fail_on_the_way(const Study *study, PetscErrorCode code) {
  PetscFunctionBeginUser;
  PetscCheck(code != PETSC_ERR_USER_INPUT, PETSC_COMM_WORLD, PETSC_ERR_FP, "%s (%s %g)", last_error_message().text,
             study->type->position_phrase, study->position);
  PetscFunctionReturn(code);
}

/* Before the set-up, which may be long. */
static PetscErrorCode reserve_files(const Run *run) {
  PetscFunctionBeginUser;
  const StudyType *type = run->study->type;
  const bool wants_field = run->problem->output.field != FIELD_NONE;
  const bool is_written[OUTPUT_FILE_COUNT] = {[FIELD_FILE] = wants_field && !type->has_series,
                                              [SERIES_FILE] = wants_field && type->has_series,
                                              [HISTORY_FILE] = type->counter != NULL,
                                              [CHECKPOINT_FILE] = type->save != NULL,
                                              [PROBLEM_FILE] = true,
                                              [SUMMARY_FILE] = true};
  for (int file = 0; file < OUTPUT_FILE_COUNT; file++)
    if (is_written[file]) PetscCall(directory_reserve(run->directory, file));
  PetscCall(line_files_reserve(run->directory, &run->problem->output));
  if (wants_field || type->save)

    PetscCall(directory_try_writing(run->directory, wants_field ? FIELD_FILE : CHECKPOINT_FILE));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Before the solve, which may be long. Later meshes and checkpoints may be larger. */
static PetscErrorCode try_disk_space(const Run *run) {
  PetscFunctionBeginUser;
  const Study *study = run->study;
  if (!study->model) PetscFunctionReturn(PETSC_SUCCESS);
  if (run->problem->output.field != FIELD_NONE)
    PetscCall(directory_try_space(run->directory, FIELD_FILE, field_file_bytes(study->model)));
  if (study->type->save)
    PetscCall(directory_try_space(run->directory, CHECKPOINT_FILE,
                                  sizeof(double) * saved_values_per_cell(run->problem) *
                                      study->model->mesh->global_cell_count));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `saved` is NULL for a fresh start. */
static PetscErrorCode set_up(Run *run, const SavedState *saved) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  PetscCall(reserve_files(run));
  PetscCall(study->type->set_up(study, saved));
  if (run->problem->follower) PetscCall(second_part_set_up(&run->second, study));
  if (study->type->has_series && run->problem->output.field != FIELD_NONE)
    PetscCall(series_reserve(&run->series, study));
  PetscCall(try_disk_space(run));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode resume(Run *run, Checkpoint *checkpoint) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  const SavedState *saved = &checkpoint->saved;
  const bool knows_fields =
      !study->type->has_series || json_unpack(saved->progress, "{si}", "last_field", &run->series.last_step) == 0;
  PetscCall(saved_state_require(saved, knows_fields, "its state is not complete"));
  PetscCall(set_up(run, saved));
  const bool knows_follower =
      !run->problem->follower || second_part_restore(&run->second, json_object_get(saved->progress, "follower"));
  PetscCall(saved_state_require(saved, knows_follower, "its state is not complete"));
  PetscCall(checkpoint_close(checkpoint));
  PetscCall(summarize(run, false));
  print_progress(run);
  PetscCall(history_resume(&run->history, study->position, run->summary));
  if (!study->is_finished || !study->report.converged) PetscFunctionReturn(PETSC_SUCCESS);
  ProfileStageCall(STAGE_OUTPUT, write_due_frames(run));
  if (run->problem->follower) PetscCall(summarize(run, false));
  ProfileStageCall(STAGE_OUTPUT, save(run));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void print_summary(const Physics *physics, const json_t *summary) {
  static const char *const scalars[][2] = {{"mass", "mass"},
                                           {"integral", "integral"},
                                           {"l2_norm", "L2 norm"},
                                           {"energy", "energy"},
                                           {"relative_error", "relative error"},
                                           {"l2_error", "L2 error"},
                                           {"h1_error", "H1 error"}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(scalars); k++)
    if (json_object_get(summary, scalars[k][0]))
      say("  %-18s %s", scalars[k][1], number_phrase(summary, scalars[k][0]).text);
  if (json_object_get(summary, "max")) physics->print_results(summary);
}

static void print_results(const Run *run) {
  const char *const *parts = run->problem->whole_equation->part_names;
  if (run->problem->follower) say("The %s results:", parts[LEADER]);
  print_summary(run->study->context.physics, own_summary(run));
  if (run->problem->follower) say("The %s results:", parts[FOLLOWER]);
  if (run->problem->follower) print_summary(run->second.follower.physics, run->second.summary);
  const char *name;
  json_t *derived = json_object_get(run->summary, "derived"), *unused;
  json_object_foreach (derived, name, unused) say("  derived %-10s %s", name, number_phrase(derived, name).text);
}

static PetscErrorCode write_last_files(Run *run) {
  PetscFunctionBeginUser;
  Study *study = run->study;
  const StudyType *type = study->type;
  Directory *directory = run->directory;
  PetscCall(series_finish(&run->series));
  const bool wants_field = run->problem->output.field != FIELD_NONE;
  const bool with_field = wants_field && !type->has_series && (has_sound_state(study) || study->has_partial_field) &&
                          !study->has_no_field && !run->stopped_by;
  if (with_field) {
    Frame frame;
    PetscCall(type->take_frame(study, &frame));
    if (run->nodal.cells) frame.nodal = &run->nodal;
    if (run->problem->follower) frame.follower = &run->second.frame;
    FieldFile *file;
    PetscCall(profile_begin(EVENT_WRITE_FIELD));
    PetscCall(field_file_start(directory, FIELD_FILE, &frame, &file));
    PetscCall(field_file_finish(&file));
    PetscCall(profile_end(EVENT_WRITE_FIELD));
  }
  PetscCall(directory_draft_problem(directory, run->problem));
  PetscCall(add_costs(run));
  PetscCall(directory_draft_json(directory, SUMMARY_FILE, run->summary));
  remove_summary_companions(directory);
  PetscCall(directory_publish(directory));
  json_t *lines = json_object_get(run->summary, "lines");
  if (lines) PetscCall(line_files_write(directory, run->line_tables));
  if (with_field) series_remove(directory);
  if (!type->counter) directory_remove_history(directory);
  const bool with_series = wants_field && type->has_series && run->owns_checkpoint;
  say("Wrote %s: summary.json, problem.yaml%s%s%s (%.2f s in all)", directory->path.text,
      json_object_size(lines) ? ", a .csv file for each line" : "",
      type->counter && run->owns_checkpoint ? ", history.csv" : "",
      with_field    ? ", solution.vtu"
      : with_series ? ", solution.pvd"
                    : "",
      MPI_Wtime() - study->context.start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void mark_finished_case(Run *run) {
  json_t *mark = json_pack("{sI}", "checksum", *run->case_checksum);
  if (run->study->type->counter) json_object_set_new(mark, run->study->type->counter, json_real(run->study->position));
  json_object_set_new(run->summary, "finished_case", mark);
}

static PetscErrorCode conclude(Run *run, ExitStatus *status) {
  PetscFunctionBeginUser;
  const SolveReport *report = &run->study->report;
  if (!run->summary_is_whole) PetscCall(fail_on_the_way(run->study, summarize(run, true)));
  if (has_sound_state(run->study) && run->study->type->conclude) PetscCall(run->study->type->conclude(run->study));
  const bool is_solved = has_sound_state(run->study) && !run->stopped_by;
  if (is_solved && !run->study->type->has_full_rows) PetscCall(assess(run));
  if (is_solved) PetscCall(add_derived(run, true));
  if (is_solved) print_results(run);
  release_warnings();
  second_part_conclude(&run->second);
  PetscCall(warn_of_unused_options());
  if (run->stopped_by) json_object_set_new(run->summary, "stopped_by", json_string(run->stopped_by));
  if (is_solved && report->converged && run->case_checksum) mark_finished_case(run);
  json_object_set_new(run->summary, "warnings", list_warnings());
  ProfileStageCall(STAGE_OUTPUT, write_last_files(run));
  *status = !report->converged ? EXIT_NOT_CONVERGED : run->stopped_by ? EXIT_STOPPED : EXIT_SOLVED;
  /* The batch scripts look for this line. */
  if (run->stopped_by) say("Stopped by %s, with a checkpoint; --restart goes on", run->stopped_by);
  if (!report->converged && report->explains_itself && is_first_rank())
    fprintf(stderr, "%s: not converged: %s\n", run->problem->path, report->stop_reason);
  else if (!report->converged && is_first_rank())
    fprintf(stderr, "%s: not converged: the residual is %.1e after %d iterations: %s\n", run->problem->path,
            report->residual, report->iterations, report->stop_reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode drive(Run *run, Checkpoint *checkpoint, ExitStatus *status) {
  PetscFunctionBeginUser;
  const Study *study = run->study;
  ProfileStageCall(STAGE_SETUP, checkpoint->file ? resume(run, checkpoint) : set_up(run, NULL));
  while (study->report.converged && !study->is_finished && !run->stopped_by) {
    const bool is_under_way = study->has_state;
    if (is_under_way) stop_on_termination();
    const PetscErrorCode code = take_step(run);
    PetscCall(is_under_way ? fail_on_the_way(study, code) : code);
  }
  PetscCall(conclude(run, status));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_study(Study *study, Directory *directory, Checkpoint *checkpoint, const json_int_t *case_checksum,
                         RunOutcome *outcome) {
  PetscFunctionBeginUser;
  Run run = {.study = study,
             .problem = study->context.domain->problem,
             .directory = directory,
             .history = {.directory = directory, .counter = study->type->counter},
             .series = {.directory = directory, .last_step = NO_FIELD},
             .owns_checkpoint = checkpoint->file,
             .case_checksum = case_checksum};
  const PetscErrorCode code = drive(&run, checkpoint, &outcome->status);
  /* All ranks refuse data together, so they can still finish the last field. */
  if (is_problems_own_error(code)) PetscCall(series_finish(&run.series));
  if (!code) outcome->summary = json_incref(run.summary);
  if (!code || is_problems_own_error(code)) PetscCall(second_part_destroy(&run.second));
  json_decref(run.summary);
  json_decref(run.line_tables);
  history_destroy(&run.history);
  PetscFunctionReturn(code);
}
