/* Integrates a datum finely over one time step, at one point. Bounds on its expression lead the samples to a pulse,
 * however narrow it is. */
#pragma once
#include "study/transient/checks/timed_data.h"

typedef struct {
  TimedCode code;
  Expression expression; /* the datum's, in `code` */
  double spare_splits;   /* limits the work over many steps */
} DatumReader;

/* All are of the datum's distance from its rest. */
typedef struct {
  double integral, magnitude; /* the second is the integral of the absolute value */
  double off_line;            /* the integral of the distance from the straight line between the step's ends */
  Interval range;
  double peak, peak_time; /* of the absolute value */
} StepIntegral;

PetscErrorCode datum_reader_create(const TimedDatum *datum, DatumReader *reader);
PetscErrorCode datum_reader_destroy(DatumReader *reader);

/* The datum's distance from its rest. */
double read_datum(DatumReader *reader, const DatumPoint *point, double time);
/* `ends` are the readings at the step's ends. An error that is small against `negligible` is not pursued. */
StepIntegral integrate_step(DatumReader *reader, const DatumPoint *point, Interval step, const double ends[2],
                            double negligible);
