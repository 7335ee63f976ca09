#include "study/transient/control/data_timing.h"
#include "expression/breakpoints.h"
#include "study/transient/checks/step_integral.h"

/* A run starts this share of its length after 0, where data may jump or be infinite. */
static const double START = 1e-13;
/* A datum is smooth within a step if Simpson's rule misses its integral by less than this share. */
static const double SMOOTH_SHARE = 0.01;
/* A load step may pass over this share of a datum's strength. */
static const double MISSED_PEAK_SHARE = 1e-3;
enum { MOST_HALVINGS = 40 };

static StepIntegral integrate(DatumReader *reader, const DatumPoint *point, Interval time, double negligible) {
  DatumReader fresh = *reader; /* each integral may take as many splits */
  const double ends[2] = {read_datum(&fresh, point, time.low), read_datum(&fresh, point, time.high)};
  return integrate_step(&fresh, point, time, ends, negligible);
}

static Pulse find_pulse(DatumReader *reader, const TimedDatum *datum, double end) {
  Pulse pulse = {0};
  const DatumPoint *strongest = NULL;
  for (const DatumPoint *point = datum->points; point < datum->points + datum->point_count; point++) {
    const StepIntegral whole = integrate(reader, point, (Interval){1e-6 * end, end}, 0);
    if (point->weight == 0 || !(whole.peak > pulse.strength) || !isfinite(whole.peak)) continue;
    pulse = (Pulse){whole.peak, whole.peak_time, 0};
    strongest = point;
  }
  for (int side = -1; side <= 1 && strongest; side += 2) {
    double reach = START * end, at = pulse.time;
    while (at > 0 && at <= end && fabs(read_datum(reader, strongest, at)) > pulse.strength / 2)
      at = pulse.time + side * (reach *= 1.5);
    pulse.duration += reach / 1.5;
  }
  return pulse;
}

PetscErrorCode data_timing_create(const Model *model, DataTiming *timing) {
  PetscFunctionBeginUser;
  *timing = (DataTiming){.model = model};
  PetscCall(list_timed_data(model, &timing->count, &timing->data));
  PetscCall(PetscCalloc1(timing->count, &timing->pulses));
  for (int d = 0; d < timing->count; d++) {
    DatumReader reader;
    PetscCall(datum_reader_create(&timing->data[d], &reader));
    timing->pulses[d] = find_pulse(&reader, &timing->data[d], model->problem->time.grid.end);
    PetscCall(datum_reader_destroy(&reader));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode data_timing_destroy(DataTiming *timing) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(timing->data));
  PetscCall(PetscFree(timing->pulses));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double just_after(const Problem *problem, double time) {
  return fmax(time * (1 + BREAKPOINT_MARGIN), START * problem->time.grid.end);
}

static void narrow_to_breakpoint(const Entries *list, Interval *span, bool *is_found) {
  for (const Entry *entry = list->entries; entry < list->entries + list->count; entry++)
    for (int k = 0; k < PROPERTY_COUNT + 9; k++) {
      const Expression *const vectors[] = {entry->values, entry->force, entry->moment};
      const int extra = k - PROPERTY_COUNT;
      const double found =
          first_breakpoint(extra < 0 ? &entry->material.properties[k] : &vectors[extra / 3][extra % 3], *span);
      if (isfinite(found)) span->high = found, *is_found = true;
    }
}

Landing next_landing(const Problem *problem, double time, double horizon) {
  const double end = problem->time.grid.end, output = next_output_time(&problem->output, time);
  Landing landing = {output < end * (1 - SAME_TIME) ? output : end, false};
  Interval span = {just_after(problem, time), fmin(horizon, landing.time) * (1 + BREAKPOINT_MARGIN)};
  if (span.low >= span.high) return landing;
  narrow_to_breakpoint(&problem->materials, &span, &landing.is_breakpoint);
  narrow_to_breakpoint(&problem->boundaries, &span, &landing.is_breakpoint);
  if (landing.is_breakpoint && span.high < landing.time * (1 - BREAKPOINT_MARGIN / 10)) landing.time = span.high;
  return landing;
}

/* What is small beside the datum's strongest pulse need not be smooth. */
static bool is_smooth(DatumReader *reader, const TimedDatum *datum, double negligible, Interval step) {
  double miss = 0, allowed = 0;
  for (const DatumPoint *point = datum->points; point < datum->points + datum->point_count; point++) {
    const StepIntegral fine = integrate(reader, point, step, negligible);
    const double simpson = interval_width(step) / 6 *
                           (read_datum(reader, point, step.low) + read_datum(reader, point, step.high) +
                            4 * read_datum(reader, point, (step.low + step.high) / 2));
    miss += point->weight * fabs(fine.integral - simpson);
    allowed += point->weight * (SMOOTH_SHARE * fine.magnitude + negligible);
  }
  return !(miss > allowed);
}

PetscErrorCode shorten_to_data(const DataTiming *timing, double time, double *length) {
  PetscFunctionBeginUser;
  const Problem *problem = timing->model->problem;
  for (int d = 0; d < timing->count; d++) {
    const double negligible = problem->time.tolerance * timing->pulses[d].strength * timing->pulses[d].duration;
    DatumReader reader;
    PetscCall(datum_reader_create(&timing->data[d], &reader));
    for (int k = 0; k < MOST_HALVINGS; k++, *length /= 2) {
      const Interval step = {just_after(problem, time), (time + *length) * (1 - BREAKPOINT_MARGIN)};
      if (step.low >= step.high || is_smooth(&reader, &timing->data[d], negligible, step)) break;
    }
    PetscCall(datum_reader_destroy(&reader));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* How far the datum goes beyond what it is at the step's two ends. */
static double overshoot(DatumReader *reader, const TimedDatum *datum, Interval step, Interval inside) {
  double most = 0;
  for (const DatumPoint *point = datum->points; point < datum->points + datum->point_count; point++) {
    const double first = step.low > 0 ? read_datum(reader, point, step.low) : 0,
                 last = read_datum(reader, point, step.high);
    const Interval range = integrate(reader, point, inside, 0).range;
    most = fmax(most, fmax(range.high - fmax(first, last), fmin(first, last) - range.low));
  }
  return most;
}

PetscErrorCode shorten_to_peaks(const DataTiming *timing, double time, double *length) {
  PetscFunctionBeginUser;
  for (int d = 0; d < timing->count; d++) {
    const double allowed = MISSED_PEAK_SHARE * timing->pulses[d].strength;
    DatumReader reader;
    PetscCall(datum_reader_create(&timing->data[d], &reader));
    for (int k = 0; k < MOST_HALVINGS && allowed > 0; k++, *length /= 2) {
      const Interval step = {time, time + *length},
                     inside = {just_after(timing->model->problem, time), step.high * (1 - BREAKPOINT_MARGIN)};
      if (interval_width(inside) < interval_width(step) / 2 ||
          overshoot(&reader, &timing->data[d], step, inside) <= allowed)
        break;
    }
    PetscCall(datum_reader_destroy(&reader));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
