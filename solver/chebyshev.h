/* The coefficients of Chebyshev's iteration for the eigenvalues from `lower` to `upper`:
 * next = x + momentum (x - previous) + gain D^-1 (b - A x). */
#pragma once

typedef struct {
  double momentum, gain;
} ChebyshevStep;

static inline ChebyshevStep chebyshev_step(double lower, double upper, int step) {
  const double center = (upper + lower) / 2, radius = (upper - lower) / 2;
  ChebyshevStep coefficients = {0, 1 / center};
  double ratio = radius / center;
  for (int k = 0; k < step; k++) {
    const double next_ratio = 1 / (2 * center / radius - ratio);
    coefficients = (ChebyshevStep){next_ratio * ratio, 2 * next_ratio / radius};
    ratio = next_ratio;
  }
  return coefficients;
}
