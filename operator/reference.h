/* A slow operator that the tests compare every fast path with. It follows the definition, with dense matrices of the
 * basis functions and without sum factorization, classes of shapes or batches. */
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
