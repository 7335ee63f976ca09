#include "study/transient/checks/time_resolution.h"
#include "problem/warnings.h"
#include "study/transient/checks/step_errors.h"

/* The shares that are let pass. The first three are of the datum's integral over the whole run: the heat that is wrong
 * at the end, the error on the way, and the distance from straight lines. The last is of the range of a value. */
static const double FINAL_SHARE = 0.02, PASSING_SHARE = 0.06, OFF_LINE_SHARE = 0.2, PEAK_SHARE = 0.1;
static const double MOST_STEPS = 1e9;
enum { MOST_WARNINGS = 3 };

typedef enum { RESOLVED, WRONG_HEAT, MISSED_HIGH, MISSED_LOW, WRONG_ON_THE_WAY, OFF_LINE } Flaw;

/* `margin` scales the shares that are let pass. */
static Flaw flaw_of(const TimedDatum *datum, const StepErrors *errors, double margin) {
  const Interval all = interval_hull(errors->range, errors->rests);
  const double whole = margin * errors->magnitude, peak = margin * PEAK_SHARE * interval_width(all);
  const bool is_rounding = interval_width(all) <= 1e-9 * fmax(fabs(all.low), fabs(all.high));
  if (!errors->is_sound || is_rounding) return RESOLVED;
  if (datum->kind == DATUM_LOAD && fabs(errors->final_error) > FINAL_SHARE * whole) return WRONG_HEAT;
  if (datum->kind == DATUM_VALUE && errors->range.high - errors->stepped_range.high > peak) return MISSED_HIGH;
  if (datum->kind == DATUM_VALUE && errors->stepped_range.low - errors->range.low > peak) return MISSED_LOW;
  if (fabs(errors->largest_error) > PASSING_SHARE * whole) return WRONG_ON_THE_WAY;
  return errors->off_line > OFF_LINE_SHARE * whole ? OFF_LINE : RESOLVED;
}

/* The series ..., 0.5, 1, 2, 5, 10, ..., in which 1 has the index 0. */
static double round_number(int index) {
  static const double leads[] = {1, 2, 5};
  const int decade = (int)floor(index / 3.0);
  return leads[index - 3 * decade] * pow(10, decade);
}

/* A round step that resolves the datum with room to spare, or 0 if there is none. */
static PetscErrorCode find_sufficient_step(const TimedDatum *datum, TimeGrid grid, double *step) {
  PetscFunctionBeginUser;
  int failing = 3 * (int)ceil(log10(first_step_end(grid)));
  while (round_number(failing - 1) > 0.99 * first_step_end(grid)) failing--;
  int passing = failing;
  while (grid.end / round_number(passing) <= MOST_STEPS) passing--;
  *step = 0;
  /* The search gallops down until a step passes, and bisects from then on. */
  for (int leap = 1; failing - passing > 1; leap *= 2) {
    const int index = PetscMax(failing - leap, passing + (failing - passing) / 2);
    StepErrors errors;
    PetscCall(measure_step_errors(datum, (TimeGrid){grid.end, round_number(index)}, &errors));
    const bool passes = flaw_of(datum, &errors, 0.75) == RESOLVED;
    *(passes ? &passing : &failing) = index;
    if (passes) *step = round_number(index);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Label describe_flaw(const TimedDatum *datum, const StepErrors *errors, Flaw flaw) {
  const double percent = 100 / errors->magnitude, error = errors->final_error, passing = errors->largest_error;
  const bool is_high = flaw == MISSED_HIGH;
  Label label;
  if (flaw == WRONG_HEAT)
    snprintf(label.text, sizeof label.text, "they put in about %.3g too %s heat, %.0f%% of all that it gives",
             fabs(error), error > 0 ? "much" : "little", fabs(error) * percent);
  else if (flaw == MISSED_HIGH || flaw == MISSED_LOW)
    snprintf(label.text, sizeof label.text, "it reaches %.4g, but they see nothing %s %.4g",
             is_high ? errors->range.high : errors->range.low, is_high ? "above" : "below",
             is_high ? errors->stepped_range.high : errors->stepped_range.low);
  else if (flaw == OFF_LINE)
    snprintf(label.text, sizeof label.text, "what it does between them, unseen, is %.0f%% of its whole effect",
             errors->off_line * percent);
  else if (datum->kind == DATUM_LOAD)
    snprintf(label.text, sizeof label.text,
             "by t = %g they have put in about %.3g too %s heat, %.0f%% of all that it gives",
             errors->largest_error_time, fabs(passing), passing > 0 ? "much" : "little", fabs(passing) * percent);
  else
    snprintf(label.text, sizeof label.text, "by t = %g their integral of it is off by %.0f%% of its whole effect",
             errors->largest_error_time, fabs(passing) * percent);
  return label;
}

static PetscErrorCode warn_of_flaw(const TimedDatum *datum, TimeGrid grid, const StepErrors *errors, Flaw flaw) {
  PetscFunctionBeginUser;
  const Interval when = flaw == MISSED_HIGH  ? errors->step_of_highest
                        : flaw == MISSED_LOW ? errors->step_of_lowest
                                             : errors->worst_step;
  double step;
  Phrase remedy = {"No step is short enough, so spread the change over a longer time"};
  PetscCall(find_sufficient_step(datum, grid, &step));
  if (step > 0) snprintf(remedy.text, sizeof remedy.text, "Set time.step to %g", step);
  warn(WARNING_UNRESOLVED_IN_TIME, "%s changes too fast for steps of %g, most of all between t = %.9g and %.9g: %s. %s",
       value_label(datum->origin).text, grid.step, when.high > first_step_end(grid) ? when.low : 0, when.high,
       describe_flaw(datum, errors, flaw).text, remedy.text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_unresolved_times(const Model *model) {
  PetscFunctionBeginUser;
  if (model->problem->time.tolerance > 0) PetscFunctionReturn(PETSC_SUCCESS);
  const TimeGrid grid = model->problem->time.grid;
  const Value *named[MOST_WARNINGS];
  TimedDatum *data;
  int count, named_count = 0;
  PetscCall(list_timed_data(model, &count, &data));
  for (int d = 0; d < count && named_count < MOST_WARNINGS && is_first_rank(); d++) {
    bool is_named = false; /* several materials may inherit one key */
    for (int n = 0; n < named_count; n++) is_named |= named[n] == data[d].origin;
    if (is_named) continue;
    StepErrors errors;
    PetscCall(measure_step_errors(&data[d], grid, &errors));
    const Flaw flaw = flaw_of(&data[d], &errors, 1);
    if (flaw == RESOLVED) continue;
    named[named_count++] = data[d].origin;
    PetscCall(warn_of_flaw(&data[d], grid, &errors, flaw));
  }
  PetscCall(PetscFree(data));
  PetscFunctionReturn(PETSC_SUCCESS);
}
