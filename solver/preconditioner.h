/* Preconditioners that stay at the operator's place. */
#pragma once
#include "operator/operator.h"
#include <petscksp.h>

typedef enum { PRECONDITIONER_JACOBI, PRECONDITIONER_CHEBYSHEV, PRECONDITIONER_NONE } PreconditionerType;

/* Collective. `matrix` is the operator's shell. */
PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, Mat matrix, Operator *op,
                                      const GhostedVector *diagonal);
