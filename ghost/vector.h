/* A distributed vector in one allocation, on the host or the GPU:
 *
 *   | owned entries | ghosts owned by neighbor 0 | ghosts owned by neighbor 1 | ... | spare |
 *
 * Ghosts are zero except between update_ghosts and zero_out_ghosts, or while sums wait in them for compress. The
 * spare entry is always zero: the idle lanes of a kernel point at it. */
#pragma once
#include "ghost/layout.h"

typedef struct {
  const GhostLayout *layout;
  union { /* by the layout's precision */
    double *values;
    float *singles;
    void *entries;
  };
} GhostedVector;

static inline char *ghosts_of(const GhostedVector *vector) {
  return (char *)vector->entries + bytes_of(vector->layout, (size_t)vector->layout->pattern.owned_count);
}

/* The new vector is zero. */
PetscErrorCode vector_create(const GhostLayout *layout, GhostedVector *vector);
PetscErrorCode vector_destroy(GhostedVector *vector);
/* Zeroes the owned entries and the ghosts. */
PetscErrorCode vector_zero(GhostedVector *vector);
/* Copies the owned entries. The vectors have one precision, but may be on different devices. */
PetscErrorCode vector_copy(const GhostedVector *from, GhostedVector *to);
PetscErrorCode zero_out_ghosts(GhostedVector *vector);
