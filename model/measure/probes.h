/* The key `output.probes`. All of it is collective. */
#pragma once
#include "model/measure/point_search.h"

/* Refuses a probe outside the mesh. */
PetscErrorCode probes_locate(const Model *model, Probes *probes);
PetscErrorCode add_probe_results(const Solution *solution, const Probes *probes, json_t *summary);

/* Not collective. The end of a probe's printed line: " in foam", and on an interface ", 100 in steel" for each other
 * side, with its number under `key`. Without a key the other sides are only named. Empty if there is one material. */
Label probe_material_phrase(const json_t *summary, const json_t *probe, const char *key);
