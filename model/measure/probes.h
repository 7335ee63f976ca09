/* Finds the cells that hold the probes, and reads the solution there. All of it is collective. */
#pragma once
#include "model/solution.h"

typedef struct {
  int probe, side;
  int32_t cell;
  double reference[3];
  double distance; /* from the cell; 0 within rounding */
} ProbeHit;

/* A probe has a side for each material that it touches, in the order of their names. */
typedef struct {
  size_t count;
  ProbeHit *hits; /* this rank's */
  int most_sides;
  int *materials; /* [side][probe]; INT_MAX for a side that the probe lacks */
} Probes;

/* Refuses a probe outside the mesh. */
PetscErrorCode probes_locate(const Model *model, Probes *probes);
PetscErrorCode add_probe_results(const Solution *solution, const Probes *probes, json_t *summary);
PetscErrorCode probes_destroy(Probes *probes);

/* Not collective. The end of a probe's printed line: " in foam", and on an interface ", 100 in steel" for each other
 * side, with its number under `key`. Without a key the other sides are only named. Empty if there is one material. */
Label probe_material_phrase(const json_t *summary, const json_t *probe, const char *key);
