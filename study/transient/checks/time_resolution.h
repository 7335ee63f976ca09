/* Warns of loads and boundary values that the time steps do not resolve. It needs no solve. */
#pragma once
#include "model/model.h"

/* Collective. Covers the whole run, from 0 to its end. */
PetscErrorCode warn_of_unresolved_times(const Model *model);
