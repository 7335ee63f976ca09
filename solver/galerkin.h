/* The Galerkin product P^T A P on one rank, by blocks and on all threads. PETSc's own product works entry by entry on
 * one thread, and stores A P. */
#pragma once
#include <petscmat.h>

/* From now on MatPtAP uses this product for the matrix, which is MATSEQAIJ, and for its results. That reaches the
 * products that AMG makes for itself. The results do not depend on the number of threads. */
PetscErrorCode use_threaded_galerkin_products(Mat matrix);
