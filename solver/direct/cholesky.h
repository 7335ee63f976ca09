/* The sparse Cholesky factor of a symmetric matrix on one rank, from CHOLMOD. It runs on one thread, since a threaded
 * BLAS rounds differently for each number of threads. */
#pragma once
#include "solver/algebraic/block_matrix.h"

typedef struct Cholesky Cholesky;

typedef struct {
  double entries, operations; /* of the factor, and to compute it */
} FactorSize;

/* False in a build without CHOLMOD. The other functions must not be called then. */
bool cholesky_is_built_in(void);

/* Orders the unknowns, and finds the size of the factor. The matrix has all rows, and is not needed afterward. */
PetscErrorCode cholesky_analyze(const BlockMatrix *matrix, Cholesky **created, FactorSize *size);
/* If rounding makes the matrix indefinite, this factors one with a slightly larger diagonal. */
PetscErrorCode cholesky_factor(Cholesky *cholesky);
/* Replaces the right-hand side by the solution. */
PetscErrorCode cholesky_solve(Cholesky *cholesky, double *values);
/* Accepts NULL. */
PetscErrorCode cholesky_destroy(Cholesky *cholesky);
