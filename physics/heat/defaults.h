/* Warns of a conductivity, a capacity or an initial value that was left out, where its default is unlikely to be meant.
 */
#pragma once
#include "problem/problem.h"

void warn_of_heat_defaults(const Problem *problem, bool default_has_cells);
