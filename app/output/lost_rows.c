#include "app/output/lost_rows.h"
#include "problem/messages.h"
#include "problem/warnings.h"

static void count_gap(LostRows *rows, double next_number, double next_position) {
  if (next_number <= rows->last_number + 1) return;
  rows->lost += next_number - rows->last_number - 1;
  if (rows->gap_count++ > 0) return;
  rows->before_gap = rows->last_position;
  rows->after_gap = next_position;
}

void lost_rows_pass(LostRows *rows, double number, double position) {
  if (!(number > rows->last_number && number <= rows->expected)) return;
  count_gap(rows, number, position);
  rows->last_number = number;
  rows->last_position = position;
}

void warn_of_lost_rows(LostRows *rows, const char *path, bool has_file, const char *counter, double last) {
  count_gap(rows, rows->expected + 1, 0);
  if (rows->gap_count == 0) return;
  char gaps[48] = "", from[64] = "from the start", to[64];
  if (rows->gap_count > 1) snprintf(gaps, sizeof gaps, "in %d places, first ", rows->gap_count);
  if (rows->before_gap > 0) snprintf(from, sizeof from, "after %s %.9g", counter, rows->before_gap);
  if (rows->after_gap > 0)
    snprintf(to, sizeof to, "and before %s %.9g", counter, rows->after_gap);
  else
    snprintf(to, sizeof to, "up to the checkpoint at %s %.9g", counter, last);
  warn_at_once(
      WARNING_HISTORY_GAP,
      "%s %shas lost %s of its %s rows, %s%s %s; the run goes on without them, so take them from a copy of the "
      "file, or solve again from the start",
      path, has_file ? "" : "is missing or is not this run's, so the history ", count_phrase(rows->lost).text,
      count_phrase(rows->expected).text, gaps, from, to);
}
