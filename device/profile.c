#include "device/profile.h"
#include "device/gpu.h"
#include "host/progress.h"

static const char *const stage_names[STAGE_COUNT] = {[STAGE_READ] = "Read",
                                                     [STAGE_SETUP] = "Set-up",
                                                     [STAGE_SOLVE] = "Solve",
                                                     [STAGE_RESULTS] = "Results",
                                                     [STAGE_OUTPUT] = "Output"};

/* PETSc's table has a column of 16 characters for them. */
static const char *const event_names[EVENT_FIRST_LEVEL_SETUP] = {
    [EVENT_READ_PROBLEM] = "ReadProblem",
    [EVENT_READ_MESH] = "ReadMesh",
    [EVENT_PARTITION] = "PartitionMesh",
    [EVENT_NUMBER_DOFS] = "NumberDofs",
    [EVENT_GEOMETRY] = "Geometry",
    [EVENT_OPERATOR_SETUP] = "OperatorSetUp",
    [EVENT_OPERATOR_APPLY] = "OperatorApply",
    [EVENT_LINEARIZE] = "Linearize",
    [EVENT_MULTIGRID_SETUP] = "MultigridSetUp",
    [EVENT_MULTIGRID_CYCLE] = "MultigridCycle",
    [EVENT_RESULTS] = "ComputeResults",
    [EVENT_RECOVERY] = "RecoverFluxes",
    [EVENT_WRITE_FIELD] = "WriteField",
    [EVENT_WRITE_CHECKPOINT] = "WriteCheckpoint",
};

/* In the lines of progress. A solve prints its own. */
static const char *const stage_activities[STAGE_COUNT] = {[STAGE_READ] = "reading",
                                                          [STAGE_SETUP] = "setting up",
                                                          [STAGE_RESULTS] = "computing the results",
                                                          [STAGE_OUTPUT] = "writing"};
static const char *const event_activities[EVENT_COUNT] = {[EVENT_READ_MESH] = "reading the mesh",
                                                          [EVENT_PARTITION] = "refining and partitioning the mesh",
                                                          [EVENT_NUMBER_DOFS] = "numbering the DoFs",
                                                          [EVENT_GEOMETRY] = "computing the geometry",
                                                          [EVENT_OPERATOR_SETUP] = "setting up the operator",
                                                          [EVENT_LINEARIZE] = "Linearize",
                                                          [EVENT_MULTIGRID_SETUP] = "setting up multigrid",
                                                          [EVENT_RECOVERY] = "recovering the fluxes",
                                                          [EVENT_WRITE_FIELD] = "writing the field",
                                                          [EVENT_WRITE_CHECKPOINT] = "writing the checkpoint"};

enum { MOST_OPEN = 32, A_STAGE = -1 };

/* PETSc has one log for the process, so its handles are global too. */
static struct {
  PetscBool is_on;
  PetscLogStage stages[STAGE_COUNT];
  PetscLogEvent events[EVENT_COUNT];
  int depth, open[MOST_OPEN]; /* the events that have begun, with A_STAGE for each stage */
} profile;

PetscErrorCode profile_initialize(void) {
  PetscFunctionBeginUser;
  PetscClassId class_id;
  PetscCall(PetscLogIsActive(&profile.is_on));
  if (!profile.is_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscClassIdRegister("Tessera", &class_id));
  for (int stage = 0; stage < STAGE_COUNT; stage++)
    PetscCall(PetscLogStageRegister(stage_names[stage], &profile.stages[stage]));
  for (int event = 0; event < EVENT_FIRST_LEVEL_SETUP; event++)
    PetscCall(PetscLogEventRegister(event_names[event], class_id, &profile.events[event]));
  for (int depth = 0; depth < PROFILED_LEVELS; depth++) {
    char name[32];
    snprintf(name, sizeof name, "LevelSetUp%d", depth);
    PetscCall(PetscLogEventRegister(name, class_id, &profile.events[level_setup_event(depth)]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode wait_for_gpu(void) {
  const bool gpu_is_open = gpu_info()->multiprocessors > 0;
  return gpu_is_open ? gpu_synchronize() : PETSC_SUCCESS;
}

static PetscErrorCode note_open(int event) {
  PetscFunctionBeginUser;
  PetscCheck(profile.depth < MOST_OPEN, PETSC_COMM_SELF, PETSC_ERR_PLIB, "an event has begun, and never ended");
  profile.open[profile.depth++] = event;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode profile_stage_begin(ProfileStage stage) {
  PetscFunctionBeginUser;
  PetscCall(note_open(A_STAGE));
  progress_begin(stage_activities[stage]);
  if (!profile.is_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wait_for_gpu());
  PetscCall(PetscLogStagePush(profile.stages[stage]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode profile_stage_end(void) {
  PetscFunctionBeginUser;
  profile.depth--;
  progress_end();
  if (!profile.is_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wait_for_gpu());
  PetscCall(PetscLogStagePop());
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode profile_begin(ProfileEvent event) {
  PetscFunctionBeginUser;
  PetscCall(note_open((int)event));
  if (event_activities[event]) progress_begin(event_activities[event]);
  if (!profile.is_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wait_for_gpu());
  PetscCall(PetscLogEventBegin(profile.events[event], NULL, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode profile_end(ProfileEvent event) {
  PetscFunctionBeginUser;
  profile.depth--;
  if (event_activities[event]) progress_end();
  if (!profile.is_on) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(wait_for_gpu());
  PetscCall(PetscLogEventEnd(profile.events[event], NULL, NULL, NULL, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode profile_unwind(void) {
  PetscFunctionBeginUser;
  while (profile.depth > 0) {
    const int event = profile.open[profile.depth - 1];
    PetscCall(event == A_STAGE ? profile_stage_end() : profile_end((ProfileEvent)event));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
