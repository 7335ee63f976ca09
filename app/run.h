/* What the three kinds of run share: steady, adaptive and in time. All of it is collective. */
#pragma once
#include "app/checkpoint/restart.h"
#include "app/output/history.h"
#include "study/meshed_problem.h"

typedef struct {
  Problem problem;
  Device device;
  Directory directory;
  Checkpoint checkpoint;   /* open while a restart reads it */
  bool has_own_checkpoint; /* any that the directory holds is this run's */
  History history;
  Stage stages[2], *stage; /* the current one, and room for the next */
  double start, setup_seconds, solve_seconds;

  /* How it ended. */
  json_t *summary;
  SolveReport report;
  const char *stopped_by; /* NULL unless it was asked to stop */
} Run;

PetscErrorCode run_steady(Run *run);
PetscErrorCode run_adaptive(Run *run);
PetscErrorCode run_in_time(Run *run);

/* Adds the seconds and the memory so far to the summary. */
PetscErrorCode run_add_costs(Run *run);
/* A fresh run's first row replaces the earlier run's history, and so ends the use of its checkpoint. */
PetscErrorCode run_add_row(Run *run, double counter);
/* Data may prove unsound only at a later time or on a finer mesh. Files have been written by then, so that is no
 * longer a refusal. */
PetscErrorCode fail_on_the_way(PetscErrorCode code, const char *when, double counter);
