/* The size of a run, estimated from the number of its cells. */
#pragma once
#include "problem/problem.h"

typedef struct {
  double cells, dofs;
  double host_bytes, device_bytes; /* of one rank */
  double import_bytes;             /* of the first rank, while it reads a mesh file */
} Forecast;

/* Not collective, but the same on all ranks. */
PetscErrorCode forecast_run(const Problem *problem, double cells, int ranks, Device device, Forecast *forecast);
