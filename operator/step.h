/* The vector update that follows a product in a smoother. A kernel that owns its outputs can do both at once. */
#pragma once
#include "device/portable.h"

/* next = a solution + b previous + inverse_diagonal (c rhs - d product): a step of Chebyshev's or Lanczos's
 * recurrence. An operand that a step does not need names the solution again, which costs no traffic and no branch. */
typedef struct {
  const float *solution, *previous, *inverse_diagonal, *rhs, *product;
  float *next;
  float a, b, c, d;
} StepArgs;

/* next = constant + slope product */
typedef struct {
  float constant, slope;
} StepLine;

PORTABLE_INLINE StepLine step_line(const StepArgs *args, size_t i) {
  const float weight = args->inverse_diagonal[i];
  const StepLine line = {args->a * args->solution[i] + args->b * args->previous[i] + weight * args->c * args->rhs[i],
                         -args->d * weight};
  return line;
}

PORTABLE_INLINE void step_with_product(const StepArgs *args, size_t i, float product) {
  const StepLine line = step_line(args, i);
  args->next[i] = line.constant + line.slope * product;
}
