/* The order in which the recovery takes the cells. Each material has its own flux at a node, so materials that touch
 * go in different rounds. Within a round, the cells go in batches that share no node. */
#pragma once
#include "model/model.h"

typedef struct {
  int round_count;      /* the same on all ranks */
  int32_t *round_start; /* round r has the batches round_start[r] .. round_start[r + 1] */
  int32_t *batch_start; /* batch b has cells[batch_start[b] .. batch_start[b + 1]] */
  int32_t *cells;
  int32_t largest_batch;
} RecoveryBatches;

/* Collective. `rounds` starts as zeros, and gets each material's round. */
PetscErrorCode assign_rounds(const Model *model, int *rounds, int *round_count);

/* Collective. A batch is taken from `window` cells in a row, so it has no more than that. */
PetscErrorCode recovery_batches_create(const Model *model, int32_t window, RecoveryBatches *batches);
PetscErrorCode recovery_batches_destroy(RecoveryBatches *batches);
