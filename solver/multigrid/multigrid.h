/* A V-cycle in FP32 that approximates the inverse of the FP64 operator. All functions are collective. */
#pragma once
#include "operator/groups/memory_estimate.h"
#include "solver/multigrid/space.h"
#include <petscviewer.h>

typedef struct Multigrid Multigrid;

/* Keeps no pointer to its arguments. *created is NULL if the diagonal's range is too wide for FP32, or if the data are
 * not valid at the finest level's quadrature points. */
PetscErrorCode multigrid_create(const Discretization *fine, const Operator *op, const GhostedVector *diagonal,
                                Multigrid **created);
PetscErrorCode multigrid_destroy(Multigrid *multigrid);

/* Runs one cycle. The solution is zero at the constrained DoFs. `rhs_norm` only scales the right-hand side into FP32's
 * range, so a rough value will do. */
PetscErrorCode multigrid_apply(Multigrid *multigrid, const GhostedVector *rhs, double rhs_norm,
                               GhostedVector *solution);
PetscErrorCode multigrid_view(const Multigrid *multigrid, PetscViewer viewer);

typedef struct {
  double lasting;       /* on the operator's device, for as long as the preconditioner exists */
  double setup_on_host; /* the most that set-up needs on top of that, for a while */
} PreconditionerBytes;

/* Not collective. It assumes that every family of cells can be merged. */
PreconditionerBytes multigrid_estimate_bytes(DiscretizationSize fine, int ranks);
