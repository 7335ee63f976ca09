/* The solve with the tridiagonal matrix of each line, from its factors L D L^T.
 *
 * The lines are sorted by length, and stored in bundles. Within a bundle, the lines' first steps come first, then their
 * second steps, and so on. Neighboring threads then read neighboring memory. */
#pragma once
#include "ghost/loops.h"

enum { BUNDLE_LINES = 32, NO_ENTRY = -1 };

typedef struct {
  const int64_t *bundle_starts; /* [bundle + 1] */
  const int32_t *entries;       /* [slot]: of the vector, or NO_ENTRY past the end of a line */
  const float *carries;         /* [slot]: the share of its value that passes to the next step, and back; this is -L */
  const float *inverse_pivots;  /* [slot] */
  float *values;                /* the right-hand side, and then the solution */
  uint64_t seed;                /* of randomize_line */
} LineArgs;

/* Each step waits for the one before. So a GPU's thread loads several steps at once, and a CPU takes all lines of a
 * bundle side by side. */
#ifdef __CUDACC__
enum { STEPS_AT_ONCE = 4, LINES_AT_ONCE = 1 };
#else
enum { STEPS_AT_ONCE = 1, LINES_AT_ONCE = BUNDLE_LINES };
#endif

/* The way back also divides by the pivots. */
PORTABLE_INLINE void sweep_lines(const LineArgs *args, size_t first_line, bool goes_back) {
  const int64_t *starts = &args->bundle_starts[first_line / BUNDLE_LINES];
  const int64_t first = starts[0] + (int64_t)(first_line % BUNDLE_LINES);
  const int depth = (int)((starts[1] - starts[0]) / BUNDLE_LINES);
  float carried[LINES_AT_ONCE] = {0};
  for (int done = 0; done < depth; done += STEPS_AT_ONCE)
    for (int line = 0; line < LINES_AT_ONCE; line++) {
      int32_t entries[STEPS_AT_ONCE];
      float values[STEPS_AT_ONCE], carries[STEPS_AT_ONCE];
      UNROLLED_FOR (k, STEPS_AT_ONCE) {
        const int64_t slot = first + line + (int64_t)(goes_back ? depth - 1 - done - k : done + k) * BUNDLE_LINES;
        entries[k] = done + k < depth ? args->entries[slot] : NO_ENTRY;
        carries[k] = entries[k] == NO_ENTRY ? 0 : args->carries[slot];
        values[k] =
            entries[k] == NO_ENTRY ? 0 : args->values[entries[k]] * (goes_back ? args->inverse_pivots[slot] : 1);
      }
      UNROLLED_FOR (k, STEPS_AT_ONCE) {
        const float value = values[k] + (goes_back ? carries[k] : 1) * carried[line];
        carried[line] = goes_back ? value : carries[k] * value;
        if (entries[k] != NO_ENTRY) args->values[entries[k]] = value;
      }
    }
}

/* An item is LINES_AT_ONCE lines. */
PORTABLE void solve_lines(const LineArgs *args, size_t item) {
  sweep_lines(args, item * LINES_AT_ONCE, false);
  sweep_lines(args, item * LINES_AT_ONCE, true);
}
DECLARE_LOOP(solve_lines);

/* L^-T D^-1/2 times random numbers, which gives each mode of a line about the same energy. */
PORTABLE void randomize_lines(const LineArgs *args, size_t item) {
  const int64_t *starts = &args->bundle_starts[item * LINES_AT_ONCE / BUNDLE_LINES];
  for (int64_t first = starts[0] + (int64_t)(item * LINES_AT_ONCE % BUNDLE_LINES); first < starts[1];
       first += BUNDLE_LINES)
    for (int64_t slot = first; slot < first + LINES_AT_ONCE; slot++)
      if (args->entries[slot] != NO_ENTRY && args->inverse_pivots[slot] > 0)
        args->values[args->entries[slot]] =
            (float)random_number(args->seed, (size_t)slot) / sqrtf(args->inverse_pivots[slot]);
  sweep_lines(args, item * LINES_AT_ONCE, true);
}
DECLARE_LOOP(randomize_lines);
