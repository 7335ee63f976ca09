/* Evaluates probes and boundary integrals after each time step. Only their results, and the few entries that the
 * probes read, are copied to the host. All of it is collective. */
#pragma once
#include "model/measure/boundary_integrals.h"
#include "model/measure/probes.h"

typedef struct {
  const Probes *probes;
  BoundaryIntegrals integrals;
  int32_t count, *entries; /* that the host reads */
  int32_t *device_entries;
  double *buffer, *device_buffer;
} StepMonitor;

PetscErrorCode step_monitor_create(const Model *model, const Probes *probes, StepMonitor *monitor);
/* The vectors are on the model's device. Only the entries of `solution` that these results need are updated. */
PetscErrorCode step_monitor_add_results(StepMonitor *monitor, GhostedVector *values, GhostedVector *reactions,
                                        Solution *solution, json_t *summary);
PetscErrorCode step_monitor_destroy(StepMonitor *monitor);
