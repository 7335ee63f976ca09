/* Integrals and extremes over the cells. */
#pragma once
#include "model/solution.h"
#include <jansson.h>

/* Collective. Adds the totals, the errors against `exact`, and `materials` to the summary. */
PetscErrorCode add_cell_results(const Solution *solution, json_t *summary);
