/* One steady solve, or an adaptive run's many. */
#include "app/run.h"
#include "app/stop.h"

static PetscErrorCode solve_stage(Run *run, double setup_start) {
  PetscFunctionBeginUser;
  const bool is_single = !run->problem.adapt.origin;
  PetscCall(stage_set_up(run->stage));
  run->stage->steady.heeds_stop = is_single;
  run->setup_seconds += MPI_Wtime() - setup_start;
  if (is_single)
    say("Set up %s DoFs in %.2f s", count_phrase((double)model_dof_count(&run->stage->model)).text, run->setup_seconds);
  PetscCall(stage_solve(run->stage, &run->solve_seconds));
  run->report = run->stage->steady.report;
  if (is_single && run->report.converged)
    say("Solved in %d iterations and %.2f s, residual %.1e", run->report.iterations, run->solve_seconds,
        run->report.residual);
  json_decref(run->summary);
  PetscCall(stage_summarize(run->stage, &run->summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_steady(Run *run) {
  PetscFunctionBeginUser;
  PetscCall(stage_create_first(&run->problem, run->device, run->stage));
  PetscCall(solve_stage(run, run->start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode save_cycle(Run *run, int cycle, bool is_last) {
  PetscFunctionBeginUser;
  json_t *progress = json_pack("{si si}", "cycle", cycle, "iterations", run->report.iterations);
  PetscCall(history_reach_disk(&run->history));
  PetscCall(
      restart_save(&run->directory, &run->stage->model, progress, is_last, 1, &run->stage->steady.solution.values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_cycle(Run *run, int cycle, double setup_start) {
  PetscFunctionBeginUser;
  PetscCall(solve_stage(run, setup_start));
  PetscCall(run_add_costs(run));
  print_cycle(cycle, cycle == 1, run->summary);
  PetscCall(run_add_row(run, cycle));
  if (run->report.converged) PetscCall(save_cycle(run, cycle, cycle >= run->problem.adapt.cycles));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Solving again from the stored field takes no iterations, and brings back the reactions and the estimate. */
static PetscErrorCode resume_cycle(Run *run, int *cycle) {
  PetscFunctionBeginUser;
  int iterations = 0;
  const int unpacked =
      json_unpack(restart_progress(&run->checkpoint), "{si si}", "cycle", cycle, "iterations", &iterations);
  PetscCall(checkpoint_require(&run->checkpoint, unpacked == 0, "its state is not complete"));
  PetscCall(stage_restore(&run->problem, run->device, &run->checkpoint, run->stage));
  say("Going on after cycle %d, from %s", *cycle, run->checkpoint.path.text);
  PetscCall(checkpoint_close(&run->checkpoint));
  PetscCall(solve_stage(run, run->start));
  json_object_set_new(run->summary, "iterations", json_integer(run->report.iterations += iterations));
  PetscCall(run_add_costs(run));
  print_cycle(*cycle, true, run->summary);
  PetscCall(history_resume(&run->history, *cycle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_adaptive(Run *run) {
  PetscFunctionBeginUser;
  const Adaptation *adapt = &run->problem.adapt;
  int cycle = 1;
  const bool resumes = run->checkpoint.file;
  if (resumes) {
    PetscCall(resume_cycle(run, &cycle));
    if (cycle >= adapt->cycles && run->report.converged) PetscCall(save_cycle(run, cycle, true));
  } else {
    PetscCall(stage_create_first(&run->problem, run->device, run->stage));
    if ((double)model_dof_count(&run->stage->model) > adapt->max_dofs)
      warn("%s: the initial mesh already has more than max_dofs", value_label(adapt->origin).text);
    PetscCall(run_cycle(run, cycle, run->start));
  }
  stop_on_termination();
  /* A restart always gains a cycle, so that a job that is queued again and again ends. */
  for (bool has_advanced = !resumes; cycle < adapt->cycles && run->report.converged; has_advanced = true) {
    if (has_advanced) PetscCall(stop_requested(&run->stopped_by));
    if (run->stopped_by) break;
    Stage *next = &run->stages[run->stage == run->stages];
    const char *end;
    const double setup_start = MPI_Wtime();
    PetscCall(stage_create_next(run->stage, next, &end));
    if (end) {
      say("Stopped adapting: %s", end);
      PetscFunctionReturn(save_cycle(run, cycle, true));
    }
    PetscCall(stage_destroy(run->stage));
    run->stage = next;
    cycle++;
    PetscCall(fail_on_the_way(run_cycle(run, cycle, setup_start), "in cycle", cycle));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
