#include "app/job.h"
#include "app/checkpoint/restart.h"
#include "app/hardware.h"
#include "app/stop.h"
#include "device/gpu.h"
#include "device/profile.h"
#include "physics/catalog.h"
#include "study/catalog.h"
#include "study/memory_limits.h"

PetscErrorCode job_read(Job *job) {
  PetscFunctionBeginUser;
  DeviceChoice device = DEVICE_CPU;
  PetscCall(problem_read_device(&job->problem, &device));
  if (device != DEVICE_CPU) gpu_wake(PETSC_COMM_WORLD);
  PetscCall(profile_stage_begin(STAGE_READ));
  ProfileCall(EVENT_READ_PROBLEM, problem_interpret(all_equations(), &job->problem));
  PetscCall(profile_stage_end());
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_over_study(Job *earlier, Job *job) {
  PetscFunctionBeginUser;
  if (!earlier || !earlier->study) PetscFunctionReturn(PETSC_SUCCESS);
  if (!earlier->study->is_reusable || earlier->study->type != study_type_of(&job->problem))
    PetscCall(study_destroy(&earlier->study));
  job->study = earlier->study;
  earlier->study = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The memory is checked before the domain is built, so a problem that cannot fit is refused quickly. */
static PetscErrorCode solve(Job *job, JobSettings settings, Directory *directory, Checkpoint *checkpoint,
                            RunOutcome *outcome) {
  PetscFunctionBeginUser;
  Problem *problem = &job->problem;
  StudyContext context = {&job->domain, physics_of(problem->equation), .start = settings.start,
                          .stop_requested = stop_requested, .has_successor = settings.has_successor};
  const double cells = uniform_cell_count(&problem->mesh);
  int base_level;
  PetscCall(take_over_study(settings.earlier, job));
  PetscCall(choose_hardware(&problem->hardware, &context.hardware));
  PetscCall(require_memory(problem, cells, context.hardware.device));

  PetscCall(directory_claim(problem->output.directory, directory));
  ProfileStageCall(STAGE_READ, restart_find(directory, settings.restarts, problem, checkpoint, &base_level));
  ProfileStageCall(STAGE_SETUP, domain_create(problem, base_level, &job->domain));
  PetscCall(study_create(context, &job->study));
  PetscCall(run_study(job->study, directory, checkpoint, settings.case_checksum, outcome));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode job_run(Job *job, JobSettings settings, RunOutcome *outcome) {
  PetscFunctionBeginUser;
  Directory directory = {0};
  Checkpoint checkpoint = {0};
  const PetscErrorCode code = solve(job, settings, &directory, &checkpoint, outcome);
  if (is_problems_own_error(code)) PetscCall(checkpoint_close(&checkpoint));
  directory_release(&directory);
  PetscFunctionReturn(code);
}

PetscErrorCode job_destroy(Job *job) {
  PetscFunctionBeginUser;
  PetscCall(study_destroy(&job->study));
  PetscCall(domain_destroy(&job->domain));
  PetscCall(problem_destroy(&job->problem));
  *job = (Job){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}
