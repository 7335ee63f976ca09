#include "problem/warnings.h"
#include "problem/messages.h"

#define WARNING_NAME(kind, name) name,
static const char *const kind_names[] = {WARNING_KINDS(WARNING_NAME)};

/* `held` is NULL unless warnings are being held. */
static json_t *given, *held;

static void give(json_t *warning) {
  if (!given) given = json_array();
  json_array_append(given, warning);
  fflush(stdout);
  fprintf(stderr, "warning: %s\n", json_string_value(json_object_get(warning, "text")));
  fflush(stderr);
}

/* `holder` is NULL to give the warning now. */
__attribute__((format(printf, 3, 0))) static void add_warning(json_t *holder, WarningKind kind, const char *format,
                                                              va_list arguments) {
  if (!is_first_rank()) return;
  char text[2 * MESSAGE_BYTES];
  vsnprintf(text, sizeof text, format, arguments);
  make_one_line(text);
  json_t *warning = json_pack("{ss so}", "kind", kind_names[kind], "text", json_text(text));
  if (holder)
    json_array_append(holder, warning);
  else
    give(warning);
  json_decref(warning);
}

void warn(WarningKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_warning(held, kind, format, arguments);
  va_end(arguments);
}

void warn_at_once(WarningKind kind, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_warning(NULL, kind, format, arguments);
  va_end(arguments);
}

void hold_warnings(void) {
  json_decref(held);
  held = json_array();
}

json_t *take_held_warnings(void) {
  json_t *taken = held;
  held = NULL;
  return taken;
}

void give_warnings(const json_t *list) {
  for (size_t w = 0; w < json_array_size(list) && is_first_rank(); w++) give(json_array_get(list, w));
}

void release_warnings(void) {
  give_warnings(held);
  json_decref(take_held_warnings());
}

size_t warning_count(void) { return json_array_size(given); }

void forget_warnings_after(size_t count) {
  while (warning_count() > count) json_array_remove(given, warning_count() - 1);
  json_decref(held);
  held = NULL;
}

json_t *list_warnings(void) { return given ? json_copy(given) : json_array(); }

bool has_warnings(void) {
  bool has_any = warning_count() > 0;
  MPI_Bcast(&has_any, 1, MPI_C_BOOL, 0, PETSC_COMM_WORLD);
  return has_any;
}
