/* What the data alone say about the steps: where one must end, and how long it may be without passing over a pulse.
 * The answers are the same on all ranks. */
#pragma once
#include "study/transient/checks/timed_data.h"

/* Where a datum is strongest, and for how long it stays above half of that. */
typedef struct {
  double strength, time, duration;
} Pulse;

typedef struct {
  const Model *model;
  int count;
  TimedDatum *data;
  Pulse *pulses; /* [datum] */
} DataTiming;

typedef struct {
  double time;
  bool is_breakpoint; /* some datum jumps or bends there */
} Landing;

/* Collective. */
PetscErrorCode data_timing_create(const Model *model, DataTiming *timing);
PetscErrorCode data_timing_destroy(DataTiming *timing);

/* The next breakpoint, time of output or end of the run. Breakpoints are looked for only up to the horizon. */
Landing next_landing(const Problem *problem, double time, double horizon);
/* Halves *length until each datum is smooth within the step. */
PetscErrorCode shorten_to_data(const DataTiming *timing, double time, double *length);
/* Halves *length until no datum passes a peak within the step. All data count as 0 at t = 0. */
PetscErrorCode shorten_to_peaks(const DataTiming *timing, double time, double *length);
