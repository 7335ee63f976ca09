/* The few results of a summary that tables and reports show. */
#pragma once
#include "physics/physics.h"

/* A new list. Each result has its dotted `key`, a `title` and a `value`, which is a number or a list. It also has
 * `at`, `singular` and `array` where they apply. */
json_t *list_headlines(const Equation *equation, const json_t *summary);
