/* Where a run computes, and how its ghost values travel. */
#pragma once
#include "app/problem.h"

/* Collective. Opens the GPU if the problem wants one and there is one, and says what it chose. */
PetscErrorCode choose_place(const Problem *problem, Place *place);

static inline const char *place_name(Place place) { return place == ON_GPU ? "cuda" : "cpu"; }
const char *exchange_name(Place place);
