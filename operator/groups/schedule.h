/* The order in which elements add to the result, which makes the sums repeatable.
 *
 * The elements are taken in windows along the space-filling curve, and each window is colored. The elements of one
 * color in one window are a wave, and share no DoF. A window's vector entries stay in the GPU's cache through all of
 * its waves.
 *
 *   elements   | window 0                       | window 1                 ...
 *   waves      | color 0 | color 1 | ...        | color 0 | ...
 *   batches    | 0 | 1 | 2 | 3 | ...
 *
 * All waves run in one launch. A batch computes without waiting, but adds its results only after its predecessors
 * have added theirs. Its predecessors are the latest earlier batches that touch each of its corners. So every DoF is
 * summed in the order of the batches.
 *
 * Too many simplices share a corner for that. So their batches are clusters of consecutive elements, which add up
 * among themselves, and it is the clusters of a wave that share no DoF. */
#pragma once
#include "operator/geometry/elements.h"
#include <petscsys.h>

enum { IDLE_SLOT = -1 };

typedef struct {
  int cells_per_batch;
  int32_t window;    /* the number of elements in a window */
  bool colored;      /* otherwise a window is one wave, in the given order, and no batch has predecessors */
  bool wave_by_wave; /* each wave will be a launch of its own, so no batch needs predecessors */
} ScheduleSettings;

typedef struct {
  int cells_per_batch;
  int32_t batch_count, wave_count;
  /* The element in each slot, or IDLE_SLOT, indexed [batch][cell]. In a wave, elements with hanging nodes come first
   * and idle slots last. */
  int32_t *slots;
  int32_t *wave_start; /* [wave + 1], in batches */
  int32_t predecessor_width;
  int32_t *predecessors; /* [batch][predecessor_width], filled up with -1 */
} Schedule;

/* Whether the element is its own periodic neighbor, and so names a DoF twice. */
bool touches_itself(const Elements *elements, int32_t element);

/* `scratch` must hold a zero for each DoF, and does so again on return. */
PetscErrorCode schedule_create(const Elements *elements, int32_t count, const int32_t *members,
                               ScheduleSettings settings, uint32_t *scratch, Schedule *schedule);
PetscErrorCode schedule_destroy(Schedule *schedule);
