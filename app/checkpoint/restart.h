/* Ties a checkpoint to its problem. All of it is collective. */
#pragma once
#include "app/checkpoint/checkpoint.h"
#include "model/model.h"

/* Leaves the directory's checkpoint open if the run goes on from it. *base_level is for domain_create. Refuses the
 * checkpoint of another problem. If no restart is `wanted`, it refuses the checkpoint of an unfinished run. The cells
 * of the problem's mesh file get the order that they had in the checkpoint. */
PetscErrorCode restart_find(const Directory *directory, bool wanted, Problem *problem, Checkpoint *checkpoint,
                            int *base_level);

/* Takes over the state's progress. */
PetscErrorCode restart_save(Directory *directory, const Model *model, StateToSave state, bool is_finished);

/* Not collective. Of the trees of a file, in their order, and of its groups. 0 for a box. */
json_int_t mesh_checksum(const Problem *problem);
