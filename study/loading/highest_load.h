/* A body that is unloaded again has its highest stress on the way, and that is also where its mesh must be judged. So
 * the step with the highest stress is assessed too, if the loads turn after it. */
#pragma once
#include "physics/physics.h"

/* It starts as zeros. */
typedef struct {
  json_t *latest;        /* the summary of the latest step */
  double stress, energy; /* of the step that was assessed; or 0 */
  json_t *peak, *doubts; /* of that step */
} HighestLoad;

void highest_load_note(HighestLoad *highest, const json_t *summary);
/* Collective. The loads have turned after the latest step that was noted, and `solution` is still that step's. */
PetscErrorCode highest_load_assess(HighestLoad *highest, const Physics *physics, Model *model,
                                   const Solution *solution);
/* These two do nothing if the latest step is the highest itself. */
void add_highest_peak(const HighestLoad *highest, json_t *summary);
void highest_load_conclude(const HighestLoad *highest);

json_t *highest_load_save(const HighestLoad *highest);
bool highest_load_restore(HighestLoad *highest, json_t *saved);
void highest_load_destroy(HighestLoad *highest);
