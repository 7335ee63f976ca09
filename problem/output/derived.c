#include "problem/output/derived.h"
#include "problem/spelling.h"
#include "problem/values.h"
#include "problem/warnings.h"

/* The keys of every summary, at any depth. */
static const char *const common_keys[] = {"min",
                                          "max",
                                          "value",
                                          "at",
                                          "x",
                                          "y",
                                          "z",
                                          "mean",
                                          "area",
                                          "volume",
                                          "mass",
                                          "center",
                                          "integral",
                                          "l2_norm",
                                          "energy",
                                          "l2_error",
                                          "h1_error",
                                          "length",
                                          "time",
                                          "steps",
                                          "cells",
                                          "dofs",
                                          "relative_error",
                                          "residual",
                                          "iterations",
                                          "newton_iterations",
                                          "rejected_steps",
                                          "balance",
                                          "sources",
                                          "boundaries",
                                          "joints",
                                          "gap",
                                          "stored",
                                          "error",
                                          "materials",
                                          "probes",
                                          "lines",
                                          "derived",
                                          "highest_peak",
                                          "error_estimate",
                                          "points_outside",
                                          NULL};

enum { MOST_KEYS = 96 };

typedef struct {
  const Equation *equation;
  const Value *root, *current; /* the expression that is being compiled */
  const char *keys[MOST_KEYS];
  int key_count;
  const json_t *numbers; /* NULL before the solve */
  Label trouble;         /* with the first name that is wrong, or has no value */
} Results;

static Results results_of(const Value *root, const Equation *equation, const json_t *numbers) {
  Results results = {.equation = equation, .root = root, .numbers = numbers};
  for (const char *const *key = common_keys; *key; key++) results.keys[results.key_count++] = *key;
  for (int p = 0; p < (equation->parts[LEADER] ? PART_COUNT : 1); p++) {
    const Equation *part = equation->parts[p] ? equation->parts[p] : equation;
    if (part != equation) results.keys[results.key_count++] = equation->part_names[p];
    for (const char *const *key = part->result_keys; *key; key++) results.keys[results.key_count++] = *key;
  }
  return results;
}

static bool is_word(const char *text, size_t length, const char *word) {
  return strlen(word) == length && strncmp(text, word, length) == 0;
}

static bool is_key(const Results *results, const char *text, size_t length) {
  for (int k = 0; k < results->key_count; k++)
    if (is_word(text, length, results->keys[k])) return true;
  return false;
}

/* Whether the user's own names follow this key. *entries then has them, or is NULL if there are none. */
static bool holds_entries(const Results *results, const char *text, size_t length, const Value **entries) {
  const Value *output = value_find(results->root, "output");
  const char *const keys[] = {"materials", "boundaries", "joints", "probes", "lines", "derived"};
  const Value *const sections[] = {value_find(results->root, "materials"),
                                   value_find(results->root, "boundaries"),
                                   value_find(results->root, "joints"),
                                   value_find(output, "probes"),
                                   value_find(output, "lines"),
                                   value_find(output, "derive")};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(keys); k++)
    if (is_word(text, length, keys[k])) return *entries = sections[k], true;
  return false;
}

/* A user's name may hold any character, so the longest that fits is the one. */
static size_t entry_name_length(const Results *results, const Value *entries, const char *text) {
  size_t longest = 0;
  FOR_EACH_ITEM (entry, entries) {
    const size_t length = strlen(entry->key);
    if (entry == results->current) break;
    if (strncmp(text, entry->key, length) == 0 && name_length(text) <= length) longest = PetscMax(longest, length);
  }
  return longest;
}

static size_t note_unknown(Results *results, const char *name, const char *part, bool is_entry) {
  char word[64];
  snprintf(word, sizeof word, "%.*s", (int)name_length(part), part);
  if (!*results->trouble.text)
    snprintf(results->trouble.text, sizeof results->trouble.text, "the summary has no \"%.*s%s\"%.100s",
             (int)PetscMin(200, part - name), name, word,
             is_entry ? ": the problem has no such entry, or only a later one"
                      : suggestion(word, results->keys, results->key_count).text);
  return name_length(name);
}

/* The numbers of a coupled problem belong to its parts, but for these. */
static void require_part(Results *results, const char *text, size_t length) {
  const char *const *parts = results->equation->part_names;
  const char *const shared[] = {parts[LEADER], parts[FOLLOWER], "derived", "highest_peak",
                                "time",        "steps",         "cells",   "dofs"};
  if (!parts[LEADER] || *results->trouble.text) return;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(shared); k++)
    if (is_word(text, length, shared[k])) return;
  snprintf(results->trouble.text, sizeof results->trouble.text, "write \"%s.\" or \"%s.\" before \"%.*s\"",
           parts[LEADER], parts[FOLLOWER], (int)PetscMin(80, length), text);
}

static size_t look_up(void *context, const char *text, double *value) {
  Results *results = context;
  size_t length = name_length(text);
  const char *after = text + length + strspn(text + length, " ");
  if (text[length] != '.' && (length == 1 || *after == '(' || !is_key(results, text, length))) return 0;
  require_part(results, text, length);
  const char *part = text;
  bool is_in_balance = false;
  for (const Value *entries = NULL;; length = name_length(part += length + 1)) {
    if (!is_key(results, part, length)) return note_unknown(results, text, part, false);
    is_in_balance |= is_word(part, length, "balance");
    if (part[length] == '.' && !is_in_balance && holds_entries(results, part, length, &entries)) {
      length = entry_name_length(results, entries, part += length + 1);
      if (length == 0) return note_unknown(results, text, part, true);
    }
    if (part[length] != '.') break;
  }
  Label name;
  snprintf(name.text, sizeof name.text, "%.*s", (int)(part + length - text), text);
  const json_t *number = json_object_get(results->numbers, name.text);
  *value = !results->numbers         ? 1
           : json_is_boolean(number) ? json_is_true(number)
           : json_is_number(number)  ? json_number_value(number)
                                     : NAN;
  if (isnan(*value) && !*results->trouble.text)
    snprintf(results->trouble.text, sizeof results->trouble.text,
             "the summary has no number \"%.200s\"; name one of its numbers in full, such as max.value or max.at.x",
             name.text);
  return (size_t)(part + length - text);
}

static PetscErrorCode compile(Compiler *compiler, const Value *item, Results *results, Expression *expression,
                              const char **mistake) {
  results->current = item;
  results->trouble = (Label){""};
  compiler_set_lookup(compiler, look_up, results);
  const PetscErrorCode code = compiler_compile(compiler, item->text, expression, mistake);
  compiler_set_lookup(compiler, NULL, NULL);
  if (*results->trouble.text) *mistake = results->trouble.text;
  return code;
}

PetscErrorCode check_derived(const ProblemReader *reader, const Equation *equation) {
  PetscFunctionBeginUser;
  Results results = results_of(reader->document->root, equation, NULL);
  FOR_EACH_ITEM (item, value_find(value_find(results.root, "output"), "derive")) {
    const char *text, *mistake;
    Expression expression;
    PetscCall(read_text(item, &text));
    PetscCall(compile(reader->compiler, item, &results, &expression, &mistake));
    if (mistake) RefuseValue(item, ": %s, in \"%.80s\"", mistake, text);
    if (expression_varies_in_space(&expression)) RefuseValue(item, " %s", "cannot depend on x, y or z");
    if (expression.uses_field) RefuseValue(item, " %s", "cannot depend on T; name a result, such as max.value");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* With the time and the results as constants, the compiler folds each expression into a number. */
PetscErrorCode evaluate_derived(const Value *root, const Equation *equation, const Tables *tables, json_t *numbers,
                                bool warns, json_t **derived) {
  PetscFunctionBeginUser;

  const Value *list = value_find(value_find(root, "output"), "derive");
  *derived = list ? json_object() : NULL;
  if (!list) PetscFunctionReturn(PETSC_SUCCESS);
  Results results = results_of(root, equation, numbers);
  Compiler *compiler;
  const char *mistake;
  PetscCall(compiler_create(&compiler));
  PetscCall(define_tables(tables, compiler));
  compiler_fix_time(compiler, json_number_value(json_object_get(numbers, "time")));
  FOR_EACH_ITEM (item, value_find(root, "define"))
    PetscCall(compiler_define(compiler, item->key, item->text, &mistake));
  FOR_EACH_ITEM (item, list) {
    Expression expression;
    PetscCall(compile(compiler, item, &results, &expression, &mistake));
    if (!mistake && !isfinite(expression.constant)) mistake = "it is not finite; look for a division by zero";
    if (mistake && warns) warn(WARNING_UNDERIVED, "%s has no value: %s", value_label(item).text, mistake);
    json_t *value = mistake ? json_null() : json_real(expression.constant),
           *name = json_sprintf("derived.%s", item->key);
    json_object_set(numbers, json_string_value(name), value);
    json_object_set_new(*derived, item->key, value);
    json_decref(name);
  }
  PetscCall(compiler_destroy(compiler));
  PetscFunctionReturn(PETSC_SUCCESS);
}
