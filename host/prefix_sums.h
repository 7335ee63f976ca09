#pragma once
#include <stddef.h>
#include <stdint.h>

/* Replaces each number by the sum of all up to and including it, on all threads. */
static inline void accumulate(size_t count, uint32_t *numbers) {
  enum { PIECES = 64, FEWEST_FOR_THREADS = 1 << 16 };
  uint32_t before[PIECES + 1] = {0};
#pragma omp parallel if (count >= FEWEST_FOR_THREADS)
  {
#pragma omp for
    for (size_t piece = 0; piece < PIECES; piece++) {
      uint32_t sum = 0;
      for (size_t i = count * piece / PIECES; i < count * (piece + 1) / PIECES; i++) sum += numbers[i];
      before[piece + 1] = sum;
    }
#pragma omp single
    for (size_t piece = 0; piece < PIECES; piece++) before[piece + 1] += before[piece];
#pragma omp for
    for (size_t piece = 0; piece < PIECES; piece++) {
      uint32_t sum = before[piece];
      for (size_t i = count * piece / PIECES; i < count * (piece + 1) / PIECES; i++) numbers[i] = sum += numbers[i];
    }
  }
}
