/* Fourier's law of heat conduction. Its parameters are the entries of the symmetric conductivity tensor. */
#pragma once
#include "operator/laws/tensor.h"

/* flux = conductivity gradient, which is what the weak form needs. Heat flows the opposite way. */
PORTABLE_INLINE void fourier_flux(const LawNumber *conductivity, const LawNumber *gradient, LawNumber *flux) {
  apply_symmetric(conductivity, gradient, flux);
}

/* A conductivity must be positive definite in its first `dim` directions. For a scalar one, `dim` is 1. */
PORTABLE bool is_valid_conductivity(int dim, const double conductivity[SYMMETRIC_ENTRIES]) {
  double lower[3][3];
  return cholesky(dim, conductivity, lower);
}
