/* The solve command: one job, or one for each case. */
#include "app/cases/run_cases.h"
#include "app/commands.h"
#include "app/job.h"
#include "app/stop.h"
#include "physics/catalog.h"

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  const JobSettings settings = {.restarts = arguments->restart, .start = MPI_Wtime()};
  Job job = {0};
  Cases cases;
  stop_listen(arguments->max_seconds);
  PetscCall(problem_load_document(all_equations(), arguments->problem_path, arguments->overrides, &job.problem));
  PetscCall(read_cases(all_equations(), &job.problem, arguments->overrides, &cases));
  if (cases.count > 0) {
    PetscCall(run_cases(&cases, arguments, status));
  } else {
    RunOutcome outcome = {0};
    PetscCall(job_read(&job));
    PetscCall(job_run(&job, settings, &outcome));
    json_decref(outcome.summary);
    *status = outcome.status;
  }
  PetscCall(job_destroy(&job));
  PetscFunctionReturn(PETSC_SUCCESS);
}
