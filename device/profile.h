/* The stages and events that PETSc's -log_view shows, and that the lines of progress name.
 *
 * Kernels run asynchronously, so while PETSc is logging, each call first waits for the GPU. The times are then
 * those of the work, not of its launch. Nothing can wait while a GPU graph is recorded, so no event may lie in one. */
#pragma once
#include <petscsys.h>

/* The phases of a run. If one stage begins inside another, the time goes to the inner one only. */
typedef enum { STAGE_READ, STAGE_SETUP, STAGE_SOLVE, STAGE_RESULTS, STAGE_OUTPUT, STAGE_COUNT } ProfileStage;

enum { PROFILED_LEVELS = 64 };

/* An event's time includes that of the events inside it. */
typedef enum {
  EVENT_READ_PROBLEM,
  EVENT_READ_MESH,
  EVENT_PARTITION,
  EVENT_NUMBER_DOFS,
  EVENT_GEOMETRY,
  EVENT_OPERATOR_SETUP,
  EVENT_OPERATOR_APPLY, /* in FP64; the FP32 applies are part of the multigrid cycle */
  EVENT_LINEARIZE,
  EVENT_MULTIGRID_SETUP,
  EVENT_MULTIGRID_CYCLE,
  EVENT_RESULTS,
  EVENT_RECOVERY,
  EVENT_WRITE_FIELD,
  EVENT_WRITE_CHECKPOINT,
  EVENT_FIRST_LEVEL_SETUP, /* one for each multigrid level, from the finest down */
  EVENT_COUNT = EVENT_FIRST_LEVEL_SETUP + PROFILED_LEVELS
} ProfileEvent;

static inline ProfileEvent level_setup_event(int depth) { return (ProfileEvent)(EVENT_FIRST_LEVEL_SETUP + depth); }

/* Registers the stages and events if PETSc is logging. All ranks call it once, after PetscInitialize. */
PetscErrorCode profile_initialize(void);

PetscErrorCode profile_stage_begin(ProfileStage stage);
PetscErrorCode profile_stage_end(void);
PetscErrorCode profile_begin(ProfileEvent event);
PetscErrorCode profile_end(ProfileEvent event);

/* Ends the stages and events that an error has left open. */
PetscErrorCode profile_unwind(void);

/* PetscCall, timed as an event or as a stage. */
#define ProfileCall(event, ...)                                                                                        \
  do {                                                                                                                 \
    PetscCall(profile_begin(event));                                                                                   \
    PetscCall(__VA_ARGS__);                                                                                            \
    PetscCall(profile_end(event));                                                                                     \
  } while (0)
#define ProfileStageCall(stage, ...)                                                                                   \
  do {                                                                                                                 \
    PetscCall(profile_stage_begin(stage));                                                                             \
    PetscCall(__VA_ARGS__);                                                                                            \
    PetscCall(profile_stage_end());                                                                                    \
  } while (0)
