#include "app/output/history.h"
#include "problem/warnings.h"
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Under their dotted names. A list has the names x, y and z. */
static void collect_numbers(json_t *value, const char *name, json_t *numbers) {
  const char *key;
  json_t *item;
  json_object_foreach (value, key, item) {
    json_t *longer = json_sprintf("%s%s%s", name, *name ? "." : "", key);
    collect_numbers(item, json_string_value(longer), numbers);
    json_decref(longer);
  }
  for (size_t c = 0; c < json_array_size(value); c++) {
    json_t *longer = json_sprintf("%s.%c", name, "xyz"[c]);
    collect_numbers(json_array_get(value, c), json_string_value(longer), numbers);
    json_decref(longer);
  }
  if (!json_is_object(value) && !json_is_array(value) && !json_is_string(value)) json_object_set(numbers, name, value);
}

/* The names of materials, boundaries and probes are the user's own. */
static void write_heading(json_t *columns, FILE *stream) {
  const char *name, *separator = "";
  json_t *unused;
  json_object_foreach (columns, name, unused) {
    const char *quote = strpbrk(name, ",\"\r\n") ? "\"" : "";
    fprintf(stream, "%s%s", separator, quote);
    for (const char *c = name; *c; c++) fprintf(stream, *c == '"' ? "\"%c" : "%c", *c);
    fputs(quote, stream);
    separator = ",";
  }
  fputc('\n', stream);
}

static json_t *read_heading(FILE *stream) {
  json_t *columns = json_object();
  for (int c = ','; c == ',';) {
    char *name;
    size_t length;
    FILE *text = open_memstream(&name, &length);
    if (!text) break;
    bool is_quoted = false;
    for (int last = 0; (c = fgetc(stream)) != EOF && (is_quoted || (c != ',' && c != '\n')); last = c) {
      if (c == '"') is_quoted = !is_quoted;
      if (c == '"' ? is_quoted && last == '"' : is_quoted || c != '\r') fputc(c, text);
    }
    fclose(text);
    json_object_set_new(columns, name, json_null());
    free(name);
  }
  return columns;
}

typedef struct {
  const History *history;
  bool keeps_rows;
  double last;
} Rewrite;

/* The heading, and the whole rows of the file so far, which may have fewer columns. */
static bool write_again(const void *context, FILE *stream) {
  const Rewrite *rewrite = context;
  json_t *columns = rewrite->history->columns;
  write_heading(columns, stream);
  FILE *old = rewrite->keeps_rows ? fopen(directory_file(rewrite->history->directory, HISTORY_FILE).text, "r") : NULL;
  if (!old) return !ferror(stream);
  json_t *old_columns = read_heading(old);
  char *line = NULL, *end;
  size_t capacity = 0;
  for (ssize_t length; (length = getline(&line, &capacity, old)) > 0 && line[length - 1] == '\n';) {
    if (strtod(line, &end) > rewrite->last || end == line) continue;
    fwrite(line, 1, strcspn(line, "\r\n"), stream);
    for (size_t k = json_object_size(old_columns); k < json_object_size(columns); k++) fputc(',', stream);
    fputc('\n', stream);
  }
  const bool is_read = !ferror(old);
  free(line);
  json_decref(old_columns);
  fclose(old);
  return is_read && !ferror(stream);
}

static PetscErrorCode replace_file(const History *history, bool keeps_rows, double last) {
  PetscFunctionBeginUser;
  PetscCall(directory_draft_text(history->directory, HISTORY_FILE, write_again, &(Rewrite){history, keeps_rows, last}));
  PetscCall(directory_publish(history->directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode history_resume(History *history, double last) {
  PetscFunctionBeginUser;
  const Path path = directory_file(history->directory, HISTORY_FILE);
  FILE *file = is_first_rank() ? fopen(path.text, "r") : NULL;
  if (file) history->columns = read_heading(file);
  if (file) fclose(file);
  bool is_usable = history->columns && json_object_size(history->columns) > 0 &&
                   strcmp(json_object_iter_key(json_object_iter(history->columns)), history->counter) == 0;
  PetscCallMPI(MPI_Bcast(&is_usable, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD));
  if (is_usable) PetscFunctionReturn(replace_file(history, true, last));
  warn(WARNING_HISTORY_GAP, "%s is missing or is not this run's, so the history begins here", path.text);
  history_destroy(history);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* In one write, which is taken back if it does not fit. */
static bool append_row(const History *history, json_t *numbers) {
  char *row;
  size_t length;
  FILE *text = open_memstream(&row, &length);
  if (!text) return false;
  const char *name, *separator = "";
  json_t *unused;
  json_object_foreach (history->columns, name, unused) {
    const json_t *number = json_object_get(numbers, name);
    fputs(separator, text);
    if (json_is_number(number) || json_is_boolean(number))
      fprintf(text, "%.17g", json_is_true(number) ? 1 : json_number_value(number));
    separator = ",";
  }
  fputc('\n', text);
  const int file = fclose(text) == 0
                       ? open(directory_file(history->directory, HISTORY_FILE).text, O_WRONLY | O_APPEND | O_CLOEXEC)
                       : -1;
  const off_t size = file >= 0 ? lseek(file, 0, SEEK_END) : 0;
  const ssize_t written = file >= 0 ? write(file, row, length) : -1;
  if (written >= 0 && written < (ssize_t)length && ftruncate(file, size) == 0) errno = ENOSPC;
  free(row);
  return file >= 0 && close(file) == 0 && written == (ssize_t)length;
}

PetscErrorCode history_append(History *history, double counter, const json_t *summary) {
  PetscFunctionBeginUser;
  json_t *numbers = json_pack("{sf}", history->counter, counter);
  const size_t known = json_object_size(history->columns);
  if (is_first_rank()) {
    collect_numbers((json_t *)summary, "", numbers);
    if (!history->columns) history->columns = json_object();
    json_object_update_missing(history->columns, numbers);
  }
  bool widens = json_object_size(history->columns) > known;
  PetscCallMPI(MPI_Bcast(&widens, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD));
  if (widens) PetscCall(replace_file(history, known > 0, INFINITY));
  const bool appended = !is_first_rank() || append_row(history, numbers);
  json_decref(numbers);
  PetscCall(directory_require(history->directory, HISTORY_FILE, appended));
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
