/* Products of block matrices. All functions are collective, and create their result. */
#pragma once
#include "solver/algebraic/block_matrix.h"

/* The left factor's columns must be shared among the ranks as the right factor's rows are. */
PetscErrorCode block_matrix_multiply(const BlockMatrix *left, const BlockMatrix *right, BlockMatrix *product);
PetscErrorCode block_matrix_transpose(const BlockMatrix *matrix, BlockMatrix *transpose);

/* The coarse matrix R A P. The restriction R is the transpose of the interpolation P. */
PetscErrorCode galerkin_product(const BlockMatrix *restriction, const BlockMatrix *matrix,
                                const BlockMatrix *interpolation, BlockMatrix *coarse);
