/* The run loop. It drives any study, and does all that they share: stopping, checkpoints, the history, the fields and
 * the summary. */
#pragma once
#include "app/checkpoint/checkpoint.h"
#include "study/study.h"

/* Collective. Goes on from the checkpoint if that is open, and closes it. */
PetscErrorCode run_study(Study *study, Directory *directory, Checkpoint *checkpoint, ExitStatus *status);
