/* The probes and the boundaries' sums after a step, with next to nothing copied to the host. All of it is collective.
 */
#pragma once
#include "app/probes.h"

typedef struct {
  const Probes *probes;
  Survey survey;
  int32_t count, *entries; /* that the host reads */
  int32_t *placed_entries;
  double *buffer, *placed_buffer;
} Watch;

PetscErrorCode watch_create(const Model *model, const Probes *probes, Watch *watch);
/* The vectors are at the model's place. Leaves `solution` current only in part. */
PetscErrorCode watch_add_results(Watch *watch, GhostedVector *values, GhostedVector *reactions, Solution *solution,
                                 json_t *summary);
PetscErrorCode watch_destroy(Watch *watch);
