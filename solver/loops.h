/* The fused vector update of a Chebyshev step. */
#pragma once
#include "device/loop.h"

typedef struct {
  const double *rhs, *product, *inverse_diagonal; /* product = A solution; NULL at the first step, which starts at 0 */
  double *step, *solution;
  double old_step, residual;
} ChebyshevArgs;

PORTABLE void chebyshev_update(const ChebyshevArgs *args, size_t i) {
  const bool first = !args->product;
  const double residual = args->rhs[i] - (first ? 0 : args->product[i]), solution = first ? 0 : args->solution[i];
  const double step =
      (first ? 0 : args->old_step * args->step[i]) + args->residual * args->inverse_diagonal[i] * residual;
  args->step[i] = step;
  args->solution[i] = solution + step;
}
DECLARE_LOOP(chebyshev_update);
