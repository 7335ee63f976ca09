/* A long run is cut into spans, which are short where the datum may change much. A short span is walked step by step.
 * In a long one, a window of steps stands for all. */
#include "study/transient/checks/step_errors.h"
#include "study/limits.h"
#include "study/transient/checks/step_integral.h"

enum { WINDOW = 16, FEWEST_SPANS = 24, MOST_SPANS = 256, TYPICAL_SAMPLES = 16 };
/* The instructions that one reading of the datum at each examined step and point may take in all. */
static const double INSTRUCTIONS = 1e6;
/* The scheme never reads the data at t = 0, where they may jump or be infinite. The comparison starts this share of a
 * step later. */
static const double START = 1e-12;

typedef struct {
  int first, count; /* steps */
  double change;    /* a bound on the datum's change within the span, times the count */
} Span;

typedef struct {
  double value, increment; /* at the end of the latest step, and what that step added to the integral */
  double error;
} Track;

typedef struct {
  const TimedDatum *datum;
  TimeGrid grid;
  int steps;
  DatumReader reader;
  double typical; /* the weighted magnitude of one step at one point */
  Track tracks[MOST_DATUM_POINTS];
  double worst_defect;
  StepErrors *errors;
} Walk;

static double time_after(const Walk *walk, int steps) {
  if (steps == 0) return START * first_step_end(walk->grid);
  return steps == walk->steps ? walk->grid.end : steps * walk->grid.step;
}

static Span make_span(const Walk *walk, int first, int count) {
  Span span = {first, count, 0};
  const Interval time = {time_after(walk, first), time_after(walk, first + count)};
  for (const DatumPoint *point = walk->datum->points; point < walk->datum->points + walk->datum->point_count; point++)
    span.change += count * point->weight * interval_width(bounds_at_point(&walk->datum->expression, point->x, time));
  return span;
}

/* Returns their number. They are in the order of time. The first steps are always walked. */
static int cut_into_spans(const Walk *walk, Span spans[MOST_SPANS]) {
  const double affordable = INSTRUCTIONS / WINDOW / walk->datum->point_count / walk->datum->expression.length;
  const int most = (int)fmin(MOST_SPANS, fmax(FEWEST_SPANS, affordable));
  int count = 0;
  spans[count++] = (Span){0, PetscMin(walk->steps, WINDOW), 0};
  if (walk->steps > WINDOW) spans[count++] = make_span(walk, WINDOW, walk->steps - WINDOW);
  while (count < most) {
    int widest = 0;
    for (int s = 1; s < count; s++)
      if (spans[s].count > WINDOW && (widest == 0 || spans[s].change > spans[widest].change)) widest = s;
    if (widest == 0 || spans[widest].change == 0) break;
    const Span whole = spans[widest];
    const int half = (whole.count / 2 + WINDOW - 1) / WINDOW * WINDOW;
    memmove(&spans[widest + 1], &spans[widest], (count++ - widest) * sizeof *spans);
    spans[widest] = make_span(walk, whole.first, half);
    spans[widest + 1] = make_span(walk, whole.first + half, whole.count - half);
  }
  return count;
}

static double typical_magnitude(Walk *walk) {
  const TimedDatum *datum = walk->datum;
  double sum = 0;
  for (int k = 0; k < TYPICAL_SAMPLES; k++)
    for (const DatumPoint *point = datum->points; point < datum->points + datum->point_count; point++)
      sum += point->weight * fabs(read_datum(&walk->reader, point, walk->grid.end * (k + M_1_PI) / TYPICAL_SAMPLES));
  return sum / TYPICAL_SAMPLES / datum->point_count * first_step_end(walk->grid);
}

/* What the step adds to the integral. Heat piles up by the scheme's own formula. Other data act at once, so the steps
 * serve them as well as straight lines between the steps do; in the first step, a constant may serve better. */
static double stepped_increment(const Walk *walk, const TimeLevels *levels, const Track *track, double value,
                                double fine, bool is_in_window) {
  const double line = levels->lengths[0] * (track->value + value) / 2, constant = levels->lengths[0] * value;
  if (walk->datum->kind != DATUM_LOAD || is_in_window)
    return levels->steps == 1 && fabs(constant - fine) < fabs(line - fine) ? constant : line;
  const BdfFormula formula = bdf_formula(levels);
  return (value + formula.momentum * track->increment) / formula.weight;
}

static void note_ranges(StepErrors *errors, const DatumPoint *point, Interval step, const double ends[2],
                        Interval range) {
  range = (Interval){range.low + point->rest, range.high + point->rest};
  if (range.low < errors->range.low) errors->step_of_lowest = step;
  if (range.high > errors->range.high) errors->step_of_highest = step;
  errors->range = interval_hull(errors->range, range);
  for (int k = 0; k < 2; k++)
    errors->stepped_range = interval_hull(errors->stepped_range, interval_at(ends[k] + point->rest));
  errors->rests = interval_hull(errors->rests, interval_at(point->rest));
}

/* The step stands for `repeats` steps. */
static void take_step(Walk *walk, const TimeLevels *levels, double repeats) {
  StepErrors *errors = walk->errors;
  const Interval step = {time_after(walk, levels->steps - 1), levels->time};
  double error = 0, unsigned_error = 0, defect = 0;
  for (int p = 0; p < walk->datum->point_count; p++) {
    const DatumPoint *point = &walk->datum->points[p];
    if (point->weight == 0) continue;
    Track *track = &walk->tracks[p];
    const double ends[2] = {track->value, read_datum(&walk->reader, point, step.high)};
    const StepIntegral fine = integrate_step(&walk->reader, point, step, ends, walk->typical / point->weight);
    const double increment = stepped_increment(walk, levels, track, ends[1], fine.integral, repeats > 1);
    const double weight = repeats * point->weight, miss = increment - fine.integral;
    const double off_line = levels->steps == 1 ? fmin(fine.off_line, fabs(miss)) : fine.off_line;
    *track = (Track){ends[1], increment, track->error + weight * miss};
    error += track->error;
    unsigned_error += fabs(track->error);
    defect += point->weight * (fabs(miss) + off_line);
    errors->magnitude += weight * fine.magnitude;
    errors->off_line += weight * off_line;
    errors->is_sound &= fabs(ends[1]) <= LARGEST_LOAD && isfinite(fine.magnitude);
    note_ranges(errors, point, step, ends, fine.range);
  }
  /* A moving source comes early to some points and late to others. What is left of their sum is mere chance. */
  errors->final_error = fabs(error) > 0.75 * unsigned_error ? error : 0;
  if (fabs(errors->final_error) > fabs(errors->largest_error)) {
    errors->largest_error = error;
    errors->largest_error_time = step.high;
  }
  if (defect > walk->worst_defect * (1 + 1e-3)) {
    walk->worst_defect = defect;
    errors->worst_step = step;
  }
}

/* Takes up the walk after `steps` steps, as if it had come there on a straight line. */
static TimeLevels skip_to(Walk *walk, int steps) {
  const double time = time_after(walk, steps), step = walk->grid.step;
  for (int p = 0; p < walk->datum->point_count; p++) {
    const DatumPoint *point = &walk->datum->points[p];
    Track *track = &walk->tracks[p];
    track->value = read_datum(&walk->reader, point, time);
    if (steps > 0) track->increment = step * (read_datum(&walk->reader, point, time - step) + track->value) / 2;
  }
  return steps == 0 ? (TimeLevels){.known_states = 1} : (TimeLevels){steps, BDF_STATES, time, {step, step}};
}

PetscErrorCode measure_step_errors(const TimedDatum *datum, TimeGrid grid, StepErrors *errors) {
  PetscFunctionBeginUser;
  *errors =
      (StepErrors){.is_sound = true, .range = EMPTY_INTERVAL, .stepped_range = EMPTY_INTERVAL, .rests = EMPTY_INTERVAL};
  Walk walk = {.datum = datum, .grid = grid, .steps = steps_left(grid, 0), .errors = errors};
  Span spans[MOST_SPANS];
  PetscCall(datum_reader_create(datum, &walk.reader));
  walk.typical = typical_magnitude(&walk);
  const int span_count = cut_into_spans(&walk, spans);
  TimeLevels levels = skip_to(&walk, 0);
  for (int s = 0; s < span_count && errors->is_sound; s++) {
    const int count = PetscMin(spans[s].count, WINDOW);
    const int first = spans[s].first + (int)(fmod(s * M_SQRT2, 1) * (spans[s].count - count));
    if (first != levels.steps) levels = skip_to(&walk, first);
    for (int k = 0; k < count; k++) {
      levels = bdf_next_levels(grid, levels);
      take_step(&walk, &levels, (double)spans[s].count / count);
    }
  }
  PetscCall(datum_reader_destroy(&walk.reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}
