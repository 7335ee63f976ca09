/* The loop bodies of the recurrence, and the sparse product, which can take a step of the recurrence as it finishes a
 * row. */
#pragma once
#include "ghost/loops.h"
#include "operator/step.h"

PORTABLE void fp32_step(const StepArgs *args, size_t i) { step_with_product(args, i, args->product[i]); }
DECLARE_LOOP(fp32_step);

PORTABLE void fp32_step_from_zero(const StepArgs *args, size_t i) {
  args->next[i] = args->c * args->inverse_diagonal[i] * args->rhs[i];
}
DECLARE_LOOP(fp32_step_from_zero);

/* The parts of a step before and after a solve along lines: result = a x + b y + c z. */
typedef struct {
  const float *x, *y, *z;
  float *result;
  float a, b, c;
} SumArgs;

PORTABLE void fp32_sum(const SumArgs *args, size_t i) {
  args->result[i] = args->a * args->x[i] + args->b * args->y[i] + args->c * args->z[i];
}
DECLARE_LOOP(fp32_sum);

/* StepArgs for FP64 vectors. */
typedef struct {
  const double *solution, *previous, *inverse_diagonal, *rhs, *product;
  double *next;
  double a, b, c, d;
} Fp64StepArgs;

PORTABLE void fp64_step(const Fp64StepArgs *args, size_t i) {
  args->next[i] = args->a * args->solution[i] + args->b * args->previous[i] +
                  args->inverse_diagonal[i] * (args->c * args->rhs[i] - args->d * args->product[i]);
}
DECLARE_LOOP(fp64_step);

PORTABLE void fp64_step_from_zero(const Fp64StepArgs *args, size_t i) {
  args->next[i] = args->c * args->inverse_diagonal[i] * args->rhs[i];
}
DECLARE_LOOP(fp64_step_from_zero);

typedef struct {
  const float *inverse_diagonal;
  float *values;
  uint64_t seed;
} LanczosStartArgs;

/* The random start is scaled by D^-1/2, so that a stiff material does not hide the eigenvalues of a soft one. */
PORTABLE void lanczos_start(const LanczosStartArgs *args, size_t i) {
  args->values[i] = (float)random_number(args->seed, i) * sqrtf(args->inverse_diagonal[i]);
}
DECLARE_LOOP(lanczos_start);

typedef enum { SPARSE_ASSIGN, SPARSE_ADD, SPARSE_RESIDUAL, SPARSE_STEP } SparseResult;

enum { SPARSE_THREADS = 256 };

/* The heights and widths of the blocks in use: a node has 1, 2 or 3 unknowns, or 3 or 6 rigid motions. */
#define SPARSE_BLOCK_SIZES(X) X(1, 1) X(2, 2) X(2, 3) X(3, 2) X(3, 3) X(3, 6) X(6, 3) X(6, 6)

/* A matrix in compressed sparse rows of blocks, times x. The result goes to step.next. SPARSE_RESIDUAL also reads
 * step.rhs, and SPARSE_STEP reads all of `step`. */
typedef struct {
  int32_t row_count;
  int height, width;
  int lanes; /* the GPU's threads for each row of blocks: a power of 2, and at least the height */
  const int64_t *start;
  const int32_t *columns; /* [block]: the first entry of x that it multiplies */
  Precision precision;    /* of the values; FP64 only with blocks of one entry */
  const void *values;     /* for each row of blocks, [height][block][width] */
  const float *x;
  SparseResult result;
  StepArgs step;
} SparseArgs;

PORTABLE_INLINE double fp64_product(const SparseArgs *args, size_t row, int lane, int lanes) {
  double sum = 0;
  for (int64_t k = args->start[row] + lane; k < args->start[row + 1]; k += lanes)
    sum += ((const double *)args->values)[k] * args->x[args->columns[k]];
  return sum;
}

PORTABLE_INLINE void finish_row(const SparseArgs *args, size_t row, float product) {
  float *result = &args->step.next[row];
  if (args->result == SPARSE_ASSIGN) *result = product;
  if (args->result == SPARSE_ADD) *result += product;
  if (args->result == SPARSE_RESIDUAL) *result = args->step.rhs[row] - product;
  if (args->result == SPARSE_STEP) step_with_product(&args->step, row, product);
}

C_LINKAGE GpuKernel sparse_kernel;
