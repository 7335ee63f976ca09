/* Estimates the largest eigenvalue of D^-1 A, as a recurrence has them. */
#pragma once
#include "solver/smoother/recurrence.h"

/* Collective. The vectors are FP32. It overwrites `previous` and `product`, and needs no `current` or `rhs`. The
 * estimate is a little too low. */
PetscErrorCode lanczos_largest_eigenvalue(Recurrence recurrence, double *largest);
