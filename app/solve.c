/* The solve command: from the problem file to a study, which the run loop takes over. */
#include "app/checkpoint/restart.h"
#include "app/commands.h"
#include "app/hardware.h"
#include "app/run.h"
#include "app/stop.h"
#include "device/gpu.h"
#include "device/profile.h"
#include "physics/catalog.h"
#include "study/catalog.h"
#include "study/memory_limits.h"

/* The memory is checked before the domain is built, so a problem that cannot fit is refused quickly. */
static PetscErrorCode solve(Problem *problem, bool restarts, double start, Directory *directory, ExitStatus *status) {
  PetscFunctionBeginUser;
  Hardware hardware;
  Checkpoint checkpoint;
  Domain domain;
  Study *study;
  int base_level;
  PetscCall(choose_hardware(&problem->hardware, &hardware));
  PetscCall(require_memory(problem, uniform_cell_count(&problem->mesh), hardware.device));
  PetscCall(directory_claim(problem->output.directory, directory));
  ProfileStageCall(STAGE_READ, restart_find(directory, restarts, problem, &checkpoint, &base_level));
  ProfileStageCall(STAGE_SETUP, domain_create(problem, base_level, &domain));
  PetscCall(
      study_create((StudyContext){&domain, physics_of(problem->equation), hardware, start, stop_requested}, &study));
  PetscCall(run_study(study, directory, &checkpoint, status));
  PetscCall(study_destroy(&study));
  PetscCall(domain_destroy(&domain));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_problem(const Arguments *arguments, Problem *problem) {
  PetscFunctionBeginUser;
  DeviceChoice device = DEVICE_CPU;
  PetscCall(problem_load_document(all_equations(), arguments->problem_path, arguments->overrides, problem));
  PetscCall(problem_read_device(problem, &device));
  if (device != DEVICE_CPU) gpu_wake(PETSC_COMM_WORLD);
  PetscCall(problem_interpret(all_equations(), problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  const double start = MPI_Wtime();
  Problem problem;
  Directory directory = {0};
  stop_listen(arguments->max_seconds);
  PetscCall(profile_stage_begin(STAGE_READ));
  ProfileCall(EVENT_READ_PROBLEM, read_problem(arguments, &problem));
  PetscCall(profile_stage_end());
  const PetscErrorCode code = solve(&problem, arguments->restart, start, &directory, status);
  directory_release(&directory);
  PetscCall(code);
  PetscCall(problem_destroy(&problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
