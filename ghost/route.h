/* The way by which ghost values get from a GPU to MPI. */
#pragma once
#include "device/portable.h"

typedef enum {
  ROUTE_STAGED, /* through pinned host memory */
  ROUTE_DIRECT  /* MPI gets GPU memory */
} Route;

/* Where a rank computes, and how its ghost values travel from there. The route matters only on a GPU. */
typedef struct {
  Device device;
  Route route;
} Hardware;

static const Hardware HOST_HARDWARE = {ON_HOST, ROUTE_STAGED};

typedef enum { MPI_IS_GPU_AWARE, MPI_IS_NOT_GPU_AWARE, MPI_DOES_NOT_SAY } GpuAwareness;

/* Asks the library that is running, which need not be the one that the program was built with. */
GpuAwareness mpi_gpu_awareness(void);
