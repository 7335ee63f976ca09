/* Preconditioners that stay at the operator's place. */
#pragma once
#include "solver/multigrid/multigrid.h"
#include <petscksp.h>

typedef enum {
  PRECONDITIONER_MULTIGRID,
  PRECONDITIONER_CHEBYSHEV,
  PRECONDITIONER_JACOBI,
  PRECONDITIONER_NONE
} PreconditionerType;

/* Collective. `matrix` is the operator's shell. Only multigrid needs `fine`. */
PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, const Discretization *fine, Operator *op,
                                      const GhostedVector *diagonal);
