#include "problem/values.h"
#include "problem/spelling.h"
#include "problem/yaml/yaml.h"
#include <pwd.h>
#include <strings.h>

PetscErrorCode require_key(const Value *map, const char *key, Value **value) {
  PetscFunctionBeginUser;
  *value = value_find(map, key);
  if (!*value) RefuseValue(map, " needs the key \"%s\"", key);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode key_or_default(Document *document, Value *map, const char *key, const char *yaml, Value **value) {
  PetscFunctionBeginUser;
  *value = value_find(map, key);
  if (*value) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(yaml_read(document, map->source, false, yaml, strlen(yaml), value));
  (*value)->line = map->line;
  (*value)->is_fallback = true;
  value_append(map, key, *value);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_text(const Value *value, const char **text) {
  PetscFunctionBeginUser;
  if (value->kind == VALUE_LIST || value->kind == VALUE_MAP)
    RefuseValue(value, " must be a single value, not a %s", value->kind == VALUE_LIST ? "list" : "map");
  if (value->kind != VALUE_SCALAR || !*value->text) RefuseValue(value, " %s", "has no value");
  *text = value->text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_path(Document *document, Value *value, const char **path) {
  PetscFunctionBeginUser;
  PetscCall(read_text(value, path));
  const char *rest = strchrnul(*path, '/');
  if (**path != '~') PetscFunctionReturn(PETSC_SUCCESS);
  char *name, *expanded;
  PetscCall(document_copy_text(document, *path + 1, (size_t)(rest - *path - 1), &name));
  const struct passwd *user = *name ? getpwnam(name) : NULL;
  const char *home = !*name ? getenv("HOME") : user ? user->pw_dir : NULL;
  if (!*name && (!home || !*home)) RefuseValue(value, " %s", "begins with ~, but HOME is not set");
  if (!home) PetscFunctionReturn(PETSC_SUCCESS);
  const size_t bytes = strlen(home) + strlen(rest) + 1;
  PetscCall(document_allocate(document, bytes, &expanded));
  snprintf(expanded, bytes, "%s%s", home, rest);
  *path = value->text = expanded;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_input_path(Document *document, const char *problem_path, Value *value, const char **path) {
  PetscFunctionBeginUser;
  const char *written = "", *slash = strrchr(problem_path, '/');
  PetscCall(read_path(document, value, &written));
  const int folder = slash && *written != '/' ? (int)(slash + 1 - problem_path) : 0;
  const size_t bytes = (size_t)folder + strlen(written) + 1;
  char *text;
  PetscCall(document_allocate(document, bytes, &text));
  snprintf(text, bytes, "%.*s%s", folder, problem_path, written);
  *path = text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode make_path_absolute(Document *document, const char *path, Value *value) {
  PetscFunctionBeginUser;
  char *absolute, resolved[PATH_MAX];
  if (!is_first_rank() || !realpath(path, resolved)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(document_copy_text(document, resolved, strlen(resolved), &absolute));
  value->text = absolute;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_boolean(const Value *value, bool *truth) {
  PetscFunctionBeginUser;
  int choice = 0;
  PetscCall(read_choice(value, boolean_choices, &choice));
  *truth = choice % 2 == 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_choice(const Value *value, const char *const *choices, int *choice) {
  PetscFunctionBeginUser;
  const char *text = "";
  PetscCall(read_text(value, &text));
  for (*choice = 0; choices[*choice]; ++*choice)
    if (strcasecmp(text, choices[*choice]) == 0) PetscFunctionReturn(PETSC_SUCCESS);
  RefuseValue(value, " cannot be \"%.60s\"%s%s", text, suggestion(text, choices, *choice).text,
              listing("; the choices are ", choices, *choice).text);
}

PetscErrorCode require_list(const Value *value, int count, const char *of_what) {
  PetscFunctionBeginUser;
  if (value->kind != VALUE_LIST || value->count != count)
    RefuseValue(value, " must be a list of %d %s, in [ ] and with commas between them", count, of_what);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_coefficient(Compiler *compiler, const Value *value, Expression *expression) {
  PetscFunctionBeginUser;
  const char *text = "", *mistake;
  PetscCall(read_text(value, &text));
  PetscCall(compiler_compile(compiler, text, expression, &mistake));
  if (mistake) RefuseValue(value, ": %s, in \"%.80s\"", mistake, text);
  if (!isfinite(expression->constant)) RefuseValue(value, " is not finite: \"%.80s\"", text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_timed_expression(Compiler *compiler, const Value *value, Expression *expression) {
  PetscFunctionBeginUser;
  PetscCall(read_coefficient(compiler, value, expression));
  if (expression->uses_field && strcmp(compiler_field_name(compiler), "T") == 0)
    RefuseValue(value, " %s", "cannot depend on the temperature T; the time is t");
  if (expression->uses_field) RefuseValue(value, " cannot depend on %s", compiler_field_name(compiler));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_expression(Compiler *compiler, const Value *value, Expression *expression) {
  PetscFunctionBeginUser;
  PetscCall(read_timed_expression(compiler, value, expression));
  if (expression_uses(expression, OP_TIME)) RefuseValue(value, " %s", "cannot depend on t");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_number(Compiler *compiler, const Value *value, double *number) {
  PetscFunctionBeginUser;
  Expression expression = {0};
  PetscCall(read_expression(compiler, value, &expression));
  if (expression_varies(&expression)) RefuseValue(value, " %s", "cannot depend on x, y or z");
  *number = expression.constant;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_positive(Compiler *compiler, const Value *value, double *number) {
  PetscFunctionBeginUser;
  PetscCall(read_number(compiler, value, number));
  if (*number <= 0) RefuseValue(value, " must be positive, not %g", *number);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_integer(Compiler *compiler, const Value *value, int lowest, int highest, int *integer) {
  PetscFunctionBeginUser;
  double number = 0;
  PetscCall(read_number(compiler, value, &number));
  const double whole = round(number);
  if (whole < lowest || whole > highest || !equal_to_rounding(number, whole, (double[3]){0}))
    RefuseValue(value, " must be a whole number from %d to the limit of %d, not %g", lowest, highest, number);
  *integer = (int)whole;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_point(Compiler *compiler, const Value *value, int dim, double point[3]) {
  PetscFunctionBeginUser;
  PetscCall(require_list(value, dim, "coordinates"));
  FOR_EACH_ITEM (item, value) PetscCall(read_number(compiler, item, point++));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_utf8(const char *text) {
  json_t *copy = json_string(text ? text : "");
  const bool is_valid = copy;
  json_decref(copy);
  return is_valid;
}

/* The results hold only UTF-8, but options and paths may be any bytes. */
static void look_for_other_encodings(const Value *value, char message[MESSAGE_BYTES]) {
  if (!is_utf8(value->key) || !is_utf8(value->text))
    snprintf(message, MESSAGE_BYTES, "%s: \"%.300s\" is not UTF-8 text; rename it", value_label(value).text,
             is_utf8(value->key) ? value->text : value->key);
  FOR_EACH_ITEM (item, value) look_for_other_encodings(item, message);
}

PetscErrorCode require_utf8(const Value *root) {
  char message[MESSAGE_BYTES] = "";
  look_for_other_encodings(root, message);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}
