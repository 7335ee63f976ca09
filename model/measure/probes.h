/* Finds the cells that hold the probes, and reads the solution there. All of it is collective. */
#pragma once
#include "model/solution.h"

typedef struct {
  int probe;
  int32_t cell;
  double reference[3];
  double distance; /* from the cell; 0 within rounding */
} ProbeHit;

typedef struct {
  size_t count;
  ProbeHit *hits; /* this rank's */
} Probes;

/* Refuses a probe outside the mesh. */
PetscErrorCode probes_locate(const Model *model, Probes *probes);
PetscErrorCode add_probe_results(const Solution *solution, const Probes *probes, json_t *summary);
PetscErrorCode probes_destroy(Probes *probes);
