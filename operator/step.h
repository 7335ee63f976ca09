/* The vector update that follows each product with the operator in a smoother. A kernel that computes an entry of
 * the product completely can apply the update at once, and so saves a pass over the vectors. */
#pragma once
#include "device/portable.h"

/* One step of Chebyshev's or Lanczos's recurrence:
 *
 *   next = a solution + b previous + inverse_diagonal (c rhs - d product)
 *
 * If a step does not need an operand, its pointer is set to `solution`. That costs no memory traffic and no branch. */
typedef struct {
  const float *solution, *previous, *inverse_diagonal, *rhs, *product;
  float *next;
  float a, b, c, d;
} StepArgs;

/* One entry's update as a function of its product: next = constant + slope product. */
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
