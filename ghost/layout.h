/* What the vectors of one distribution have in common: their device, precision, ghost pattern and exchange buffers. */
#pragma once
#include "ghost/pattern.h"
#include "ghost/route.h"
#include <petscsys.h>

typedef struct {
  MPI_Comm comm;
  Device device;
  Route route;
  Precision precision;
  GhostPattern pattern;
  struct ExchangeBuffers *buffers; /* for one exchange at a time */
  double *partial_sums;            /* where the GPU leaves a reduction for the host */
} GhostLayout;

/* Collective. Copies the pattern. */
PetscErrorCode ghost_layout_create(MPI_Comm comm, Hardware hardware, Precision precision, GhostPattern pattern,
                                   GhostLayout *layout);
/* The same, but each entry of the pattern stands for `components` consecutive entries of a vector. */
PetscErrorCode ghost_layout_create_for(int components, MPI_Comm comm, Hardware hardware, Precision precision,
                                       GhostPattern pattern, GhostLayout *layout);
PetscErrorCode ghost_layout_destroy(GhostLayout *layout);

/* For a layout that derives from this one. */
static inline Hardware hardware_of(const GhostLayout *layout) { return (Hardware){layout->device, layout->route}; }

static inline size_t local_length(const GhostLayout *layout) {
  return (size_t)layout->pattern.owned_count + (size_t)layout->pattern.ghost_count;
}

static inline size_t bytes_of(const GhostLayout *layout, size_t entries) {
  return entries * entry_bytes(layout->precision);
}
