#include "app/output/history.h"
#include "app/output/csv.h"
#include "app/output/lost_rows.h"
#include "model/measure/json.h"

/* Counted from 0. NaN if the row has no number there. */
static double number_in_column(const char *row, int column) {
  for (; row && column > 0; column--)
    if ((row = strchr(row, ','))) row++;
  char *end = NULL;
  const double number = row ? strtod(row, &end) : NAN;
  return end == row ? NAN : number;
}

/* Counted from 0. A name that is not there gets the number of columns. */
static int column_of(json_t *columns, const char *name) {
  int column = 0;
  for (void *at = json_object_iter(columns); at && strcmp(json_object_iter_key(at), name) != 0;
       at = json_object_iter_next(columns, at))
    column++;
  return column;
}

typedef struct {
  const History *history;
  bool keeps_rows;
  double last;
  LostRows *lost;    /* NULL unless the rows are to be counted */
  int number_column; /* the one that numbers the rows */
} Rewrite;

/* The heading, and the whole rows of the file so far, which may have fewer columns. */
static bool write_again(const void *context, FILE *stream) {
  const Rewrite *rewrite = context;
  json_t *columns = rewrite->history->columns;
  csv_write_heading(columns, stream);
  FILE *old = rewrite->keeps_rows ? fopen(directory_file(rewrite->history->directory, HISTORY_FILE).text, "r") : NULL;
  if (!old) return !ferror(stream);
  json_t *old_columns = csv_read_heading(old);
  const double last = rewrite->last * (1 + 1e-14); /* a spreadsheet keeps 15 digits */
  for (char *row; (row = csv_read_row(old)); free(row)) {
    const double position = number_in_column(row, 0);
    if (!(position <= last)) continue;
    if (rewrite->lost) lost_rows_pass(rewrite->lost, number_in_column(row, rewrite->number_column), position);
    fputs(row, stream);
    for (size_t k = json_object_size(old_columns); k < json_object_size(columns); k++) fputc(',', stream);
    fputc('\n', stream);
  }
  const bool is_read = !ferror(old);
  json_decref(old_columns);
  fclose(old);
  return is_read && !ferror(stream);
}

static PetscErrorCode replace_file(Rewrite rewrite) {
  PetscFunctionBeginUser;
  PetscCall(directory_draft_text(rewrite.history->directory, HISTORY_FILE, write_again, &rewrite));
  PetscCall(directory_publish(rewrite.history->directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode history_resume(History *history, double last, const json_t *summary) {
  PetscFunctionBeginUser;
  /* The rows are numbered from 1: by the summary's steps if it has any, and otherwise by the counter itself. */
  const json_t *steps = json_object_get(summary, "steps");
  LostRows lost = {.expected = steps ? json_number_value(steps) : last};
  const Path path = directory_file(history->directory, HISTORY_FILE);
  FILE *file = is_first_rank() ? fopen(path.text, "r") : NULL;
  if (file) history->columns = csv_read_heading(file);
  if (file) fclose(file);
  bool is_usable = history->columns && json_object_size(history->columns) > 0 &&
                   strcmp(json_object_iter_key(json_object_iter(history->columns)), history->counter) == 0;
  PetscCallMPI(MPI_Bcast(&is_usable, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD));
  if (is_usable)
    PetscCall(replace_file((Rewrite){history, true, last, &lost, steps ? column_of(history->columns, "steps") : 0}));
  else
    history_destroy(history);
  warn_of_lost_rows(&lost, path.text, is_usable, history->counter, last);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode history_append(History *history, double counter, const json_t *summary) {
  PetscFunctionBeginUser;
  json_t *numbers = json_pack("{sf}", history->counter, counter);
  const size_t known = json_object_size(history->columns);
  if (is_first_rank()) {
    add_flat_numbers(summary, numbers);
    if (!history->columns) history->columns = json_object();
    json_object_update_missing(history->columns, numbers);
  }
  bool widens = json_object_size(history->columns) > known;
  PetscCallMPI(MPI_Bcast(&widens, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD));
  char *row = NULL;
  size_t length = 0;
  FILE *text = open_memstream(&row, &length);
  if (text) csv_write_row(history->columns, numbers, text);
  json_decref(numbers);
  PetscErrorCode code = directory_require(history->directory, HISTORY_FILE, text && fclose(text) == 0);
  if (!code && widens) code = replace_file((Rewrite){history, known > 0, INFINITY, NULL, 0});
  if (!code) code = directory_append(history->directory, HISTORY_FILE, row, length);
  free(row);
  PetscCall(code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode history_sync(const History *history) {
  const Path path = directory_file(history->directory, HISTORY_FILE);
  return directory_require(history->directory, HISTORY_FILE, !history->columns || sync_file(path.text));
}

void history_destroy(History *history) {
  json_decref(history->columns);
  history->columns = NULL;
}
