/* Watches that the field stays within the range that its data allow. By the maximum principle, that is the range of the
 * initial, fixed and ambient values so far. A source or a flux opens it on the side of its sign, and a reaction pulls
 * toward 0. All of it is collective. */
#pragma once
#include "expression/interval.h"
#include "study/transient/stepper.h"

/* The field's furthest point outside the range. */
typedef struct {
  double value, bound, time, x[3];
  double step;                   /* one that would do, or 0 if the cells are the cause */
  double cell_size, needed_size; /* the longest edge of the cell there, and one that would do */
} Excursion;

typedef struct {
  const Model *model;
  Interval (*boxes[REGION_COUNT])[3]; /* [entry]: around its elements, or its moving fixed values; empty without any */

  double time; /* up to which the data count */

  /* A checkpoint keeps these. */
  Interval allowed, reached;
  Excursion worst;
} RangeMonitor;

/* `initial` is the range of the initial data, or empty after a restart. The stepper has its states. */
PetscErrorCode range_monitor_create(Stepper *stepper, Interval initial, RangeMonitor *monitor);
PetscErrorCode range_monitor_destroy(RangeMonitor *monitor);

/* After each step. It overwrites the stepper's scratch vectors. */
PetscErrorCode range_monitor_step(RangeMonitor *monitor, Stepper *stepper);
/* At the end, when the worst value is known, and the range that it is measured against. */
void warn_if_out_of_range(const RangeMonitor *monitor);

json_t *range_monitor_save(const RangeMonitor *monitor);
/* Without a saved record, the monitor goes on from the stepper's states. */
void range_monitor_restore(RangeMonitor *monitor, const json_t *saved);
