/* The oracle for every fast path: the operator by its definition, with dense matrices of the basis functions and no
 * sum factorization, shape classes or batches. Slow. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"

typedef struct {
  Quadrature quadrature;
  int region_count;
  const Region *regions;
  const bool *constrained;
} ReferenceOperator;

/* Collective, on host vectors. */
PetscErrorCode reference_apply(const ReferenceOperator *op, GhostedVector *src, GhostedVector *dst);
PetscErrorCode reference_diagonal(const ReferenceOperator *op, GhostedVector *diagonal);
