#include "app/petsc_options.h"
#include "problem/warnings.h"

PetscErrorCode warn_of_unused_options(void) {
  PetscFunctionBeginUser;
  PetscInt count;
  char **names, **values;
  PetscCall(PetscOptionsLeftGet(NULL, &count, &names, &values));
  for (PetscInt i = 0; i < count; i++)
    if (strncmp(names[i], "options_", strlen("options_")) != 0)
      warn(WARNING_UNUSED_OPTION, "the PETSc option -%s was not used", names[i]);
  PetscCall(PetscOptionsLeftRestore(NULL, &count, &names, &values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
