/* The key `output.lines`. All of it is collective. */
#pragma once
#include "physics/physics.h"

/* Refuses a line that has no point in the mesh. */
PetscErrorCode require_lines_in_mesh(const Model *model);

/* Adds `lines` to the summary, if the problem has any. *tables is a new object, which maps each line's name to a list
 * of its rows. A row maps the names of the columns to their values. */
PetscErrorCode measure_lines(const Physics *physics, const Solution *solution, json_t *summary, json_t **tables);
