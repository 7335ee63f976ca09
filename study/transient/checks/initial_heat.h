/* Warns if the initial state does not hold the heat of the initial data, by a finer integration of both. */
#pragma once
#include "expression/interval.h"
#include "model/model.h"

/* Collective. `state` is on the host. `range` becomes that of the data, which may peak between the nodes. */
PetscErrorCode check_initial_heat(const Model *model, GhostedVector *state, Interval *range);
