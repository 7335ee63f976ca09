/* How far the results still move at the fine end of a sweep over the degree or the mesh. */
#pragma once
#include "problem/cases.h"

/* A new list, as cases.json has it. Both arguments have an item for each case: its flat numbers, and its headlines. */
json_t *measure_convergence(const Cases *cases, const json_t *rows, const json_t *headlines);
void print_convergence(const json_t *convergence);
