/* Chooses the cells to refine and to coarsen. */
#pragma once
#include "model/model.h"

/* Collective. Returns in *refined how many cells of all ranks are to be refined. */
PetscErrorCode mark_by_error(const Model *model, const double *errors, uint8_t *marks, int64_t *refined);
