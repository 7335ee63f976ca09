#include "app/history.h"
#include <string.h>

/* The keys that lead to a value, from the last to the first. */
typedef struct Name {
  const char *key;
  const struct Name *parent;
} Name;

/* The names of materials, boundaries and probes are the user's own. */
static bool needs_quotes(const Name *name) {
  return strpbrk(name->key, ",\"\r\n") || (name->parent && needs_quotes(name->parent));
}

static void write_name(const Name *name, FILE *stream) {
  if (name->parent) {
    write_name(name->parent, stream);
    fputc('.', stream);
  }
  for (const char *c = name->key; *c; c++) {
    if (*c == '"') fputc('"', stream);
    fputc(*c, stream);
  }
}

static void write_columns(json_t *value, const Name *name, bool heading, FILE *stream) {
  const char *key;
  json_t *item;
  json_object_foreach (value, key, item) write_columns(item, &(Name){key, name}, heading, stream);
  for (size_t c = 0; c < json_array_size(value); c++)
    write_columns(json_array_get(value, c), &(Name){(char[]){"xyz"[c], '\0'}, name}, heading, stream);
  if (!name || json_is_object(value) || json_is_array(value) || json_is_string(value)) return;
  fputc(',', stream);
  if (heading) {
    const char *quote = needs_quotes(name) ? "\"" : "";
    fputs(quote, stream);
    write_name(name, stream);
    fputs(quote, stream);
  } else if (!json_is_null(value)) {
    fprintf(stream, "%.17g", json_is_true(value) ? 1 : json_number_value(value));
  }
}

bool history_write(const json_t *summaries, FILE *stream) {
  fputs("cycle", stream);
  write_columns(json_array_get(summaries, 0), NULL, true, stream);
  for (size_t row = 0; row < json_array_size(summaries); row++) {
    fprintf(stream, "\n%zu", row + 1);
    write_columns(json_array_get(summaries, row), NULL, false, stream);
  }
  return fputc('\n', stream) != EOF && !ferror(stream);
}
