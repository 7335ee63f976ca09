#include "model/doubts/unresolved_data.h"
#include "model/doubts/comparison.h"
#include "problem/warnings.h"

/* A transient problem's data are judged at the ends of its first and last steps, and evenly in between. */
enum { JUDGED_TIMES = 6 };
/* Errors that cancel between the elements matter less than an error of the total, by this factor. */
static const double CANCELING = 3;
/* The least share of the magnitude that counts as missed. Where data change sign, the magnitude has a kink, so even
 * smooth data miss some of it. */
static const double MISSED_MAGNITUDE = 0.5;

typedef enum { LOAD, COEFFICIENT, RESISTANCE, FIXED_VALUE, DATA_KINDS } DataKind;

/* The error, as a share of the integral of the magnitude, that gets a warning. */
static const double tolerances[DATA_KINDS] = {
    [LOAD] = 0.03, [COEFFICIENT] = 0.1, [RESISTANCE] = 0.1, [FIXED_VALUE] = 0.3};

/* One component of a property, or of the fixed values, in all entries of a region. */
typedef struct {
  DataKind kind;
  int region, index;
} Data;

static const Expression *written_expression(const Model *model, Data data, int material) {
  static const Expression zero;
  const Entries *list = region_entries(model, data.region);
  if (material == list->count) return &zero;
  const Entry *entry = &list->entries[material];
  return data.kind == FIXED_VALUE ? &entry->values[data.index] : &entry->material.properties[data.index];
}

static const Value *origin_of(const Model *model, Data data, int material) {
  const Entry *entry = &region_entries(model, data.region)->entries[material];
  return data.kind == FIXED_VALUE ? entry->value_origins[data.index] : entry->property_origins[data.index];
}

static bool varies_in_time(const Expression *expression) { return expression_uses(expression, OP_TIME); }
static bool may_jump(const Expression *expression) {
  return expression_varies_in_space(expression) && expression_jumps(expression);
}
static bool is_given(const Expression *expression) { return !expression_is_zero(expression); }

static bool in_any_entry(const Model *model, Data data, bool (*holds)(const Expression *)) {
  for (int m = 0; m < model->regions[data.region].material_count; m++)
    if (holds(written_expression(model, data, m))) return true;
  return false;
}

static PetscErrorCode compare_at(const Model *model, Data data, double time, Comparison *comparison) {
  PetscFunctionBeginUser;
  const Region *region = &model->regions[data.region];
  size_t length = 0;
  for (int m = 0; m < region->material_count; m++)
    length += (size_t)written_expression(model, data, m)->length + SCALING_STEPS;
  Expression *expressions;
  Instruction *code;
  TimedCode timed = {.time = time};
  PetscCall(PetscMalloc2(region->material_count, &expressions, length, &code));
  Instruction *next = code;
  for (int m = 0; m < region->material_count; m++) {
    const Expression *written = written_expression(model, data, m);
    const double spread_over = region->materials[m].spread_over;
    expressions[m] = *written;
    if (data.kind == RESISTANCE && is_given(written)) expressions[m] = expression_reciprocal(written, next);
    if (data.kind == LOAD && data.index != PRESSURE && spread_over != 0)
      expressions[m] = expression_scaled(written, 1 / spread_over, false, next);
    next += written->length + SCALING_STEPS;
  }
  PetscCall(timed_code_adopt(&timed, region->material_count, expressions));
  const bool is_nodal = data.kind == FIXED_VALUE;
  /* A coefficient may go to zero smoothly, as at an axis, and its reciprocal then has no integral. */
  const Datum datum = {data.region,
                       expressions,
                       is_nodal ? lobatto_rule(model->problem->degree + 1) : operator_rule(model->problem),
                       .is_nodal = is_nodal,
                       .only_at_jumps = data.kind == RESISTANCE,
                       .selection = NO_SELECTION};
  PetscCall(compare_with_finer(model, &datum, comparison));
  PetscCall(timed_code_destroy(&timed));
  PetscCall(PetscFree2(expressions, code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double total_error(const Comparison *comparison) {
  return fmax(0, fabs(comparison->missed) - comparison->uncertainty);
}

static double magnitude_error(const Comparison *comparison) {
  const double missed = comparison->magnitude - comparison->taken_magnitude;
  return missed > MISSED_MAGNITUDE * comparison->magnitude + comparison->uncertainty ? missed : 0;
}

static double error_of(const Comparison *comparison) {
  return fmax(total_error(comparison), fmax(comparison->misplaced, magnitude_error(comparison)) / CANCELING);
}

static bool is_load_property(int property) {
  return (property >= SOURCE && property < SOURCE + 3) || property == PRESSURE;
}

/* Adds the magnitudes of all loads but one. */
static PetscErrorCode add_other_loads(const Model *model, Data own, double time, double *magnitude) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++)
    for (int p = 0; p < PROPERTY_COUNT; p++) {
      const Data other = {LOAD, r, p};
      if (!is_load_property(p) || (r == own.region && p == own.index) || !in_any_entry(model, other, is_given))
        continue;
      Comparison comparison;
      PetscCall(compare_at(model, other, time, &comparison));
      *magnitude += comparison.magnitude;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void give_warning(const Model *model, Data data, const Comparison *found, const char *when) {
  const WorstElement *worst = &found->worst;
  const char *noun = data.region == CELLS ? "cells" : "faces";
  char size[160];
  if (total_error(found) >= error_of(found))
    snprintf(size, sizeof size, "%s comes to %.3g on them, but to %.3g on finer ones",
             data.kind == RESISTANCE ? "the integral of its reciprocal" : "its integral", found->taken,
             found->taken + found->missed);
  else
    snprintf(size, sizeof size, "they miss or misplace about %.0f%% of it",
             fmin(100, 100 * CANCELING * error_of(found) / found->magnitude));
  warn(WARNING_UNRESOLVED_DATA,
       "%s changes too fast for the %s%s: %s. The worst place is %s, where the %s are %.2g wide; refine them to about "
       "%.1g there, with mesh.refine_where",
       value_label(origin_of(model, data, worst->material)).text, noun, when, size,
       point_phrase(model->mesh->dim, worst->point).text, noun, worst->size, worst->width);
}

/* The error is measured against the largest magnitude at any time, so that the tail of a spot that has left the body
 * does not count. A load is also measured against the other loads. */
static PetscErrorCode judge(const Model *model, Data data, bool *warned) {
  PetscFunctionBeginUser;
  if (*warned || !in_any_entry(model, data, data.kind == RESISTANCE ? may_jump : expression_varies_in_space))
    PetscFunctionReturn(PETSC_SUCCESS);
  TimeGrid grid = model->problem->time.grid;
  if (model->problem->time.tolerance > 0) grid.step = fmin(grid.step, grid.end / (JUDGED_TIMES * JUDGED_TIMES));
  const bool is_timed = has_steps(model->problem) && in_any_entry(model, data, varies_in_time);
  const int times = is_timed ? PetscMin(JUDGED_TIMES, steps_left(grid, 0)) : 1;
  Comparison worst = {0};
  double magnitude = 0, worst_time = 0;
  for (int k = 0; k < times; k++) {
    const double time = between(first_step_end(grid), grid.end, k / fmax(1, times - 1));
    Comparison comparison;
    PetscCall(compare_at(model, data, time, &comparison));
    magnitude = fmax(magnitude, comparison.magnitude);
    if (error_of(&comparison) <= error_of(&worst)) continue;
    worst = comparison;
    worst_time = time;
  }
  const double tolerance = tolerances[data.kind];
  if (data.kind == LOAD && error_of(&worst) > tolerance * magnitude)
    PetscCall(add_other_loads(model, data, worst_time, &magnitude));
  *warned = error_of(&worst) > tolerance * magnitude && worst.worst.error > 0;
  char when[48] = "";
  if (is_timed) snprintf(when, sizeof when, " at t = %g", worst_time);
  if (*warned) give_warning(model, data, &worst, when);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The components of one key get one warning together. */
PetscErrorCode warn_of_unresolved_data(const Model *model) {
  PetscFunctionBeginUser;
  bool warned = false;
  for (int r = 0; r < REGION_COUNT; r++)
    for (int p = 0; p < PROPERTY_COUNT; p++) {
      const bool is_stiffness = p < CONDUCTIVITY + SYMMETRIC_ENTRIES;
      const bool is_diagonal = p == CONDUCTIVITY + symmetric_index(0, 0) || p == CONDUCTIVITY + symmetric_index(1, 1) ||
                               p == CONDUCTIVITY + symmetric_index(2, 2);
      if (is_stiffness ? p == CONDUCTIVITY : p <= SOURCE || p >= SOURCE + 3) warned = false;
      if (is_stiffness && !is_diagonal) continue;
      PetscCall(judge(model, (Data){is_load_property(p) ? LOAD : COEFFICIENT, r, p}, &warned));
      if (is_stiffness) PetscCall(judge(model, (Data){RESISTANCE, r, p}, &warned));
    }
  warned = false;
  for (int c = 0; c < model->problem->components; c++) PetscCall(judge(model, (Data){FIXED_VALUE, FACES, c}, &warned));
  PetscFunctionReturn(PETSC_SUCCESS);
}
