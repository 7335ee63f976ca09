/* Disjoint sets: an item's entry is a lower item of its set, or negative at the root. */
#pragma once
#include <petscsys.h>
#include <stdint.h>

static inline int32_t root_of(int32_t *sets, int32_t item) {
  for (; sets[item] >= 0; item = sets[item])
    if (sets[sets[item]] >= 0) sets[item] = sets[sets[item]];
  return item;
}
static inline void unite(int32_t *sets, int32_t a, int32_t b) {
  a = root_of(sets, a), b = root_of(sets, b);
  if (a != b) sets[PetscMax(a, b)] = PetscMin(a, b);
}
