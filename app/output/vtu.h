/* The solution as one VTK file of Lagrange cells, which all ranks write together. */
#pragma once
#include "model/solution.h"

/* Collective. `solution` has current ghosts. An adaptive run has `errors`, one for each cell. */
PetscErrorCode vtu_write(const char *path, const Solution *solution, const double *errors);
