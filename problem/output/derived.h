/* `output.derive`: expressions of the summary's numbers, which they name as the history's columns do. */
#pragma once
#include "problem/equation.h"
#include "problem/tables/tables.h"
#include <jansson.h>

/* Refuses the mistakes that show before a solve. */
PetscErrorCode check_derived(const ProblemReader *reader, const Equation *equation);

/* `numbers` maps the dotted names to their values, and gains the derived ones. *derived is a new object, or NULL if
 * the problem derives nothing. A result that has no value is null, and gets a warning if `warns`. */
PetscErrorCode evaluate_derived(const Value *root, const Equation *equation, const Tables *tables, json_t *numbers,
                                bool warns, json_t **derived);
