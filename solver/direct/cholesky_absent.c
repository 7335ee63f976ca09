/* Stands in for cholesky.c in a build without CHOLMOD. */
#include "solver/direct/cholesky.h"

static PetscErrorCode refuse(void) { SETERRQ(PETSC_COMM_SELF, PETSC_ERR_SUP_SYS, "this build has no CHOLMOD"); }

bool cholesky_is_built_in(void) { return false; }
PetscErrorCode cholesky_analyze(PETSC_UNUSED const BlockMatrix *matrix, PETSC_UNUSED Cholesky **created,
                                PETSC_UNUSED FactorSize *size) {
  return refuse();
}
PetscErrorCode cholesky_factor(PETSC_UNUSED Cholesky *cholesky) { return refuse(); }
PetscErrorCode cholesky_solve(PETSC_UNUSED Cholesky *cholesky, PETSC_UNUSED double *values) { return refuse(); }
PetscErrorCode cholesky_destroy(PETSC_UNUSED Cholesky *cholesky) { return PETSC_SUCCESS; }
