/* Whether the displacements hold an elastic body. */
#pragma once
#include "model/model.h"

/* Collective. Refuses a model in which anything can move without strain, and names that motion. */
PetscErrorCode require_support(const Model *model);
/* Collective. The same test, without the refusal. */
PetscErrorCode is_supported(const Model *model, bool *is_held);
