/* The solve command: one cycle, or an adaptive run's many, and then the files. */
#include "app/commands.h"
#include "app/directory.h"
#include "app/meshing.h"
#include "app/room.h"
#include "app/stage.h"
#include "app/vtu.h"
#include "device/gpu.h"
#include "device/node.h"

typedef struct {
  Problem problem;
  Place place;
  Directory directory;
  Stage stages[2], *stage;     /* the current one, and room for the next */
  json_t *summaries, *summary; /* of all cycles, and the last of them */
  double start, setup_start, setup_seconds, solve_seconds;
} Run;

static PetscErrorCode add_costs(Run *run) {
  PetscFunctionBeginUser;
  double bytes[2] = {process_peak_bytes(), (double)gpu_peak_bytes()};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  const double total = MPI_Wtime() - run->start;
  json_object_set_new(run->summary, "seconds",
                      json_pack("{sf sf sf sf}", "setup", run->setup_seconds, "solve", run->solve_seconds, "output",
                                total - run->setup_seconds - run->solve_seconds, "total", total));
  json_object_set_new(run->summary, "memory",
                      json_pack("{sI sI}", "host_bytes", (json_int_t)bytes[0], "device_bytes", (json_int_t)bytes[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode run_cycle(Run *run) {
  PetscFunctionBeginUser;
  const bool adaptive = run->problem.adapt.origin != NULL;
  const SolveReport *report = &run->stage->steady.report;
  PetscCall(stage_set_up(run->stage));
  run->setup_seconds += MPI_Wtime() - run->setup_start;
  if (!adaptive)
    say("Set up %s DoFs in %.2f s", count_phrase((double)model_dof_count(&run->stage->model)).text, run->setup_seconds);
  PetscCall(stage_solve(run->stage, &run->solve_seconds));
  if (!adaptive && report->converged)
    say("Solved in %d iterations and %.2f s, residual %.1e", report->iterations, run->solve_seconds, report->residual);
  PetscCall(stage_summarize(run->stage, &run->summary));
  json_array_append_new(run->summaries, run->summary);
  if (!adaptive) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(add_costs(run));
  print_cycle((int)json_array_size(run->summaries), run->summary);
  PetscCall(directory_draft_history(&run->directory, run->summaries));
  PetscCall(directory_publish(&run->directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode adapt(Run *run) {
  PetscFunctionBeginUser;
  for (int cycle = 2; cycle <= run->problem.adapt.cycles && run->stage->steady.report.converged; cycle++) {
    Stage *next = &run->stages[run->stage == run->stages];
    const char *stop;
    run->setup_start = MPI_Wtime();
    PetscCall(stage_create_next(run->stage, next, &stop));
    if (stop) {
      say("Stopped adapting: %s", stop);
      break;
    }
    PetscCall(stage_destroy(run->stage));
    run->stage = next;
    const PetscErrorCode code = run_cycle(run);
    /* Data that are unsound only at a finer mesh's points. Rows have been written, so this is no longer a refusal. */
    PetscCheck(code != PETSC_ERR_USER_INPUT, PETSC_COMM_WORLD, PETSC_ERR_FP, "%s (in cycle %d)",
               last_error_message().text, cycle);
    PetscCall(code);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_results(Run *run) {
  PetscFunctionBeginUser;
  const Stage *stage = run->stage;
  const bool with_field = run->problem.write_field && stage->steady.report.converged;
  if (with_field)
    PetscCall(vtu_write(directory_draft(&run->directory, FIELD_FILE).text, &stage->steady.solution, stage->errors));
  PetscCall(directory_draft_problem(&run->directory, &run->problem));
  PetscCall(add_costs(run));
  PetscCall(directory_draft_summary(&run->directory, run->summary));
  PetscCall(directory_publish(&run->directory));
  if (!run->problem.adapt.origin) directory_remove_history(&run->directory);
  say("Wrote %s: summary.json, problem.yaml%s%s (%.2f s in all)", run->directory.path.text,
      run->problem.adapt.origin ? ", history.csv" : "", with_field ? ", solution.vtu" : "", MPI_Wtime() - run->start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(Run *run, ExitStatus *status) {
  PetscFunctionBeginUser;
  const Problem *problem = &run->problem;
  PetscCall(choose_place(problem, &run->place));
  PetscCall(require_room(problem, uniform_cell_count(problem), run->place));
  PetscCall(prepare_coarse_mesh(&run->problem));
  PetscCall(directory_claim(problem, &run->directory));
  PetscCall(stage_create_first(problem, run->place, run->stage));
  if ((double)model_dof_count(&run->stage->model) > problem->adapt.max_dofs)
    warn("%s: the initial mesh already has more than max_dofs", value_label(problem->adapt.origin).text);
  PetscCall(run_cycle(run));
  PetscCall(adapt(run));
  const SolveReport *report = &run->stage->steady.report;
  if (report->converged) print_results(run->summary);
  PetscCall(write_results(run));
  *status = report->converged ? EXIT_SOLVED : EXIT_NOT_CONVERGED;
  if (!report->converged && is_first_rank())
    fprintf(stderr, "%s: not converged: the residual is %.1e after %d iterations: %s\n", problem->path,
            report->residual, report->iterations, report->stop_reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  Run run = {.stage = run.stages, .summaries = json_array(), .start = MPI_Wtime()};
  run.setup_start = run.start;
  PetscCall(problem_load(arguments->problem_path, arguments->overrides, &run.problem));
  const PetscErrorCode code = solve(&run, status);
  directory_release(&run.directory);
  PetscCall(code);
  json_decref(run.summaries);
  PetscCall(stage_destroy(run.stage));
  PetscCall(problem_destroy(&run.problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
