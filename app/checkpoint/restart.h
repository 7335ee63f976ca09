/* What ties a checkpoint to its problem. All of it is collective. */
#pragma once
#include "app/checkpoint/checkpoint.h"
#include "model/model.h"

/* Leaves the directory's checkpoint open if the run goes on from it, and fits the problem's trees to it. Refuses one of
 * another problem, and without `wanted` one of an unfinished run. Comes before prepare_coarse_mesh. */
PetscErrorCode restart_find(const Directory *directory, bool wanted, Problem *problem, Checkpoint *checkpoint);
/* Refuses a checkpoint whose cells have other numbers of values. */
PetscErrorCode restart_require_width(const Checkpoint *checkpoint, const Problem *problem);

/* Takes over `progress`, which restart_progress will return. The fields are at the model's place or on the host. */
PetscErrorCode restart_save(Directory *directory, const Model *model, json_t *progress, bool is_finished,
                            int field_count, const GhostedVector *fields);

static inline json_t *restart_progress(const Checkpoint *checkpoint) {
  return json_object_get(checkpoint->state, "progress");
}
