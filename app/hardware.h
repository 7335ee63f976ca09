/* Where a run computes, and how its ghost values travel. */
#pragma once
#include "problem/problem.h"

/* Collective. Opens the GPU if the problem wants one and there is one, and says what it chose. */
PetscErrorCode choose_hardware(const Problem *problem, Device *device);

static inline const char *device_name(Device device) { return device == ON_GPU ? "cuda" : "cpu"; }
const char *exchange_name(Device device);
