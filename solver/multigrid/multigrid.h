/* A V-cycle in FP32 that approximates the inverse of the FP64 operator. All of it is collective. */
#pragma once
#include "operator/operator.h"
#include "solver/multigrid/space.h"
#include <petscviewer.h>

typedef struct Multigrid Multigrid;

/* Borrows nothing. *created is NULL if the diagonal spans more than FP32 can hold, or the data are unsound at the
 * finest level's points. */
PetscErrorCode multigrid_create(const Discretization *fine, const Operator *op, const GhostedVector *diagonal,
                                Multigrid **created);
PetscErrorCode multigrid_destroy(Multigrid *multigrid);

/* The solution is zero at the constrained DoFs. The norm of the right-hand side need only be about right. */
PetscErrorCode multigrid_apply(Multigrid *multigrid, const GhostedVector *rhs, double rhs_norm,
                               GhostedVector *solution);
PetscErrorCode multigrid_view(const Multigrid *multigrid, PetscViewer viewer);
