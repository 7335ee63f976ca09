/* Gives equal items one number. */
#pragma once
#include "host/equals.h"
#include <petscsys.h>

/* `numbers` gets a number for each item, and the new array `firsts` the first item of each number. */
static inline PetscErrorCode weld(int32_t count, KeyOfItem *key_of, const void *context, int32_t *numbers,
                                  int32_t *distinct, int32_t **firsts) {
  PetscFunctionBeginUser;
  uint64_t *slots;
  int32_t *equals;
  PetscCall(PetscCalloc2(equals_table_length((size_t)count), &slots, count, &equals));
  find_equals((size_t)count, key_of, context, slots, equals);
  *distinct = number_distinct((size_t)count, equals, numbers);
  PetscCall(PetscMalloc1(*distinct, firsts));
  for (int32_t item = 0; item < count; item++)
    if (equals[item] == item) (*firsts)[numbers[item]] = item;
  PetscCall(PetscFree2(slots, equals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Points that differ only by rounding get the same key, but for the few that a rounding step divides. */
static inline ItemKey key_of_point(const double x[3]) {
  ItemKey key = {{0}};
  for (int d = 0; d < 3; d++) {
    uint64_t bits;
    const double without_sign_of_zero = x[d] + 0.0;
    memcpy(&bits, &without_sign_of_zero, sizeof bits);
    bits = (bits + (1u << 15)) >> 16;
    memcpy(&key.at[2 * d], &bits, sizeof bits);
  }
  return key;
}
