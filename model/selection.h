/* Gives each cell its material and each boundary face its condition. */
#pragma once
#include "model/model.h"

/* Collective. Refuses entries that overlap or select nothing, and cells without a material. */
PetscErrorCode model_select(Model *model);

/* Whether a boundary entry selects a face. This also knows the entries that only report results, which may overlap. */
bool boundary_selects(const Model *model, int entry, int32_t face);
