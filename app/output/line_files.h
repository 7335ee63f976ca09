/* NAME.csv for each line of `output.lines`. All of it is collective. */
#pragma once
#include "app/output/directory.h"

/* Not collective. Lets LINE_FILE stand for this line's file. */
void choose_line(Directory *directory, const char *name);

/* Refuses the directory if a line would replace a file of the user's. */
PetscErrorCode line_files_reserve(Directory *directory, const OutputSettings *output);
/* `tables` are those of measure_lines, or NULL. */
PetscErrorCode line_files_write(Directory *directory, json_t *tables);

/* Removes what belongs with the directory's summary, before that goes: its lines, a report, and a list of cases. A copy
 * that the user has made of a line's file stays, because the summary does not name it. */
void remove_summary_companions(Directory *directory);
