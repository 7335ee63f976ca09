/* The operator as a PETSc matrix. It works in place on the vectors of MatCreateVecs, and through ghosted copies on any
 * other vectors of the same local sizes. */
#pragma once
#include "operator/operator.h"
#include <petscmat.h>

/* Collective. Borrows the operator and its diagonal, which may be NULL if MatGetDiagonal is not needed. */
PetscErrorCode shell_matrix_create(Operator *op, const GhostedVector *diagonal, Mat *matrix);
/* For an operator with a drift. The matrix then has no transpose. */
PetscErrorCode shell_matrix_drop_symmetry(Mat matrix);
