/* What the libFuzzer targets share. A refusal does not free its memory, by design, so a target first tries its input
 * with the leak check paused. An input that was accepted then runs again under the check. */
#pragma once
#include "app/leak_check.h"
#include "problem/messages.h"
#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A failed check is a crash, so that libFuzzer keeps the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : fail_check(#condition))
_Noreturn void fail_check(const char *condition);

/* With a NUL at the end. The caller frees it. */
char *text_of(const uint8_t *data, size_t size);
/* Requires success, or a refusal that names the file. */
bool is_accepted(PetscErrorCode code, const char *path);
