/* Linked into a copy of the program, this leaks some blocks just before PETSc ends. TESSERA_LEAK says where they come
 * from. One would not do, since a stale pointer on the stack may still reach the last. */
#include "device/memory.h"
#include <jansson.h>
#include <petscvec.h>

static PetscErrorCode plant(const char *source) {
  PetscFunctionBeginUser;
  double *array;
  Vec vector;
  if (strcmp(source, "PetscMalloc") == 0) PetscCall(PetscMalloc1(100, &array));
  if (strcmp(source, "VecCreate") == 0) PetscCall(VecCreate(PETSC_COMM_SELF, &vector));
  if (strcmp(source, "memory_allocate") == 0) PetscCall(memory_allocate(ON_HOST, 100 * sizeof *array, &array));
  if (strcmp(source, "json_real") == 0) PetscCheck(json_real(1), PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names. */
PetscErrorCode __real_PetscFinalize(void);

PetscErrorCode __wrap_PetscFinalize(void) {
  const char *source = getenv("TESSERA_LEAK");
  for (int k = 0; source && k < 4; k++) PetscCall(plant(source));
  return __real_PetscFinalize();
}
/* NOLINTEND(bugprone-reserved-identifier) */
