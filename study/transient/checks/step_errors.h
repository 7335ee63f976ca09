/* Compares what the time steps make of a datum with a fine integration of it. The work is limited, however many steps
 * there are. */
#pragma once
#include "study/transient/checks/timed_data.h"

/* The integrals are over time and the datum's points, of its distance from its rest. An error is the steps' integral
 * minus the fine one. */
typedef struct {
  bool is_sound;    /* false if the run will refuse the datum */
  double magnitude; /* the integral of the absolute value */
  double final_error;
  double largest_error, largest_error_time; /* of the integrals up to each step's end */
  double off_line;                          /* the integral of the distance from straight lines between the steps */
  Interval range, stepped_range;            /* of the datum itself: at all times, and at the ends of the steps */
  Interval rests;
  Interval worst_step, step_of_lowest, step_of_highest;
} StepErrors;

PetscErrorCode measure_step_errors(const TimedDatum *datum, TimeGrid grid, StepErrors *errors);
