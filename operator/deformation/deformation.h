/* The operator of a solid that deforms much or yields. It is the derivative of the solid's forces at one displacement.
 */
#pragma once
#include "operator/groups/memory_estimate.h"
#include "operator/operator.h"

enum { NO_CELL = -1 };

/* Its arrays are on the operator's device. */
typedef struct {
  Operator *op;
  Region *cells;
  Basis *basis;
  double *displacements; /* at the cells' nodes */
  /* [cell][entry][point], at the start of the step and at the latest displacement. */
  double *earlier_plastic, *plastic;
  size_t plastic_per_cell; /* 0 if no material may yield */
  unsigned long long *first_inverted;
} Deformation;

/* It borrows the operator and its region of cells, which must stay uploaded. No point has yielded at first. */
PetscErrorCode deformation_create(Operator *op, Region *cells, Deformation *deformation);
PetscErrorCode deformation_destroy(Deformation *deformation);

/* Collective. Linearizes the operator about `u`, and finds the forces that the body needs there, at all DoFs. Those
 * less INTEGRAND_LOAD are the residual. They are NaN if a cell is turned inside out. Without `yields`, no point flows.
 */
PetscErrorCode deformation_evaluate(Deformation *deformation, GhostedVector *u, bool yields, GhostedVector *forces);
/* This rank's first cell that the latest evaluation has turned inside out, or NO_CELL. */
PetscErrorCode deformation_find_inverted(const Deformation *deformation, int32_t *cell);
/* The next step starts from the plastic state of the latest evaluation. */
void deformation_accept(Deformation *deformation);

/* What it and the tangents take on the device. */
double deformation_estimate_bytes(const DiscretizationSize *size);
