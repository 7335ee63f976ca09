/* One problem on its way from its document to its files. All of it is collective. */
#pragma once
#include "app/run.h"

/* It points into itself, so it must stay where it is. It starts as zeros, with the problem's document loaded. */
typedef struct {
  Problem problem;
  Domain domain;
  Study *study;
} Job;

typedef struct {
  bool restarts;
  double start;                    /* by MPI_Wtime */
  bool has_successor;              /* another case follows */
  Job *earlier;                    /* its study is taken over or destroyed; may be NULL */
  const json_int_t *case_checksum; /* NULL unless the job is a case */
} JobSettings;

/* Interprets the problem, while the GPU starts. */
PetscErrorCode job_read(Job *job);
PetscErrorCode job_run(Job *job, JobSettings settings, RunOutcome *outcome);
/* Also after an error that is the problem's own. */
PetscErrorCode job_destroy(Job *job);
