/* Whether the displacements hold an elastic body. */
#pragma once
#include "model/model.h"

/* Collective. Refuses a model in which anything can move without strain, and names that motion. */
PetscErrorCode require_support(const Model *model);
/* Collective. Counts those motions instead. */
PetscErrorCode count_free_motions(const Model *model, int *free_count);
