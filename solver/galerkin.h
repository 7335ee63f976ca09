/* The Galerkin product P^T A P, by blocks and on all threads. PETSc's own product works entry by entry on
 * one thread, and stores A P. Its one algorithm that is repeatable on several ranks can take minutes on dense coarse
 * levels. */
#pragma once
#include <petscmat.h>

/* From now on MatPtAP uses this product for the matrix, which is MATAIJ, and for its results. That reaches the
 * products that AMG makes for itself. The results do not depend on the number of threads. */
PetscErrorCode use_threaded_galerkin_products(Mat matrix);
