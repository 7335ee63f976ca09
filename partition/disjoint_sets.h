/* Disjoint sets: an item's entry is a lower item of its set, or negative at the root. */
#pragma once
#include <petscsys.h>
#include <stdbool.h>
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

/* Several threads may call this at once. A set's root is its lowest item, whatever their order. */
static inline void unite_concurrently(int32_t *sets, int32_t a, int32_t b) {
  while (a != b) {
    const int32_t higher = PetscMax(a, b), lower = PetscMin(a, b);
    int32_t above = __atomic_load_n(&sets[higher], __ATOMIC_RELAXED);
    if (above < 0 &&
        __atomic_compare_exchange_n(&sets[higher], &above, lower, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
      return;
    const int32_t further = __atomic_load_n(&sets[above], __ATOMIC_RELAXED);
    if (further >= 0) __atomic_store_n(&sets[higher], further, __ATOMIC_RELAXED);
    a = further >= 0 ? further : above;
    b = lower;
  }
}
