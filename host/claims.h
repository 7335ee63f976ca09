/* Lets threads settle which of many items is the first to touch an entry, as one thread would by going in order. All
 * items claim their entries in one loop, and ask in the next. A claim starts as zero. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* NOLINTNEXTLINE(readability-non-const-parameter): the atomic function writes it */
static inline void stake_claim(uint32_t *claim, uint32_t item) {
  uint32_t known = __atomic_load_n(claim, __ATOMIC_RELAXED);
  while (known < ~item && !__atomic_compare_exchange_n(claim, &known, ~item, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

static inline uint32_t first_claimant(uint32_t claim) { return ~claim; }
