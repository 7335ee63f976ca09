/* The numbers and tensors that the laws' point functions are written in.
 *
 * A point function is written once, for LawNumber in LAW_DIM dimensions. These are double and 3 unless a source defines
 * LAW_NUMBER and LAW_DIM first. The cell kernels do, and so get the same function in FP32, on SIMD vectors and in 2D.
 * Point functions may therefore use only arithmetic operators on a LawNumber, and may not branch on one. */
#pragma once
#include "device/portable.h"
#include <math.h>

#ifndef LAW_NUMBER
#define LAW_NUMBER double
#define LAW_DIM 3
#endif
typedef LAW_NUMBER LawNumber;

/* A symmetric tensor is stored as xx, xy, yy, xz, yz, zz, so that its 2D part comes first. */
enum { SYMMETRIC_ENTRIES = 6 };
PORTABLE_INLINE int symmetric_entries(int dim) { return dim * (dim + 1) / 2; }
PORTABLE_INLINE int symmetric_index(int a, int b) {
  return a < b ? symmetric_entries(b) + a : symmetric_entries(a) + b;
}

PORTABLE_INLINE void apply_symmetric(const LawNumber *tensor, const LawNumber *vector, LawNumber *product) {
  UNROLLED_FOR (a, LAW_DIM)
    UNROLLED_FOR (b, LAW_DIM) {
      const LawNumber term = tensor[symmetric_index(a, b)] * vector[b];
      product[a] = b == 0 ? term : product[a] + term;
    }
}

/* Finds the factor with tensor = lower lower^T in the first `dim` directions. Returns false unless the tensor is
 * positive definite in them. */
PORTABLE bool cholesky(int dim, const double tensor[SYMMETRIC_ENTRIES], double lower[3][3]) {
  for (int a = 0; a < dim; a++)
    for (int b = 0; b <= a; b++) {
      double rest = tensor[symmetric_index(a, b)];
      for (int k = 0; k < b; k++) rest -= lower[a][k] * lower[b][k];
      if (a == b && !(rest > 1e-15 * tensor[symmetric_index(a, a)] && rest > 0)) return false;
      lower[a][b] = a == b ? sqrt(rest) : rest / lower[b][b];
    }
  return true;
}
