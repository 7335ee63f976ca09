/* The solution as one VTK file of Lagrange cells, which all ranks write together. */
#pragma once
#include "app/model.h"

/* Collective. `solution` has current ghosts. An adaptive run has `errors`, one for each cell. */
PetscErrorCode vtu_write(const char *path, const Model *model, const double *solution, const double *errors);
