#include "app/output/authorship.h"
#include "app/output/text_lines.h"
#include <errno.h>
#include <jansson.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>

enum { HEAD_BYTES = 4096, LINE_BYTES = 256 };

/* Reads past the text, or to the first difference. */
static bool goes_on_with(FILE *stream, const char *text) {
  while (*text && next_character(stream) == (unsigned char)*text) text++;
  return !*text;
}

/* Whether the next few thousand bytes hold all the words. The list ends with NULL. */
static bool head_has(FILE *stream, const char *const *words) {
  char head[HEAD_BYTES];
  const size_t length = fread(head, 1, sizeof head, stream);
  while (*words && memmem(head, length, *words, strlen(*words))) words++;
  return !*words;
}

/* VTK's own writer indents its elements and orders their attributes differently, so a field that ParaView has saved
 * again is the user's. */
static bool is_field(FILE *stream) {
  static const char *const arrays[] = {
      "<DataArray type=\"Int32\" Name=\"level\" NumberOfComponents=\"1\" format=\"appended\" offset=",
      "<DataArray type=\"Int32\" Name=\"rank\" NumberOfComponents=\"1\" format=\"appended\" offset=", NULL};
  return goes_on_with(stream, FIELD_OPENING) && head_has(stream, arrays);
}

static bool is_series_entry(const char *line) {
  int length = 0;
  (void)sscanf(line, "<DataSet timestep=\"%*[-+.e0-9]\" file=\"solution_%*[0-9].vtu\"/>%n", &length);
  return length > 0 && strcmp(line + length, "\n") == 0;
}

/* A collection that was written by hand may well begin as ours do, so every line counts. */
static bool is_series(FILE *stream) {
  char line[LINE_BYTES];
  int entries = 0;
  if (!goes_on_with(stream, SERIES_OPENING)) return false;
  while (next_line(line, sizeof line, stream) && is_series_entry(line)) entries++;
  return entries > 0 && strcmp(line, "</Collection>\n") == 0;
}

/* The first column is the study's own. */
static bool is_history(FILE *stream) {
  int character;
  do character = fgetc(stream);
  while (character >= 'a' && character <= 'z');
  return character == ',' && goes_on_with(stream, "ranks,cells,hanging_cells,tiled_cells,dofs,ghost_dofs,");
}

/* HDF5 keeps the names of the first datasets near the start. Looking for them there needs no sound file. */
static bool is_checkpoint(FILE *stream) {
  static const char *const names[] = {"\211HDF", "\7version", "\7problem", "\11checksums", NULL};
  return head_has(stream, names);
}

static bool is_problem(FILE *stream) { return goes_on_with(stream, PROBLEM_HEADING); }

static bool has_keys(FILE *stream, const char *const *keys) {
  json_t *object = json_loadf(stream, 0, NULL);
  while (*keys && json_object_get(object, *keys)) keys++;
  json_decref(object);
  return !*keys;
}

static bool is_summary(FILE *stream) {
  return has_keys(stream, (const char *[]){"version", "exchange", "hanging_cells", "ghost_dofs", "converged", NULL});
}

static bool is_line_table(FILE *stream) {
  char heading[LINE_BYTES];
  return goes_on_with(stream, "distance,x,y,") && next_line(heading, sizeof heading, stream) &&
         strstr(heading, ",material\n") && goes_on_with(stream, "0,");
}

static bool is_cases_table(FILE *stream) {
  return goes_on_with(stream, "case,") && head_has(stream, (const char *[]){"ranks,cells,hanging_cells,", NULL});
}

static bool is_cases_list(FILE *stream) {
  return has_keys(stream, (const char *[]){"version", "swept", "cases", NULL});
}
static bool is_report(FILE *stream) { return goes_on_with(stream, REPORT_OPENING); }

Author author_of(const char *path, OutputFile kind) {
  static bool (*const recognizes[OUTPUT_FILE_COUNT])(FILE *) = {
      [FIELD_FILE] = is_field,      [STEP_FILE] = is_field,      [SERIES_FILE] = is_series,
      [HISTORY_FILE] = is_history,  [PROBLEM_FILE] = is_problem, [CHECKPOINT_FILE] = is_checkpoint,
      [SUMMARY_FILE] = is_summary,  [LINE_FILE] = is_line_table, [CASES_TABLE_FILE] = is_cases_table,
      [CASES_FILE] = is_cases_list, [REPORT_FILE] = is_report};
  struct stat status;
  if (lstat(path, &status) != 0) return errno == ENOENT ? NO_AUTHOR : BY_USER;
  if (!S_ISREG(status.st_mode)) return BY_USER;
  if (kind == HISTORY_FILE && status.st_size == 0) return NO_AUTHOR; /* it has lost even its heading */
  FILE *stream = fopen(path, "rb");
  const bool is_ours = stream && recognizes[kind](stream);
  if (stream) fclose(stream);
  return is_ours ? BY_TESSERA : BY_USER;
}
