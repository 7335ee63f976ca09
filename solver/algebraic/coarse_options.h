/* The user's PETSc options for the solver of multigrid's assembled levels. */
#pragma once
#include <petscsys.h>
#include <stdbool.h>

#define COARSE_PREFIX "mg_coarse_"
#define GALERKIN_OPTION "-matptap_via"

static inline PetscErrorCode has_option_with(const char *start, bool *has) {
  PetscFunctionBeginUser;
  char *options;
  PetscCall(PetscOptionsGetAll(NULL, &options));
  *has = strcasestr(options, start);
  PetscCall(PetscFree(options));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static inline PetscErrorCode user_wants_petsc_coarse_solver(bool *wants) {
  PetscFunctionBeginUser;
  PetscCall(has_option_with("-" COARSE_PREFIX, wants));
  if (!*wants) PetscCall(has_option_with(GALERKIN_OPTION, wants));
  PetscFunctionReturn(PETSC_SUCCESS);
}
