/* The three-term recurrence behind Chebyshev's and Lanczos's iterations, in FP32 or FP64. D is the diagonal of A, or in
 * FP32 the matrix of its lines:
 *
 *   next = a current + b previous + D^-1 (c rhs - d A current)
 *
 * A step writes over the previous iterate, and then swaps the arrays of `current` and `previous`. */
#pragma once
#include "solver/lines/lines.h"
#include "solver/smoother/system_matrix.h"

typedef struct {
  SystemMatrix matrix;
  const GhostedVector *inverse_diagonal; /* if there are no lines */
  Lines *lines;
  const GhostedVector *rhs; /* may be NULL if c is always zero */
  GhostedVector *current, *previous, *product;
} Recurrence;

/* A vector whose weight b or c is zero is not read. */
typedef struct {
  double a, b, c, d;
} RecurrenceWeights;

/* The first step from a zero iterate, which needs no product: next = c D^-1 rhs. */
PetscErrorCode recurrence_step_from_zero(const Recurrence *recurrence, double c);
/* A step for which `product` already holds A current. With lines, it is collective and overwrites that. */
PetscErrorCode recurrence_step(const Recurrence *recurrence, RecurrenceWeights weights);
/* Collective. The product and the step, fused into one kernel where the matrix allows it. */
PetscErrorCode recurrence_multiply_and_step(const Recurrence *recurrence, RecurrenceWeights weights);
/* The last part of a step with lines: next = a current + b previous + c update. */
PetscErrorCode recurrence_add_update(const Recurrence *recurrence, RecurrenceWeights weights,
                                     const GhostedVector *update);

/* result = x + b y, in FP32. */
PetscErrorCode add_singles(const GhostedVector *x, float b, const GhostedVector *y, GhostedVector *result);
