#include "model/recovery/batches.h"
#include "device/memory.h"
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

PetscErrorCode assign_rounds(const Model *model, int *rounds, int *round_count) {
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

enum { COLORS = 32 };

typedef struct {
  int corners;
  int32_t *corner_dofs;
  uint32_t *taken; /* [node]: a bit for each color that its cells have. Cells that share any node share a corner */
  uint8_t *colors; /* [waiting cell] */
  int32_t *waiting, waiting_count;
  int32_t batch_count;
} Coloring;

/* Gives each waiting cell the first color that is free at its corners, and makes a batch of each color. The cells for
 * which the colors run out go on waiting. */
static void add_batches(Coloring *coloring, RecoveryBatches *batches) {
  const size_t corners = (size_t)coloring->corners;
  const int32_t count = coloring->waiting_count;
  int32_t next[COLORS + 1] = {0};
  for (int32_t i = 0; i < count; i++) {
    const int32_t *dofs = &coloring->corner_dofs[coloring->waiting[i] * corners];
    uint64_t taken = 0;
    for (size_t k = 0; k < corners; k++) taken |= coloring->taken[dofs[k]];
    const int color = coloring->colors[i] = (uint8_t)__builtin_ctzll(~taken);
    for (size_t k = 0; k < corners && color < COLORS; k++) coloring->taken[dofs[k]] |= 1u << color;
    next[color]++;
  }
  for (int color = 0; color < COLORS && next[color] > 0; color++) {
    int32_t *start = &batches->batch_start[coloring->batch_count++];
    batches->largest_batch = PetscMax(batches->largest_batch, next[color]);
    start[1] = start[0] + next[color];
    next[color] = start[0];
  }
  coloring->waiting_count = 0;
  for (int32_t i = 0; i < count; i++) {
    const int32_t cell = coloring->waiting[i], color = coloring->colors[i];
    *(color < COLORS ? &batches->cells[next[color]++] : &coloring->waiting[coloring->waiting_count++]) = cell;
    for (size_t k = 0; k < corners; k++) coloring->taken[coloring->corner_dofs[cell * corners + k]] = 0;
  }
}

PetscErrorCode recovery_batches_create(const Model *model, int32_t window, RecoveryBatches *batches) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const int32_t most = PetscMin(window, cells->count);
  int *rounds;
  Coloring coloring = {.corners = corners_per_element(cells)};
  *batches = (RecoveryBatches){0};
  PetscCall(
      PetscCalloc3(model->regions[CELLS].material_count, &rounds, most, &coloring.waiting, most, &coloring.colors));
  PetscCall(memory_allocate(ON_HOST, ((size_t)model->dofs.owned_count + model->dofs.ghost_count) * sizeof(uint32_t),
                            &coloring.taken));
  PetscCall(list_corner_dofs(cells, &coloring.corner_dofs));
  PetscCall(assign_rounds(model, rounds, &batches->round_count));
  PetscCall(PetscCalloc3(batches->round_count + 1, &batches->round_start, cells->count + 1, &batches->batch_start,
                         cells->count, &batches->cells));
  for (int round = 0; round < batches->round_count; batches->round_start[++round] = coloring.batch_count)
    for (int32_t next = 0; next < cells->count;) {
      for (; next < cells->count && coloring.waiting_count < window; next++)
        if (rounds[cells->materials[next]] == round) coloring.waiting[coloring.waiting_count++] = next;
      while (coloring.waiting_count > 0) add_batches(&coloring, batches);
    }
  PetscCall(PetscFree3(rounds, coloring.waiting, coloring.colors));
  PetscCall(memory_free(ON_HOST, &coloring.taken));
  PetscCall(memory_free(ON_HOST, &coloring.corner_dofs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode recovery_batches_destroy(RecoveryBatches *batches) {
  return PetscFree3(batches->round_start, batches->batch_start, batches->cells);
}
