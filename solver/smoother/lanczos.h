/* Estimates the largest eigenvalue of D^-1 A, where D is the diagonal of A. */
#pragma once
#include "solver/smoother/system_matrix.h"

/* Collective. The vectors are FP32, and both `work` vectors are overwritten. The estimate is a little too low. */
PetscErrorCode lanczos_largest_eigenvalue(SystemMatrix matrix, const GhostedVector *inverse_diagonal,
                                          GhostedVector *work[2], double *largest);
