/* Loads, coefficients and fixed values that change too fast for the cells. */
#pragma once
#include "model/model.h"

/* Collective. Not after model_finish_setup. It costs nothing if no data vary in space. */
PetscErrorCode warn_of_unresolved_data(const Model *model);
