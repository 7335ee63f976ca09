#include "tests/fuzz/support.h"
#include <signal.h>

_Noreturn void fail_check(const char *condition) {
  fprintf(stderr, "failed: %s\nthe last message: %s\n", condition, last_error_message().text);
  abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv) {
  (void)argc, (void)argv;
  initialize_mpi();
  REQUIRE(!PetscInitialize(NULL, NULL, NULL, NULL));
  REQUIRE(!capture_errors());
  signal(SIGABRT, SIG_DFL); /* libFuzzer leaves MPI's handler in place, and would not see a crash */
  return 0;
}

char *text_of(const uint8_t *data, size_t size) {
  char *text = calloc(size + 1, 1);
  REQUIRE(text);
  return memcpy(text, data, size);
}

bool is_accepted(PetscErrorCode code, const char *path) {
  REQUIRE(!code || (code == PETSC_ERR_USER_INPUT && strstr(last_error_message().text, path)));
  return !code;
}
