/* The size of a run, estimated without building its mesh. */
#pragma once
#include "app/problem.h"

typedef struct {
  double cells, dofs;
  double host_bytes, device_bytes; /* of one rank */
} Forecast;

/* Refuses a problem past the limits of the index types. Not collective, but the same on all ranks. */
PetscErrorCode forecast_run(const Problem *problem, int ranks, Place place, Forecast *forecast);
/* Collective. Also refuses a problem that these ranks lack the memory for. */
PetscErrorCode require_room(const Problem *problem, Place place);
