/* history.csv: a row for each time step or cycle, and a column for each number of its summary. All of it is collective.
 */
#pragma once
#include "app/output/directory.h"

typedef struct {
  Directory *directory;
  const char *counter; /* the first column */
  json_t *columns;     /* on the first rank: their names as keys, in order. NULL while the file is not this run's */
} History;

/* Takes over the file of the run that is restarted, less its rows after `last`, whose summary is given. Warns if rows
 * up to `last` are missing. */
PetscErrorCode history_resume(History *history, double last, const json_t *summary);
/* A number that the summary lacks stays empty, and a new one adds a column. */
PetscErrorCode history_append(History *history, double counter, const json_t *summary);
PetscErrorCode history_sync(const History *history);
void history_destroy(History *history);
