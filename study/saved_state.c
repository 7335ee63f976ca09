#include "study/saved_state.h"

PetscErrorCode saved_state_require(const SavedState *saved, bool holds, const char *flaw) {
  char message[MESSAGE_BYTES] = "";
  if (!holds)
    snprintf(message, sizeof message, "%.1000s is damaged: %s; restore it from a copy, or remove it to start over",
             saved->name, flaw);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}
