/* The buffers and index lists with which a layout exchanges ghost values. Private to ghost/. */
#pragma once
#include "ghost/pattern.h"
#include "ghost/route.h"
#include <petscsys.h>

typedef struct ExchangeBuffers {
  MPI_Comm comm;
  MPI_Request *requests; /* the receives, then the sends */
  int32_t export_count;
  int32_t shared_count; /* distinct owned entries among the exports */
  /* These are on the layout's device. The three shared_ arrays invert the list of exports; see UnpackArgs. */
  char *exports;
  int32_t *export_entries, *shared_entries, *shared_start, *shared_positions;
  /* What MPI sends from and receives into if the device is a GPU: pinned host memory, or GPU memory on the direct
   * route. MPI keeps every GPU allocation that it has seen mapped into the other ranks. So it only ever gets this one
   * small allocation, and never a vector. */
  char *mpi_exports, *mpi_ghosts;
} ExchangeBuffers;

/* Both are collective. */
PetscErrorCode exchange_buffers_create(MPI_Comm comm, Hardware hardware, Precision precision,
                                       const GhostPattern *pattern, ExchangeBuffers **created);
PetscErrorCode exchange_buffers_destroy(Hardware hardware, ExchangeBuffers *buffers);
