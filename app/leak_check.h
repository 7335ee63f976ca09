/* Starts and ends MPI so that LeakSanitizer, in a build that has it, reports our leaks and not those of MPI. */
#pragma once
#include <stdbool.h>

void initialize_mpi(void);
/* A run that an error cut short has not freed its memory, by design, and is not checked. A leak ends the process with
 * status 23. */
void finalize_mpi(bool check_for_leaks);

/* What this thread allocates between these two calls is never reported. */
void leak_check_pause(void);
void leak_check_resume(void);
/* For a run that goes on after an error. */
void leak_check_waive(void);
