#include "partition/cad/mesher/gmsh_calls.h"
#include <stdlib.h>
#include <unistd.h>

static int answer_stream;
static const char *failure_phrase = "cannot be read";

void start_gmsh(void) {
  answer_stream = dup(STDOUT_FILENO);
  /* OpenCASCADE prints its own remarks. */
  if (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr)) exit(EXIT_FAILURE);
#if GMSH_AT_LEAST(9)
  GmshCall(gmshInitialize, 0, NULL, false, false);
#else
  GmshCall(gmshInitialize, 0, NULL, false);
#endif
}

void set_failure_phrase(const char *phrase) { failure_phrase = phrase; }

void answer(const json_t *object) {
  _exit(json_dumpfd(object, answer_stream, JSON_REAL_PRECISION(12)) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void refuse(const char *key, const char *format, ...) {
  char text[600];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  for (char *c = json_string(text) ? NULL : text; c && *c; c++) /* JSON holds only UTF-8 */
    if (*c & 0x80) *c = '?';
  answer(json_pack("{ss ss}", "error", text, "blame", key));
}

void refuse_with_gmsh_error(void) {
  char *message = NULL;
  gmshLoggerGetLastError(&message, NULL);
  refuse("cad", "%s; Gmsh says: %s", failure_phrase, message && *message ? message : "nothing");
}

void set_option(const char *name, double value) { GmshCall(gmshOptionSetNumber, name, value); }

double option(const char *name) {
  double value;
  GmshCall(gmshOptionGetNumber, name, &value);
  return value;
}

Entities entities_of_dimension(int dim) {
  Entities entities;
  GmshCall(gmshModelGetEntities, &entities.pairs, &entities.length, dim);
  return entities;
}

void *allocate_items(size_t count, size_t item_bytes) {
  void *items = calloc(count + 1, item_bytes);
  if (!items) refuse("cad", "%s: out of memory", failure_phrase);
  return items;
}
