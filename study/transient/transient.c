/* The time loop, with its rows, fields and checkpoints. */
#include "app/output/series.h"
#include "app/run.h"
#include "app/stop.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "model/cell_values.h"
#include "study/transient/step_monitor.h"
#include "study/transient/stepper.h"

/* Up to this size every row has the sums over the cells; they take the host longer than a step takes the GPU. */
enum { WHOLE_ROW_DOFS = 100000 };
static const double PROGRESS_SECONDS = 2;

typedef struct {
  Run *run;
  const Problem *problem;
  Stepper stepper;
  StepMonitor monitor;
  Series series;
  Solution solution;
  json_t *constants; /* what every summary begins with */
  bool is_whole;     /* the solution and the summary, for the latest state */
  int first_step;    /* of this job */
  double loop_start, next_progress;
} March;

static PetscErrorCode set_state(March *march, int state, const double *of_cells) {
  PetscFunctionBeginUser;
  GhostedVector on_host;
  PetscCall(transfer_to_dofs(march->solution.model, of_cells, &on_host));
  PetscCall(vector_copy(&on_host, &march->stepper.states[state]));
  PetscCall(vector_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_initial_state(March *march) {
  PetscFunctionBeginUser;
  const Model *model = march->solution.model;
  double *values;
  PetscCall(PetscMalloc1((size_t)model->mesh->cell_count * model->dofs.per_cell, &values));
  compiler_set_time(march->problem->compiler, 0);
  PetscCall(interpolate_on_cells(model, &march->problem->time.initial, march->problem->time.initial_origin, values));
  PetscCall(set_state(march, 0, values));
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

#define PROGRESS_FORMAT(real) "{si s" real " s[" real real "] s{s" real " s" real " si} si s{si s" real " s" real "}}"
#define PROGRESS_FIELDS(of, march, pace, report)                                                                       \
  "steps", of(pace)->steps, "time", of(pace)->time, "step_lengths", of(pace)->lengths[0], of(pace)->lengths[1],        \
      "preconditioner", "time", of(pace)->preconditioned.time, "weight", of(pace)->preconditioned.weight,              \
      "iterations", of(pace)->usual_iterations, "last_field", of(march)->series.last_step, "solve", "iterations",      \
      of(report)->iterations, "residual", of(report)->residual, "residual_floor", of(report)->residual_floor

static PetscErrorCode save(March *march, bool is_last) {
  PetscFunctionBeginUser;
  const Stepper *stepper = &march->stepper;
  json_t *progress = json_pack(PROGRESS_FORMAT("f"), PROGRESS_FIELDS(, march, &stepper->pace, &stepper->report));
  PetscCall(history_reach_disk(&march->run->history));
  PetscCall(restart_save(&march->run->directory, march->solution.model, progress, is_last, stepper->pace.known_states,
                         stepper->states));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore_states(March *march, const Checkpoint *checkpoint) {
  PetscFunctionBeginUser;
  const Mesh *mesh = march->solution.model->mesh;
  Cell *cells;
  double *values;
  PetscCall(restart_require_width(checkpoint, march->problem));
  PetscCall(PetscMalloc2(mesh->cell_count, &cells, (size_t)mesh->cell_count * checkpoint->width, &values));
  bool is_same = checkpoint->cell_count == mesh->global_cell_count;
  if (is_same) PetscCall(checkpoint_read_cells(checkpoint, mesh->first_cell, mesh->cell_count, cells));
  is_same = is_same && (mesh->cell_count == 0 || memcmp(cells, mesh->cells, mesh->cell_count * sizeof *cells) == 0);
  PetscCall(checkpoint_require(checkpoint, is_same, "its cells are not those of the problem"));
  for (int state = 0; state < checkpoint->field_count; state++) {
    PetscCall(checkpoint_read_field(checkpoint, state, mesh->first_cell, mesh->cell_count, values));
    PetscCall(set_state(march, state, values));
  }
  PetscCall(PetscFree2(cells, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore(March *march) {
  PetscFunctionBeginUser;
  Checkpoint *checkpoint = &march->run->checkpoint;
  Stepper *stepper = &march->stepper;
  const int unpacked = json_unpack(restart_progress(checkpoint), PROGRESS_FORMAT("F"),
                                   PROGRESS_FIELDS(&, march, &stepper->pace, &stepper->report));
  PetscCall(checkpoint_require(checkpoint, unpacked == 0, "its state is not complete"));
  stepper->pace.known_states = checkpoint->field_count;
  if (march->problem->time.end < stepper->pace.time * (1 - 1e-12))
    RefuseValue(value_find(march->problem->time.origin, "end"), " is %g, but %s is already at t = %g",
                march->problem->time.end, checkpoint->path.text, stepper->pace.time);
  PetscCall(restore_states(march, checkpoint));
  say("Going on after step %d, at t = %g, from %s", stepper->pace.steps, stepper->pace.time, checkpoint->path.text);
  PetscCall(checkpoint_close(checkpoint));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode bring_to_host(March *march, int state) {
  PetscFunctionBeginUser;
  PetscCall(vector_copy(&march->stepper.states[state], &march->solution.values));
  PetscCall(vector_copy(&march->stepper.reactions, &march->solution.reactions));
  PetscCall(update_ghosts(&march->solution.values));
  PetscCall(update_ghosts(&march->solution.reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(March *march, bool is_whole) {
  PetscFunctionBeginUser;
  Run *run = march->run;
  Stepper *stepper = &march->stepper;
  json_decref(run->summary);
  run->summary = json_copy(march->constants);
  run->report = stepper->report;
  add_solve_report(&run->report, run->summary);
  json_object_update_new(run->summary, json_pack("{sf si}", "time", stepper->pace.time, "steps", stepper->pace.steps));
  march->is_whole = is_whole;
  if (!is_whole)
    PetscFunctionReturn(step_monitor_add_results(&march->monitor, stepper->states, &stepper->reactions,
                                                 &march->solution, run->summary));
  PetscCall(bring_to_host(march, 0));
  PetscCall(add_cell_results(&march->solution, run->summary));
  PetscCall(add_probe_results(&march->solution, &run->stage->probes, run->summary));
  PetscCall(add_boundary_results(&march->solution, run->summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_field(March *march, int step, double time) {
  return march->problem->write_field ? series_add(&march->series, &march->solution, step, time) : PETSC_SUCCESS;
}

/* The earlier run's files go only once the first step has succeeded. */
static PetscErrorCode begin_files(March *march) {
  PetscFunctionBeginUser;
  Directory *directory = &march->run->directory;
  directory_remove(directory, CHECKPOINT_FILE);
  directory_remove(directory, SUMMARY_FILE);
  PetscCall(directory_draft_problem(directory, march->problem));
  PetscCall(directory_publish(directory));
  compiler_set_time(march->problem->compiler, 0);
  PetscCall(bring_to_host(march, 1));
  PetscCall(write_field(march, 0, 0));
  compiler_set_time(march->problem->compiler, march->stepper.pace.time);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Ever more seldom, so that the log of a long job stays short. */
static void print_progress(March *march, int left) {
  const Pace *pace = &march->stepper.pace;
  const double now = MPI_Wtime(), spent = now - march->loop_start;
  if (left > 0 && now < march->next_progress) return;
  march->next_progress = now + fmax(PROGRESS_SECONDS, spent / 20);
  say("  step %d of %d, t = %g, %d iterations, %s left", pace->steps, pace->steps + left, pace->time,
      march->stepper.report.iterations, duration_phrase(spent * left / (pace->steps - march->first_step)).text);
}

/* The row and the field come before the checkpoint, so a restart finds all that precedes it. */
static PetscErrorCode take_step(March *march) {
  PetscFunctionBeginUser;
  Run *run = march->run;
  const Problem *problem = march->problem;
  const Pace *pace = &march->stepper.pace;
  const double start = MPI_Wtime();
  PetscCall(stepper_step(&march->stepper));
  const int left = steps_left(problem, pace->time);
  const bool is_field_step = left == 0 || pace->steps % problem->field_every == 0;
  const bool is_whole = is_field_step || pace->steps == 1 || model_dof_count(march->solution.model) <= WHOLE_ROW_DOFS;
  PetscCall(is_whole ? device_synchronize(run->device) : summarize(march, false));
  run->solve_seconds += MPI_Wtime() - start;
  if (pace->steps == 1 && march->stepper.report.converged) PetscCall(begin_files(march));
  if (is_whole) PetscCall(summarize(march, true));
  if (!run->report.converged) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(run_add_row(run, pace->time));
  if (is_field_step) PetscCall(write_field(march, pace->steps, pace->time));
  if (left > 0) PetscCall(stop_requested(&run->stopped_by));
  if (left == 0 || run->stopped_by || pace->steps % problem->time.checkpoint_every == 0)
    PetscCall(save(march, left == 0));
  print_progress(march, left);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(March *march) {
  PetscFunctionBeginUser;
  Run *run = march->run;
  Stage *stage = run->stage;
  Model *model = &stage->model;
  PetscCall(stage_create_first(march->problem, run->device, stage));
  PetscCall(model_complete(model));
  PetscCall(probes_locate(model, &stage->probes));
  march->solution.model = model;
  PetscCall(vector_create(&model->host_layout, &march->solution.values));
  PetscCall(vector_create(&model->host_layout, &march->solution.reactions));
  PetscCall(stepper_create(model, &march->stepper));
  PetscCall(run->checkpoint.file ? restore(march) : set_initial_state(march));
  PetscCall(stepper_begin(&march->stepper));
  PetscCall(step_monitor_create(model, &stage->probes, &march->monitor));
  PetscCall(describe_model(model, &march->constants));
  PetscCall(device_synchronize(run->device));
  run->setup_seconds = MPI_Wtime() - run->start;
  say("Set up %s DoFs in %.2f s", count_phrase((double)model_dof_count(model)).text, run->setup_seconds);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_in_time(Run *run) {
  PetscFunctionBeginUser;
  March march = {.run = run, .problem = &run->problem, .series = {&run->directory, NO_FIELD, false}};
  const Pace *pace = &march.stepper.pace;
  PetscCall(set_up(&march));
  march.first_step = pace->steps;
  stop_on_termination();
  if (pace->steps > 0) PetscCall(history_resume(&run->history, pace->time));
  march.loop_start = MPI_Wtime();
  march.next_progress = march.loop_start + PROGRESS_SECONDS;
  while (steps_left(march.problem, pace->time) > 0 && march.stepper.report.converged && !run->stopped_by) {
    const PetscErrorCode code = take_step(&march);
    PetscCall(fail_on_the_way(code, "at t =", march.stepper.system.moment.time));
  }
  if (!march.is_whole) PetscCall(fail_on_the_way(summarize(&march, true), "at t =", pace->time));
  if (pace->steps == march.first_step) {
    warn("the checkpoint is at time.end already, so nothing was solved; to solve anew, run without --restart");
    PetscCall(write_field(&march, pace->steps, pace->time));
    PetscCall(save(&march, true));
  }
  json_decref(march.constants);
  PetscCall(step_monitor_destroy(&march.monitor));
  PetscCall(stepper_destroy(&march.stepper));
  PetscCall(vector_destroy(&march.solution.values));
  PetscCall(vector_destroy(&march.solution.reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}
