/* Tells a user at a terminal what a long stage is doing. A thread of its own prints a line whenever the run has been
 * silent for two seconds. Without progress_start the other calls do next to nothing. */
#pragma once

void progress_start(void);
void progress_stop(void);

/* Activities nest. The texts must last, and NULL is an activity that reports for itself. */
void progress_begin(const char *activity);
void progress_end(void);
/* How far the innermost activity has come: the name of its present step, or the share that is done. */
void progress_step(const char *step);
void progress_share(double share);
/* Something else was printed. */
void progress_note_output(void);
