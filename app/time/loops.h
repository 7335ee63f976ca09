/* The loop body that evaluates the fixed values that depend on time. */
#pragma once
#include "device/loop.h"
#include "operator/material.h"

/* One DoF, at points[first .. end]. It may have none on this rank, or several, of which the largest value counts. */
typedef struct {
  int32_t dof, entry, first, end;
} MovingValue;

typedef struct {
  const MovingValue *list;
  const double *points;
  const Material *entries; /* with the value for their source */
  double *values;
} MovingArgs;

PORTABLE void evaluate_moving_value(const MovingArgs *args, size_t i) {
  const MovingValue moving = args->list[i];
  double value = -INFINITY;
  for (size_t p = (size_t)moving.first; p < (size_t)moving.end; p++)
    value = fmax(value, property_at(&args->entries[moving.entry], SOURCE, &args->points[3 * p]));
  args->values[moving.dof] = value;
}
DECLARE_LOOP(evaluate_moving_value);
