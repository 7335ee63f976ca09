/* The matrix of a linear system, whether it is matrix-free or assembled. */
#pragma once
#include "operator/operator.h"
#include "solver/smoother/sparse_matrix.h"

typedef struct {
  Operator *op;
  SparseMatrix *assembled; /* used if there is no operator; for FP32 vectors only */
} SystemMatrix;

/* Collective. product = A x. In FP32, an operator leaves finite garbage in the constrained rows. */
static inline PetscErrorCode system_matrix_multiply(SystemMatrix matrix, GhostedVector *x, GhostedVector *product) {
  if (!matrix.op) return sparse_multiply(matrix.assembled, x, SPARSE_ASSIGN, (StepArgs){.next = product->singles});
  return (x->layout->precision == FP32 ? operator_apply_free_rows : operator_apply)(matrix.op, x, product);
}
