#include "model/recovery/batches.h"
#include "ghost/exchange.h"

enum { NO_ROUND = -1 };

/* Distinct and positive. The order is scrambled, so that a stack of many layers needs few rounds. */
static double priority_of(int32_t material) { return 1.0 + (uint32_t)material * 2654435761U; }

/* Gives the next round to each waiting material that has a higher priority than all waiting materials that it touches.
 */
static PetscErrorCode fill_round(const Model *model, int round, GhostedVector *highest, int *is_beaten, int *rounds) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const int materials = model->regions[CELLS].material_count;
  PetscCall(vector_zero(highest));
  PetscCall(PetscArrayzero(is_beaten, materials));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int k = 0; rounds[cells->materials[cell]] == NO_ROUND && k < corners_per_element(cells); k++) {
      double *entry = &highest->values[(size_t)corner_dof(cells, cell, k) * components_of(cells)];
      *entry = PetscMax(*entry, priority_of(cells->materials[cell]));
    }
  PetscCall(share_maximum(highest));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int k = 0; k < corners_per_element(cells); k++)
      is_beaten[cells->materials[cell]] |= highest->values[(size_t)corner_dof(cells, cell, k) * components_of(cells)] >
                                           priority_of(cells->materials[cell]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_beaten, materials, MPI_INT, MPI_LOR, model->mesh->comm));
  for (int m = 0; m < materials; m++)
    if (rounds[m] == NO_ROUND && !is_beaten[m]) rounds[m] = round;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `rounds` starts as zeros, and gets each material's round. */
static PetscErrorCode assign_rounds(const Model *model, int *rounds, int *round_count) {
  PetscFunctionBeginUser;
  const int materials = model->regions[CELLS].material_count;
  *round_count = 1;
  if (materials == 1) PetscFunctionReturn(PETSC_SUCCESS);
  GhostedVector highest;
  int *is_beaten;
  PetscCall(vector_create(&model->host_layout, &highest));
  PetscCall(PetscMalloc1(materials, &is_beaten));
  for (int m = 0; m < materials; m++) rounds[m] = NO_ROUND;
  *round_count = 0;
  for (int m = 0; m < materials; m++)
    while (rounds[m] == NO_ROUND) PetscCall(fill_round(model, (*round_count)++, &highest, is_beaten, rounds));
  PetscCall(PetscFree(is_beaten));
  PetscCall(vector_destroy(&highest));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Marks the cell's corners as used by a batch, unless one of them is so already. Cells that share any node share a
 * corner. */
static bool claim_corners(const Elements *cells, int32_t cell, int32_t batch, int32_t *used_by) {
  for (int k = 0; k < corners_per_element(cells); k++)
    if (used_by[corner_dof(cells, cell, k)] == batch + 1) return false;
  for (int k = 0; k < corners_per_element(cells); k++) used_by[corner_dof(cells, cell, k)] = batch + 1;
  return true;
}

PetscErrorCode recovery_batches_create(const Model *model, int32_t window, RecoveryBatches *batches) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  int *rounds;
  int32_t *used_by, *waiting, batch = 0, placed = 0;
  *batches = (RecoveryBatches){0};
  PetscCall(PetscCalloc3(model->regions[CELLS].material_count, &rounds,
                         (size_t)model->dofs.owned_count + model->dofs.ghost_count, &used_by,
                         PetscMin(window, cells->count), &waiting));
  PetscCall(assign_rounds(model, rounds, &batches->round_count));
  PetscCall(PetscCalloc3(batches->round_count + 1, &batches->round_start, cells->count + 1, &batches->batch_start,
                         cells->count, &batches->cells));
  for (int round = 0; round < batches->round_count; batches->round_start[++round] = batch)
    for (int32_t next = 0; next < cells->count;) {
      int32_t left = 0;
      for (; next < cells->count && left < window; next++)
        if (rounds[cells->materials[next]] == round) waiting[left++] = next;
      while (left > 0) {
        const int32_t count = left;
        left = 0;
        for (int32_t i = 0; i < count; i++)
          *(claim_corners(cells, waiting[i], batch, used_by) ? &batches->cells[placed++] : &waiting[left++]) =
              waiting[i];
        batches->largest_batch = PetscMax(batches->largest_batch, count - left);
        batches->batch_start[++batch] = placed;
      }
    }
  PetscCall(PetscFree3(rounds, used_by, waiting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recovery_batches_destroy(RecoveryBatches *batches) {
  return PetscFree3(batches->round_start, batches->batch_start, batches->cells);
}
