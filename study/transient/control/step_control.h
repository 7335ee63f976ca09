/* Chooses the length of each step, so that its error stays within time.tolerance of the field's range. All of it is
 * collective. */
#pragma once
#include "study/transient/control/data_timing.h"
#include "study/transient/stepper.h"

/* It starts as zeros. */
typedef struct {
  Stepper *stepper;
  DataTiming timing;
  TimeLevels kept_levels;
  GhostedVector kept[BDF_STATES]; /* the states before the latest step */
  GhostedVector rival;            /* what a step is compared with */
  Label failure;

  /* A checkpoint keeps these. */
  double length;   /* that the next step will try */
  double shortest; /* a step this short is kept whatever its error; mostly 0 */
  Interval range;  /* of the field so far */
  double foreseen; /* a range that trial steps show it to reach later */
  int starts_anew; /* the earlier states do not foretell the next step */
  int rejected;
} StepControl;

enum { STEP_CONTROL_VECTORS = BDF_STATES + 1 };

/* The stepper has its states. */
PetscErrorCode step_control_create(Stepper *stepper, StepControl *control);
PetscErrorCode step_control_destroy(StepControl *control);

/* Takes one step, in as many attempts as that needs. If none succeeds, the stepper's report says why. */
PetscErrorCode step_control_step(StepControl *control);
/* At the end of a run. */
void warn_if_range_fell_short(const StepControl *control);

/* Not collective. */
json_t *step_control_save(const StepControl *control);
bool step_control_restore(StepControl *control, json_t *saved);
