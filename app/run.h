/* The run loop. It drives any study, and does all that they share: stopping, checkpoints, the history, the fields and
 * the summary. */
#pragma once
#include "app/checkpoint/checkpoint.h"
#include "study/study.h"

typedef struct {
  ExitStatus status;
  json_t *summary; /* the caller frees it */
} RunOutcome;

/* Collective. Goes on from the checkpoint if that is open, and closes it. A case passes a checksum of what
 * its problem file does not show, and its summary then says whether it is finished. Any other run passes NULL. */
PetscErrorCode run_study(Study *study, Directory *directory, Checkpoint *checkpoint, const json_int_t *case_checksum,
                         RunOutcome *outcome);
