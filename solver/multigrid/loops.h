/* The loop bodies of the smoother, and the sparse product that can end in one. */
#pragma once
#include "ghost/loops.h"
#include "operator/step.h"

PORTABLE void step_entry(const StepArgs *args, size_t i) { step_with_product(args, i, args->product[i]); }
DECLARE_LOOP(step_entry);

PORTABLE void step_from_zero(const StepArgs *args, size_t i) {
  args->next[i] = args->c * args->inverse_diagonal[i] * args->rhs[i];
}
DECLARE_LOOP(step_from_zero);

/* Random, and scaled so that no material drowns out another. */
PORTABLE void seed_entry(const StepArgs *args, size_t i) {
  args->next[i] = (float)random_number((uint64_t)args->a, i) * sqrtf(args->inverse_diagonal[i]);
}
DECLARE_LOOP(seed_entry);

typedef enum { SPARSE_ASSIGN, SPARSE_ADD, SPARSE_RESIDUAL, SPARSE_STEP } SparseResult;

enum { SPARSE_THREADS = 256 };

/* Compressed rows. The result goes to step.next; SPARSE_RESIDUAL also reads step.rhs, and SPARSE_STEP all of it. */
typedef struct {
  int32_t row_count;
  int lanes; /* the GPU's threads for each row, a power of 2 */
  const int64_t *start;
  const int32_t *columns;
  Precision precision; /* of the values */
  const void *values;
  const float *x;
  SparseResult result;
  StepArgs step;
} SparseArgs;

PORTABLE_INLINE double sum_of_row(const SparseArgs *args, Precision precision, size_t row, int lane, int lanes) {
  double sum = 0;
  for (int64_t k = args->start[row] + lane; k < args->start[row + 1]; k += lanes)
    sum += load_entry(precision, args->values, (size_t)k) * args->x[args->columns[k]];
  return sum;
}

PORTABLE_INLINE double partial_product(const SparseArgs *args, size_t row, int lane, int lanes) {
  return args->precision == FP32 ? sum_of_row(args, FP32, row, lane, lanes) : sum_of_row(args, FP64, row, lane, lanes);
}

PORTABLE_INLINE void finish_row(const SparseArgs *args, size_t row, double product) {
  float *result = &args->step.next[row];
  if (args->result == SPARSE_ASSIGN) *result = (float)product;
  if (args->result == SPARSE_ADD) *result += (float)product;
  if (args->result == SPARSE_RESIDUAL) *result = args->step.rhs[row] - (float)product;
  if (args->result == SPARSE_STEP) step_with_product(&args->step, row, (float)product);
}

C_LINKAGE GpuKernel sparse_kernel;
