/* Counts the rows that a history lacks when its run is restarted. */
#pragma once
#include <stdbool.h>

typedef struct {
  double expected;                   /* the rows are numbered from 1 to this */
  double last_number, last_position; /* of the latest row that was passed, or 0 */
  double lost;
  int gap_count;
  double before_gap, after_gap; /* the positions of the rows around the first gap; 0 where there is none */
} LostRows;

/* Takes the rows in the order of the file. A position is a value of the history's first column. */
void lost_rows_pass(LostRows *rows, double number, double position);
/* After the last row. `last` is the position that the run goes on from. */
void warn_of_lost_rows(LostRows *rows, const char *path, bool has_file, const char *counter, double last);
