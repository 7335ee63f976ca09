/* Reads single values of the problem file as numbers, choices and expressions, or refuses them. */
#pragma once
#include "expression/compiler.h"
#include "problem/schema/keys.h"
#include "problem/yaml/document.h"

PetscErrorCode require_key(const Value *map, const char *key, Value **value);
/* Adds `key: yaml` to the map unless it has the key; then returns its value. */
PetscErrorCode key_or_default(Document *document, Value *map, const char *key, const char *yaml, Value **value);

/* Collective. Of all keys and texts. */
PetscErrorCode require_utf8(const Value *root);

PetscErrorCode read_text(const Value *value, const char **text);
/* Replaces a leading ~ or ~NAME by that home directory, as a shell does. The value's own text changes too. */
PetscErrorCode read_path(Document *document, Value *value, const char **path);
/* The same for a file that is read. A relative path starts at the problem file's folder. */
PetscErrorCode read_input_path(Document *document, const char *problem_path, Value *value, const char **path);
/* On the first rank. The copy of the problem in the output directory can then be solved from anywhere. */
PetscErrorCode make_path_absolute(Document *document, const char *path, Value *value);
PetscErrorCode read_boolean(const Value *value, bool *truth);
/* `choices` ends with NULL. */
PetscErrorCode read_choice(const Value *value, const char *const *choices, int *choice);
PetscErrorCode require_list(const Value *value, int count, const char *of_what);

PetscErrorCode read_expression(Compiler *compiler, const Value *value, Expression *expression);
/* The same, but the expression may depend on t. */
PetscErrorCode read_timed_expression(Compiler *compiler, const Value *value, Expression *expression);
/* It may depend on T too. */
PetscErrorCode read_coefficient(Compiler *compiler, const Value *value, Expression *expression);
/* These take any expression that does not depend on the position. */
PetscErrorCode read_number(Compiler *compiler, const Value *value, double *number);
PetscErrorCode read_positive(Compiler *compiler, const Value *value, double *number);
PetscErrorCode read_integer(Compiler *compiler, const Value *value, int lowest, int highest, int *integer);
PetscErrorCode read_point(Compiler *compiler, const Value *value, int dim, double point[3]);

/* A single text counts as a list of one. */
#define FOR_EACH_LISTED(item, value)                                                                                   \
  for (const Value *item = (value)->kind == VALUE_LIST ? (value)->first : (value); item;                               \
       (item) = (value)->kind == VALUE_LIST ? (item)->next : NULL)
