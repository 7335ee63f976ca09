/* The preconditioners. All but the direct solver run on the operator's device. */
#pragma once
#include "solver/direct/direct.h"
#include "solver/multigrid/multigrid.h"
#include <petscksp.h>

/* PRECONDITIONER_AUTO starts as multigrid. The linear solver may replace that by the direct solver. */
typedef enum {
  PRECONDITIONER_AUTO,
  PRECONDITIONER_MULTIGRID,
  PRECONDITIONER_DIRECT,
  PRECONDITIONER_CHEBYSHEV,
  PRECONDITIONER_JACOBI,
  PRECONDITIONER_NONE
} PreconditionerType;

/* By type, with NULL at the end. */
extern const char *const preconditioner_names[];

static inline bool starts_as_multigrid(PreconditionerType type) { return type <= PRECONDITIONER_MULTIGRID; }

/* Collective. Only multigrid and the direct solver need `fine`. If multigrid cannot be set up for this operator,
 * Chebyshev is used instead. A direct solver that does not fit the memory is refused. */
PetscErrorCode preconditioner_install(PC pc, PreconditionerType type, const Discretization *fine, Operator *op,
                                      const GhostedVector *diagonal);
/* Collective. The same for a direct solver that exists already, which `pc` keeps. */
PetscErrorCode preconditioner_install_factor(PC pc, Operator *op, DirectSolver *direct);
/* Collective. Frees what `pc` has applied so far, which must be one of ours, and gives it the direct solver to keep. */
PetscErrorCode preconditioner_adopt(PC pc, DirectSolver *direct);

/* For one that was built on a similar operator: makes its results meet the constraints of the true one. */
PetscErrorCode preconditioner_set_constraints(PC pc, Operator *op);
/* Multiplies its results by this vector, which it borrows, and so makes it unsymmetric. NULL ends that. */
PetscErrorCode preconditioner_set_scaling(PC pc, const GhostedVector *scaling);

/* What `pc` applies now. It is PRECONDITIONER_NONE too if the user's options chose one of PETSc's own. */
PetscErrorCode preconditioner_get_type(PC pc, PreconditionerType *type);

/* Not collective. */
PreconditionerBytes preconditioner_estimate_bytes(PreconditionerType type, const DiscretizationSize *size, int ranks);
