/* Several FP64 vectors of one layout in one array. Small dense matrices are on the host, column by column. */
#pragma once
#include "ghost/vector.h"

typedef struct {
  const GhostLayout *layout;
  int count;
  double *values;
} VectorBlock;

/* The vectors are zero. */
PetscErrorCode block_create(const GhostLayout *layout, int count, VectorBlock *block);
PetscErrorCode block_destroy(VectorBlock *block);

/* Each column is aligned as a vector of its own would be, and has the spare entry. */
static inline size_t block_stride(const GhostLayout *layout) { return (local_length(layout) / 32 + 1) * 32; }

/* These two are views. */
static inline GhostedVector block_column(VectorBlock block, int k) {
  return (GhostedVector){block.layout, {.values = block.values + k * block_stride(block.layout)}};
}
static inline VectorBlock block_part(VectorBlock block, int first, int count) {
  return (VectorBlock){block.layout, count, block_column(block, first).values};
}

/* Collective. gram = left^T right. */
PetscErrorCode block_gram(VectorBlock left, VectorBlock right, double *gram);
/* to = kept to + from weights. The blocks must not overlap. */
PetscErrorCode block_mix(VectorBlock from, const double *weights, double kept, VectorBlock to);
