/* A request to stop early: a signal to any rank, or the end of --max-seconds. */
#pragma once
#include "problem/messages.h"

/* Before any thread starts. SIGUSR1 then waits for stop_listen, and cannot kill a job that is starting. */
void stop_hold_signal(void);
/* The limit counts from stop_hold_signal, and may be infinite. */
void stop_listen(double max_seconds);
/* For a run that has something to save. */
void stop_on_termination(void);

/* Collective. *cause is NULL if the run may go on. */
PetscErrorCode stop_requested(const char **cause);
/* From now on, output that nobody reads any more is dropped. Not collective. */
void outlive_closed_pipes(void);
