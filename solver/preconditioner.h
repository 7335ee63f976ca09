/* The preconditioners. All of them run on the operator's device. */
#pragma once
#include "solver/multigrid/multigrid.h"
#include <petscksp.h>

typedef enum {
  PRECONDITIONER_MULTIGRID,
  PRECONDITIONER_CHEBYSHEV,
  PRECONDITIONER_JACOBI,
  PRECONDITIONER_NONE
} PreconditionerType;

/* Collective. Only multigrid needs `fine`. If multigrid cannot be set up for this operator, Chebyshev is used
 * instead. */
PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, const Discretization *fine, Operator *op,
                                      const GhostedVector *diagonal);

/* Not collective. */
PreconditionerBytes preconditioner_estimate_bytes(PreconditionerType type, const DiscretizationSize *size, int ranks);
