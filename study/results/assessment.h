/* The results that need the recovered fluxes, and those along the lines. */
#pragma once
#include "model/field/nodal_field.h"
#include "physics/physics.h"

/* Collective. Adds them to a whole summary, and replaces *line_tables. Unless `nodal` is NULL, the same recovery fills
 * it in, if the problem's kind of field needs one. */
PetscErrorCode assess_solution(const Physics *physics, const Solution *solution, NodalField *nodal, json_t *summary,
                               json_t **line_tables);
