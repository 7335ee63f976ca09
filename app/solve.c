/* The solve command: what comes before and after each kind of run. */
#include "app/commands.h"
#include "app/hardware.h"
#include "app/output/series.h"
#include "app/output/vtu.h"
#include "app/run.h"
#include "app/stop.h"
#include "model/mesh/initial_mesh.h"
#include "study/memory_limits.h"

static PetscErrorCode write_results(Run *run) {
  PetscFunctionBeginUser;
  const Problem *problem = &run->problem;
  const bool has_history = problem->adapt.origin || problem->time.origin;
  const bool with_field = problem->write_field && !problem->time.origin && run->report.converged && !run->stopped_by;
  if (with_field)
    PetscCall(
        vtu_write(directory_draft(&run->directory, FIELD_FILE).text, &run->stage->steady.solution, run->stage->errors));
  PetscCall(directory_draft_problem(&run->directory, problem));
  PetscCall(run_add_costs(run));
  PetscCall(directory_draft_summary(&run->directory, run->summary));
  PetscCall(directory_publish(&run->directory));
  if (with_field) series_remove(&run->directory);
  if (!has_history) directory_remove_history(&run->directory);
  say("Wrote %s: summary.json, problem.yaml%s%s (%.2f s in all)", run->directory.path.text,
      has_history && run->has_own_checkpoint ? ", history.csv" : "",
      with_field                                                                ? ", solution.vtu"
      : problem->write_field && problem->time.origin && run->has_own_checkpoint ? ", solution.pvd"
                                                                                : "",
      MPI_Wtime() - run->start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(Run *run, bool restarts, ExitStatus *status) {
  PetscFunctionBeginUser;
  Problem *problem = &run->problem;
  PetscCall(choose_hardware(problem, &run->device));
  PetscCall(require_memory(problem, uniform_cell_count(problem), run->device));
  PetscCall(directory_claim(problem, &run->directory));
  PetscCall(restart_find(&run->directory, restarts, problem, &run->checkpoint));
  PetscCall(prepare_coarse_mesh(problem));
  run->has_own_checkpoint = run->checkpoint.file;
  run->history = (History){&run->directory, problem->time.origin ? "time" : "cycle", NULL};
  PetscCall(problem->time.origin ? run_in_time(run) : problem->adapt.origin ? run_adaptive(run) : run_steady(run));
  const SolveReport *report = &run->report;
  if (report->converged && !run->stopped_by) print_results(run->summary);
  PetscCall(write_results(run));
  *status = !report->converged ? EXIT_NOT_CONVERGED : run->stopped_by ? EXIT_STOPPED : EXIT_SOLVED;
  /* The batch scripts look for this line. */
  if (run->stopped_by) say("Stopped by %s, with a checkpoint; --restart goes on", run->stopped_by);
  if (!report->converged && is_first_rank())
    fprintf(stderr, "%s: not converged: the residual is %.1e after %d iterations: %s\n", problem->path,
            report->residual, report->iterations, report->stop_reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  Run run = {.stage = run.stages, .start = MPI_Wtime()};
  stop_listen(arguments->max_seconds);
  PetscCall(problem_load(arguments->problem_path, arguments->overrides, &run.problem));
  const PetscErrorCode code = solve(&run, arguments->restart, status);
  directory_release(&run.directory);
  PetscCall(code);
  json_decref(run.summary);
  history_destroy(&run.history);
  PetscCall(stage_destroy(run.stage));
  PetscCall(problem_destroy(&run.problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
