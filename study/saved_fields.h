/* Gives a checkpoint's fields to a model whose mesh never changes. */
#pragma once
#include "model/model.h"
#include "study/saved_state.h"

/* Collective. `fields` has a vector for each, on any device. Refuses a checkpoint of other cells. */
PetscErrorCode restore_fields(const Model *model, const SavedState *saved, GhostedVector *fields);
