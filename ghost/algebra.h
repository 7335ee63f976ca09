/* Arithmetic on the owned entries of vectors of one layout. The result may be one of the operands.
 * Only the conversion and the reductions take FP32. */
#pragma once
#include "ghost/loops.h"
#include "ghost/vector.h"

/* result = a x + b y + c z + shift. A term without a vector, or with a zero factor, is not read. */
typedef struct {
  double a;
  const GhostedVector *x;
  double b;
  const GhostedVector *y;
  double c;
  const GhostedVector *z;
  double shift;
} Combination;

PetscErrorCode vector_combine(Combination combination, GhostedVector *result);
PetscErrorCode vector_multiply(const GhostedVector *x, const GhostedVector *y, GhostedVector *result);
/* Zeros stay zero. */
PetscErrorCode vector_invert(GhostedVector *vector);
PetscErrorCode vector_take_magnitudes(GhostedVector *vector);
PetscErrorCode vector_square_roots(const GhostedVector *x, GhostedVector *result);
/* result = factor x, where one vector is FP32, the other FP64, and both are on one device. */
PetscErrorCode vector_convert(double factor, const GhostedVector *x, GhostedVector *result);
/* Fills the vector with random numbers, uniform in [-1, 1). A seed and a partition give the same numbers on the host
 * and the GPU. */
PetscErrorCode vector_randomize(GhostedVector *vector, unsigned seed);

/* Reduces this rank's owned entries, in a fixed order. y is NULL if the reduction needs only one vector. */
PetscErrorCode vector_reduce_locally(Reduction reduction, const GhostedVector *x, const GhostedVector *y,
                                     double *result);
/* Collective. */
PetscErrorCode vector_reduce(Reduction reduction, const GhostedVector *x, const GhostedVector *y, double *result);
/* Collective. */
PetscErrorCode vector_norm(const GhostedVector *x, double *norm);
