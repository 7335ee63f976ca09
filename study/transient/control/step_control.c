/* A step of BDF2 is compared with the parabola through the three states before it. At the start and after a breakpoint
 * those say nothing. The step is then taken in three parts, which leave three new states, and is compared with one step
 * of backward Euler. */
#include "study/transient/control/step_control.h"
#include "expression/breakpoints.h"
#include "ghost/algebra.h"
#include "model/fixed_values.h"
#include "operator/laws/law.h"
#include "problem/warnings.h"

/* BDF2 is stable if each step is less than 2.41 times the last. A smaller growth is not worth a new operator. */
static const double MOST_GROWTH = 2, LEAST_GROWTH = 1.1, SAFETY = 0.9;
/* The error of the three parts, over their distance from the one step. */
static const double ERROR_SHARE_OF_PARTS = 0.2;
/* A step that is this much shorter than the last starts anew, as the parabola would make light of its error. */
static const double SUDDEN_SHRINKING = 5;
/* Shares of the time, and of the field's values, below which rounding takes over. */
static const double SHORTEST_SHARE = 1e-9, NOISE_SHARE = 1e-11;
/* A trial step of backward Euler may overstate the range by about this factor. */
static const double OVERSTATEMENT = 2;
enum { MOST_ATTEMPTS = 40, MOST_FAILED_SOLVES = 10, MOST_SCOUTED_DATA = 4 };

static const Problem *problem_of(const StepControl *control) { return control->stepper->system.model->problem; }

PetscErrorCode step_control_create(Stepper *stepper, StepControl *control) {
  PetscFunctionBeginUser;
  const Model *model = stepper->system.model;
  *control = (StepControl){.stepper = stepper, .length = model->problem->time.grid.step, .starts_anew = true};
  PetscCall(data_timing_create(model, &control->timing));
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_create(&model->layout, &control->kept[s]));
  PetscCall(vector_create(&model->layout, &control->rival));
  PetscCall(find_extremes(stepper->states, &control->range));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode step_control_destroy(StepControl *control) {
  PetscFunctionBeginUser;
  PetscCall(data_timing_destroy(&control->timing));
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_destroy(&control->kept[s]));
  PetscCall(vector_destroy(&control->rival));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_back(StepControl *control) {
  PetscFunctionBeginUser;
  control->stepper->levels = control->kept_levels;
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_copy(&control->kept[s], &control->stepper->states[s]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `usable` states foretell the step. Without any, it is one of backward Euler. */
static StepPlan plan_step(const StepControl *control, double length, Landing end, int usable) {
  const TimeLevels *now = &control->stepper->levels;
  StepPlan plan = {{control->kept_levels.steps + 1, usable ? BDF_STATES : 2, end.time, {length, now->lengths[0]}},
                   end.time * (1 - end.is_breakpoint * BREAKPOINT_MARGIN / 2),
                   {0}};
  bdf_predictor(now, length, usable, plan.guess);
  return plan;
}

static PetscErrorCode widened_range(StepControl *control, Interval *range) {
  PetscFunctionBeginUser;
  PetscCall(find_extremes(control->stepper->states, range));
  *range = interval_hull(*range, control->range);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* One step of backward Euler, into `rival`. It also shows how far the field may get. */
static PetscErrorCode look_ahead(StepControl *control, double length, Landing end) {
  PetscFunctionBeginUser;
  Stepper *stepper = control->stepper;
  const StepPlan plan = plan_step(control, length, end, 0);
  Interval range;
  PetscCall(stepper_step(stepper, &plan));
  if (!stepper->report.converged) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(widened_range(control, &range));
  control->foreseen = fmax(control->foreseen, interval_width(range) / OVERSTATEMENT);
  PetscCall(vector_copy(stepper->states, &control->rival));
  PetscCall(take_back(control));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A field that starts uniform has no range yet, and any error would be large beside it. */
static PetscErrorCode scout_pulses(StepControl *control) {
  PetscFunctionBeginUser;
  for (int d = 0; d < PetscMin(control->timing.count, MOST_SCOUTED_DATA); d++) {
    const Pulse pulse = control->timing.pulses[d];
    if (pulse.strength == 0 || control->timing.data[d].kind == DATUM_COEFFICIENT) continue;
    PetscCall(look_ahead(control, pulse.duration, (Landing){pulse.time, false}));
    PetscCall(take_back(control));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* These two leave in *share the step's error over its distance from `rival`. */
static PetscErrorCode attempt_in_parts(StepControl *control, double length, Landing end, double *share) {
  PetscFunctionBeginUser;
  Stepper *stepper = control->stepper;
  *share = ERROR_SHARE_OF_PARTS;
  PetscCall(look_ahead(control, length, end));
  for (int part = 0; part < BDF_STATES && stepper->report.converged; part++) {
    const SolveReport before = stepper->report;
    const Landing inner = {control->kept_levels.time + length * (part + 1) / BDF_STATES, false};
    const StepPlan plan = plan_step(control, length / BDF_STATES, part + 1 < BDF_STATES ? inner : end, part);
    PetscCall(stepper_step(stepper, &plan));
    stepper->report.iterations += before.iterations;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode attempt_whole(StepControl *control, double length, Landing end, double *share) {
  PetscFunctionBeginUser;
  const GhostedVector *kept = control->kept;
  const StepPlan plan = plan_step(control, length, end, BDF_STATES);
  *share = bdf_error_share(&control->kept_levels, &plan.next);
  PetscCall(
      vector_combine((Combination){1 + plan.guess[0], &kept[0], plan.guess[1], &kept[1], plan.guess[2], &kept[2], 0},
                     &control->rival));
  PetscCall(stepper_step(control->stepper, &plan));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As a multiple of what is allowed. */
static PetscErrorCode measure_error(StepControl *control, double share, Interval *range, double *error) {
  PetscFunctionBeginUser;
  Stepper *stepper = control->stepper;
  PetscCall(widened_range(control, range));
  PetscCall(vector_combine((Combination){.a = share, .x = stepper->states, .b = -share, .y = &control->rival},
                           &stepper->change));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &stepper->change, NULL, error));
  const double allowed = fmax(problem_of(control)->time.tolerance * fmax(interval_width(*range), control->foreseen),
                              NOISE_SHARE * fmax(fabs(range->low), fabs(range->high)));
  if (*error > 0) *error /= allowed;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The time in which heat crosses from one node to the next, in the quickest cell at a fixed boundary. */
static PetscErrorCode find_nodal_time(const Model *model, double *time) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[CELLS];
  const Elements *cells = &region->elements;
  const Basis at_center = basis_of(cells, gauss_rule(1));
  *time = INFINITY;
  for (int32_t face = 0; face < model->regions[FACES].elements.count; face++) {
    if (!fixing_entry(model, face)) continue;
    const int32_t cell = model->faces[face].cell;
    const Material *material = &region->materials[cells->materials[cell]];
    const MappedPoint center = map_element_point(cells, &at_center, cell, 0);
    double across[3], tensor[SYMMETRIC_ENTRIES], flux[3];
    face_conormal(type_of(cells), model->faces[face].face, center.inverse, across);
    conductivity_at(material, center.x, tensor);
    fourier_flux(tensor, across, flux);
    const double own =
        property_at(material, CAPACITY, center.x) / dot_product(flux, across) / pow(2 * cells->degree, 2);
    if (own > 0) *time = fmin(*time, own);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, time, 1, MPI_DOUBLE, MPI_MIN, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Right after a fixed value has jumped, the cells cannot follow the field. Ever shorter steps would only show them
 * swing. */
static PetscErrorCode allow_for_jump(StepControl *control) {
  PetscFunctionBeginUser;
  Stepper *stepper = control->stepper;
  Model *model = stepper->system.model;
  const double time = stepper->levels.time, span = next_landing(model->problem, time, INFINITY).time - time;
  double jump, nodal_time;
  timed_code_set(&model->code, time + fmax(BREAKPOINT_MARGIN * time, SHORTEST_SHARE * span));
  PetscCall(timed_values_evaluate(&stepper->system.fixed));
  PetscCall(vector_copy(stepper->states, &stepper->change));
  PetscCall(copy_constrained_values(model->op, &stepper->system.fixed.values, &stepper->change));
  PetscCall(
      vector_combine((Combination){.a = 1, .x = &stepper->change, .b = -1, .y = stepper->states}, &stepper->change));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &stepper->change, NULL, &jump));
  control->shortest = 0;
  if (!(jump > 0.01 * fmax(interval_width(control->range), control->foreseen))) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_nodal_time(model, &nodal_time));
  if (isfinite(nodal_time)) control->shortest = fmin(nodal_time, sqrt(model->problem->time.tolerance) * span);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A landing that is less than two steps away is reached in two equal ones. */
static PetscErrorCode fit_step(const StepControl *control, double *length, Landing *end) {
  PetscFunctionBeginUser;
  const double time = control->kept_levels.time;
  *length = fmin(*length, problem_of(control)->time.grid.step);
  const Landing landing = next_landing(problem_of(control), time, time + 2 * *length);
  const double way = landing.time - time;
  if (way < 2 * *length) *length = way <= *length * (1 + SAME_TIME) ? way : way / 2;
  PetscCall(shorten_to_data(&control->timing, time, length));
  *end = *length == way ? landing : (Landing){time + *length, false};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void accept(StepControl *control, Landing end, Interval range, double error, bool was_in_parts) {
  const double last = control->stepper->levels.lengths[0];
  const double growth = was_in_parts ? MOST_GROWTH : fmin(MOST_GROWTH, SAFETY / cbrt(error));
  if (error <= 1 && !was_in_parts) control->shortest = 0;
  control->length = fmax(control->shortest, growth < 1 || growth > LEAST_GROWTH ? growth * last : last);
  control->range = range;
  control->starts_anew = end.is_breakpoint;
  if (end.is_breakpoint) control->length = BDF_STATES * MOST_GROWTH * last;
}

static void give_up(StepControl *control, double length) {
  SolveReport *report = &control->stepper->report;
  snprintf(control->failure.text, sizeof control->failure.text, "at t = %g the steps have shrunk to %.2g, and %.400s",
           control->kept_levels.time, length,
           report->converged
               ? "still miss time.tolerance; the temperature may run away, or a datum may be infinite or jump with T"
               : report->stop_reason);
  report->converged = false;
  report->stop_reason = control->failure.text;
}

PetscErrorCode step_control_step(StepControl *control) {
  PetscFunctionBeginUser;
  Stepper *stepper = control->stepper;
  control->kept_levels = stepper->levels;
  for (int s = 0; s < BDF_STATES; s++) PetscCall(vector_copy(&stepper->states[s], &control->kept[s]));
  if (stepper->levels.steps == 0) PetscCall(scout_pulses(control));
  if (control->starts_anew) PetscCall(allow_for_jump(control));
  double length = control->length;
  for (int attempt = 1, failed_solves = 0;; attempt++) {
    const bool in_parts = control->starts_anew || SUDDEN_SHRINKING * length < control->kept_levels.lengths[0];
    const double shortest = (in_parts ? BDF_STATES : 1) * control->shortest;
    double share, error = INFINITY;
    Landing end;
    Interval range;
    if (failed_solves == 0) length = fmax(length, shortest);
    PetscCall(fit_step(control, &length, &end));
    PetscCall((in_parts ? attempt_in_parts : attempt_whole)(control, length, end, &share));
    if (stepper->report.converged) PetscCall(measure_error(control, share, &range, &error));
    if (stepper->report.converged && (error <= 1 || length <= shortest)) {
      accept(control, end, range, error, in_parts);
      break;
    }
    control->rejected++;
    failed_solves += !stepper->report.converged;
    if (attempt == MOST_ATTEMPTS || failed_solves == MOST_FAILED_SOLVES || length < SHORTEST_SHARE * end.time) {
      give_up(control, length);
      break;
    }
    length *= !stepper->report.converged ? 0.25
              : in_parts                 ? fmax(0.02, 0.7 / sqrt(error))
                                         : fmax(0.1, SAFETY * SAFETY / cbrt(error));
    PetscCall(take_back(control));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void warn_if_range_fell_short(const StepControl *control) {
  const TimeSettings *time = &problem_of(control)->time;
  const double ratio = control->foreseen / interval_width(control->range);
  if (ratio > 10 && control->foreseen > NOISE_SHARE / time->tolerance * fabs(control->range.high))
    warn(WARNING_UNRESOLVED_IN_TIME,
         "%s was applied to an expected range of %.3g, but the field covered only %.3g, so the steps may be too long; "
         "divide it by %.0f",
         value_label(value_find(time->origin, "tolerance")).text, control->foreseen, interval_width(control->range),
         ratio);
}

/* One list serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define CONTROL_FORMAT(real) "{s" real " s" real " s[" real real "] s" real " sb si s" real "}"
#define CONTROL_FIELDS(of, control)                                                                                    \
  "length", of(control)->length, "shortest", of(control)->shortest, "range", of(control)->range.low,                   \
      of(control)->range.high, "foreseen", of(control)->foreseen, "starts_anew", of(control)->starts_anew, "rejected", \
      of(control)->rejected, "data_time", of(control)->stepper->data_time

json_t *step_control_save(const StepControl *control) {
  return json_pack(CONTROL_FORMAT("f"), CONTROL_FIELDS(, control));
}

bool step_control_restore(StepControl *control, json_t *saved) {
  return json_unpack(saved, CONTROL_FORMAT("F"), CONTROL_FIELDS(&, control)) == 0 && control->length > 0;
}
