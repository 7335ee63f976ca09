/* The state at t = 0. Continuous data are interpolated. Where the data jump between cells, each cell reads its own
 * side, and a shared node takes the mean that keeps the heat. */
#pragma once
#include "model/model.h"

/* Collective. `state` is a new host vector. Refuses data that are not finite. */
PetscErrorCode initial_state_create(const Model *model, GhostedVector *state);
