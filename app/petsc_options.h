/* The user's PETSc options. */
#pragma once
#include <petscsys.h>

/* Call it once all solvers have been set up. */
PetscErrorCode warn_of_unused_options(void);
