/* A distributed vector in one allocation, on the host or the GPU:
 *
 *   | owned entries | ghosts owned by neighbor 0 | ghosts owned by neighbor 1 | ... | spare |
 *
 * Ghosts are zero except between update_ghosts and zero_out_ghosts, or while sums wait in them for compress. The
 * spare entry is always zero: the idle lanes of a kernel point at it. */
#pragma once
#include "device/portable.h"
#include <petscsys.h>

/* Who shares what, in host arrays. */
typedef struct {
  int32_t owned_count, ghost_count;
  int neighbor_count;
  const int *neighbor_ranks;     /* ascending */
  const int32_t *ghost_start;    /* neighbor n owns ghosts ghost_start[n] .. ghost_start[n + 1], counted from 0 */
  const int32_t *export_start;   /* and its ghosts are export_entries[export_start[n] .. export_start[n + 1]] */
  const int32_t *export_entries; /* owned entries, in the order of the neighbor's ghosts */
} GhostPattern;

typedef struct Exchange Exchange;

typedef struct {
  MPI_Comm comm;
  Device device;
  Precision precision;
  GhostPattern pattern;
  Exchange *exchange;   /* buffers for one exchange at a time */
  double *partial_sums; /* where the GPU leaves a reduction for the host */
} GhostLayout;

typedef struct {
  const GhostLayout *layout;
  union { /* by the layout's precision */
    double *values;
    float *singles;
    void *entries;
  };
} GhostedVector;

/* Collective. Copies the pattern. */
PetscErrorCode ghost_layout_create(MPI_Comm comm, Device device, Precision precision, GhostPattern pattern,
                                   GhostLayout *layout);
/* The same, but each entry of the pattern stands for so many in a row. */
PetscErrorCode ghost_layout_create_for(int components, MPI_Comm comm, Device device, Precision precision,
                                       GhostPattern pattern, GhostLayout *layout);
PetscErrorCode ghost_layout_destroy(GhostLayout *layout);

static inline size_t local_length(const GhostLayout *layout) {
  return (size_t)layout->pattern.owned_count + (size_t)layout->pattern.ghost_count;
}

static inline size_t bytes_of(const GhostLayout *layout, size_t entries) {
  return entries * entry_bytes(layout->precision);
}

static inline char *ghosts_of(const GhostedVector *vector) {
  return (char *)vector->entries + bytes_of(vector->layout, (size_t)vector->layout->pattern.owned_count);
}

/* All zero. */
PetscErrorCode vector_create(const GhostLayout *layout, GhostedVector *vector);
PetscErrorCode vector_destroy(GhostedVector *vector);
/* Owned entries and ghosts. */
PetscErrorCode vector_zero(GhostedVector *vector);
/* The owned entries, between two vectors of one precision at any places. */
PetscErrorCode vector_copy(const GhostedVector *from, GhostedVector *to);
PetscErrorCode zero_out_ghosts(GhostedVector *vector);
