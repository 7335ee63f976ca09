/* Converts between block matrices and PETSc's. All functions are collective, and create their result. */
#pragma once
#include "solver/algebraic/block_matrix.h"
#include <petscmat.h>

PetscErrorCode block_matrix_to_petsc(const BlockMatrix *matrix, Mat *converted);
/* Each entry becomes a block of its own. */
PetscErrorCode block_matrix_from_petsc(Mat matrix, BlockMatrix *converted);

/* Makes MatPtAP of this matrix, and of its products in turn, use galerkin_product. PETSc's own algorithms either sum in
 * the order in which messages arrive, or take minutes on the matrices of solids. */
PetscErrorCode use_own_galerkin_products(Mat matrix);
