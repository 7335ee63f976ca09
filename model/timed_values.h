/* The fixed values on the model's device, evaluated again at each time. All of it is collective. */
#pragma once
#include "model/model.h"
#include "model/timed_value_loops.h"

typedef struct {
  const Model *model;
  GhostedVector values; /* at the constrained DoFs */
  bool depends_on_time;
  Region entries; /* has no elements; it only carries the entries' expressions to the device */
  int32_t count;
  TimedValueArgs args;
} TimedValues;

PetscErrorCode timed_values_create(const Model *model, TimedValues *timed);
/* At the model's time. */
PetscErrorCode timed_values_evaluate(TimedValues *timed);
/* Refuses a value that is not finite now. Slow. */
PetscErrorCode timed_values_require_finite(const TimedValues *timed);
PetscErrorCode timed_values_destroy(TimedValues *timed);
