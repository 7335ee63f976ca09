/* The loop body that evaluates the fixed values that depend on time. */
#pragma once
#include "device/loop.h"
#include "operator/laws/material.h"

/* One DoF, at points[first .. end]. It may have none on this rank, or several, of which the largest value counts. */
typedef struct {
  int32_t dof, entry, first, end;
} TimedValue;

typedef struct {
  const TimedValue *list;
  const double *points;
  const Material *entries; /* the source of each is the fixed value of one boundary entry */
  double *values;
} TimedValueArgs;

PORTABLE void evaluate_timed_value(const TimedValueArgs *args, size_t i) {
  const TimedValue timed = args->list[i];
  double value = -INFINITY;
  for (size_t p = (size_t)timed.first; p < (size_t)timed.end; p++)
    value = fmax(value, property_at(&args->entries[timed.entry], SOURCE, &args->points[3 * p]));
  args->values[timed.dof] = value;
}
DECLARE_LOOP(evaluate_timed_value);
