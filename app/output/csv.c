#include "app/output/csv.h"
#include "app/output/text_lines.h"
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static void write_text(const char *text, FILE *stream) {
  const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
  fprintf(stream, "%s%s", quote, *text && strchr("=+-@\t\r", *text) ? "'" : "");
  for (const char *c = text; *c; c++) fprintf(stream, *c == '"' ? "\"%c" : "%c", *c);
  fputs(quote, stream);
}

void csv_write_heading(json_t *columns, FILE *stream) {
  const char *name, *separator = "";
  json_t *unused;
  json_object_foreach (columns, name, unused) {
    fputs(separator, stream);
    write_text(name, stream);
    separator = ",";
  }
  fputc('\n', stream);
}

void csv_write_row(json_t *columns, const json_t *row, FILE *stream) {
  const char *name, *separator = "";
  json_t *unused;
  json_object_foreach (columns, name, unused) {
    const json_t *cell = json_object_get(row, name);
    fputs(separator, stream);
    if (json_is_string(cell)) write_text(json_string_value(cell), stream);
    if (json_is_number(cell) || json_is_boolean(cell))
      fprintf(stream, "%.17g", json_is_true(cell) ? 1 : json_number_value(cell));
    separator = ",";
  }
  fputc('\n', stream);
}

json_t *csv_read_heading(FILE *stream) {
  json_t *columns = json_object();
  for (int c = ','; c == ',';) {
    char *name;
    size_t length;
    FILE *text = open_memstream(&name, &length);
    if (!text) break;
    bool is_quoted = false;
    for (int last = 0; (c = next_character(stream)) != EOF && (is_quoted || (c != ',' && c != '\n')); last = c) {
      if (c == '"') is_quoted = !is_quoted;
      if (c != '"' || (is_quoted && last == '"')) fputc(c, text);
    }
    fclose(text);
    json_object_set_new(columns, name, json_null());
    free(name);
  }
  return columns;
}

char *csv_read_row(FILE *stream) {
  char *row = NULL;
  size_t length;
  int character = EOF;
  FILE *text = open_memstream(&row, &length);
  while (text && (character = next_character(stream)) != EOF && character != '\n') fputc(character, text);
  if (text && fclose(text) == 0 && character == '\n') return row;
  free(row);
  return NULL;
}
