/* Products of 1D matrices with one line of numbers, which stays in registers.
 *
 * They use the even-odd decomposition, since nodes and points are symmetric about the middle of a line. Folding a
 * line puts the sums of mirrored pairs into its first half and their differences into the second. A matrix between
 * folded lines has two blocks of zeros, which halves the work. Interpolation takes sums to sums and differences to
 * differences, and differentiation swaps the two. */
#pragma once
#include "operator/kernels/backend.h"

typedef enum { KEEPS_PARITY, SWAPS_PARITY } Parity;

/* The same function also unfolds a line, because the matrices include the missing factor 1/2. */
PORTABLE_INLINE void fold(int count, const Number *line, Number *folded) {
  UNROLLED_FOR (i, count / 2) {
    const Number left = line[i], right = line[count - 1 - i];
    folded[i] = left + right;
    folded[count - 1 - i] = left - right;
  }
  if (count % 2) folded[count / 2] = line[count / 2];
}

PORTABLE_INLINE bool is_sum(int i, int count) { return 2 * i < count; }

/* Multiplies the folded line `in` by the matrix or its transpose, and stores the product in `out` or adds it there.
 * The matrix has `rows` rows and NODES columns. */
PORTABLE_INLINE void multiply_folded(const Real *matrix, int rows, Parity parity, bool transposed, bool add,
                                     const Number *in, Number *out) {
  const int outputs = transposed ? NODES : rows, inputs = transposed ? rows : NODES;
  UNROLLED_FOR (o, outputs) {
    bool started = add;
    UNROLLED_FOR (i, inputs) {
      if ((is_sum(o, outputs) == is_sum(i, inputs)) != (parity == KEEPS_PARITY)) continue;
      const Number term = matrix[transposed ? i * NODES + o : o * NODES + i] * in[i];
      out[o] = started ? out[o] + term : term;
      started = true;
    }
  }
}

/* The same with a stiffness matrix, which gives nothing for a constant. So the line's level is taken out of it first,
 * which also spares a column. In a very flat cell, the rounding errors of that level would otherwise outweigh the true
 * couplings along the layer. Double precision has digits to spare, and is faster on a GPU without this. */
PORTABLE_INLINE void multiply_by_stiffness(const Real *matrix, bool add, const Number *in, Number *out) {
#if KERNEL_QUADRATURE != FP32_SET
  multiply_folded(matrix, NODES, KEEPS_PARITY, false, add, in, out);
#else
  Number varying[NODES];
  UNROLLED_FOR (i, NODES)
    varying[i] = !is_sum(i, NODES) ? in[i] : 2 * i + 1 == NODES ? in[i] - (Real)0.5 * in[0] : in[i] - in[0];
  UNROLLED_FOR (o, NODES) {
    bool started = add;
    UNROLLED_FOR (i, NODES) {
      if (i == 0 || is_sum(o, NODES) != is_sum(i, NODES)) continue;
      const Number term = matrix[o * NODES + i] * varying[i];
      out[o] = started ? out[o] + term : term;
      started = true;
    }
    if (!started) out[o] = (Number){0};
  }
#endif
}

PORTABLE_INLINE void multiply(const Real *matrix, int rows, Parity parity, const Number *in, Number *out) {
  Number folded[NODES];
  fold(NODES, in, folded);
  multiply_folded(matrix, rows, parity, false, false, folded, out);
  fold(rows, out, out);
}

/* Takes a line from the nodes to the quadrature points. */
PORTABLE_INLINE void interpolate(const CellArgs *args, const Number *nodal, Number *values) {
  if (COLLOCATED)
    UNROLLED_FOR (i, NODES) values[i] = nodal[i];
  else
    multiply(args->TABLES.value, POINTS, KEEPS_PARITY, nodal, values);
}

PORTABLE_INLINE void differentiate(const CellArgs *args, const Number *nodal, Number *derivatives) {
  multiply(args->TABLES.derivative, POINTS, SWAPS_PARITY, nodal, derivatives);
}

typedef enum { TEST_VALUES = 1, TEST_DERIVATIVES = 2, TEST_BOTH = 3 } Tests;

/* Applies the transpose of interpolate to `values` and that of differentiate to `fluxes`, and adds the results.
 * `tests` says which of the two take part. */
PORTABLE_INLINE void integrate(const CellArgs *args, Tests tests, const Number *values, const Number *fluxes,
                               Number *nodal) {
  const bool by_values = (tests & TEST_VALUES) && !COLLOCATED, by_derivatives = tests & TEST_DERIVATIVES;
  Number folded[POINTS];
  if (by_values) {
    fold(POINTS, values, folded);
    multiply_folded(args->TABLES.value, POINTS, KEEPS_PARITY, true, false, folded, nodal);
  }
  if (by_derivatives) {
    fold(POINTS, fluxes, folded);
    multiply_folded(args->TABLES.derivative, POINTS, SWAPS_PARITY, true, by_values, folded, nodal);
  }
  if (by_values || by_derivatives) fold(NODES, nodal, nodal);
  if ((tests & TEST_VALUES) && COLLOCATED)
    UNROLLED_FOR (i, NODES) nodal[i] = by_derivatives ? nodal[i] + values[i] : values[i];
}
