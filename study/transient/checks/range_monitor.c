#include "study/transient/checks/range_monitor.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "problem/warnings.h"
#include <float.h>

/* An excursion counts if it passes both this share of the range, and this share of the values themselves. */
static const double RANGE_SHARE = 0.01, ROUNDING_SHARE = 1e-6;

static void enclose(Interval box[3], const double x[3]) {
  for (int c = 0; c < 3; c++) box[c] = interval_hull(box[c], interval_at(x[c]));
}

static PetscErrorCode join_over_ranks(MPI_Comm comm, int count, Interval *intervals) {
  PetscFunctionBeginUser;
  for (int i = 0; i < count; i++) intervals[i].low = -intervals[i].low;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, intervals, 2 * count, MPI_DOUBLE, MPI_MAX, comm));
  for (int i = 0; i < count; i++) intervals[i].low = -intervals[i].low;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Where the data are constants, one point of an entry is as good as all. */
static PetscErrorCode find_boxes(RangeMonitor *monitor, int r) {
  PetscFunctionBeginUser;
  const Model *model = monitor->model;
  const Region *region = &model->regions[r];
  const Elements *elements = &region->elements;
  PetscCall(PetscMalloc1(region->material_count, &monitor->boxes[r]));
  Interval(*boxes)[3] = monitor->boxes[r];
  for (int m = 0; m < region->material_count; m++) boxes[m][0] = boxes[m][1] = boxes[m][2] = EMPTY_INTERVAL;
  for (int32_t e = 0; e < elements->count; e++) {
    const int m = elements->materials[e];
    const Expression *data = region->materials[m].properties;
    const bool vary = expression_varies(&data[SOURCE]) || expression_varies(&data[AMBIENT]) ||
                      expression_varies(&data[REACTION]) || expression_varies(&data[SURROUNDINGS]);
    if (!vary && interval_width(boxes[m][0]) >= 0) continue;
    for (int n = shape_node_count(elements, e) - 1; n >= 0; n--)
      enclose(boxes[m], shape_nodes(elements, e) + (size_t)3 * n);
  }
  for (size_t p = 0; r == FACES && p < model->timed_count; p++)
    enclose(boxes[model->fixed_by[model->timed_points[p].dof]], model->timed_points[p].x);
  PetscCall(join_over_ranks(model->mesh->comm, 3 * region->material_count, boxes[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void allow(RangeMonitor *monitor, Interval values) {
  monitor->allowed = interval_hull(monitor->allowed, values);
}

static void allow_data_during(RangeMonitor *monitor, Interval time) {
  const Model *model = monitor->model;
  for (int r = 0; r < REGION_COUNT; r++)
    for (int e = 0; e < region_entries(model, r)->count; e++) {
      const Entry *entry = &region_entries(model, r)->entries[e];
      const Expression *data = entry->material.properties;
      const Interval *box = monitor->boxes[r][e];
      if (interval_width(box[0]) < 0) continue;
      const Interval source = expression_bounds(&data[SOURCE], box, time);
      const Interval reaction = expression_bounds(&data[REACTION], box, time);
      const double rounding = isfinite(interval_width(source)) ? 1e-12 * interval_width(source) : 0;
      if (expression_uses(entry->values, OP_TIME)) allow(monitor, expression_bounds(entry->values, box, time));
      if (reaction.high > 0 || data[REACTION].uses_field) allow(monitor, expression_bounds(&data[AMBIENT], box, time));
      if (!expression_is_zero(&data[EMISSIVITY])) allow(monitor, expression_bounds(&data[SURROUNDINGS], box, time));
      if (data[SOURCE].uses_field || data[AMBIENT].uses_field || data[SURROUNDINGS].uses_field ||
          (r == CELLS && data[REACTION].uses_field))
        allow(monitor, (Interval){-INFINITY, INFINITY});
      if (source.high > rounding || (reaction.low < 0 && monitor->allowed.high > 0)) monitor->allowed.high = INFINITY;
      if (source.low < -rounding || (reaction.low < 0 && monitor->allowed.low < 0)) monitor->allowed.low = -INFINITY;
    }
}

static PetscErrorCode allow_steady_fixed_values(RangeMonitor *monitor) {
  const Model *model = monitor->model;
  for (size_t i = 0; i < local_length(&model->host_layout); i++)
    if (model->constrained[i]) allow(monitor, interval_at(model->fixed_values.values[i]));
  return join_over_ranks(model->mesh->comm, 1, &monitor->allowed);
}

PetscErrorCode range_monitor_create(Stepper *stepper, Interval initial, RangeMonitor *monitor) {
  PetscFunctionBeginUser;
  const TimeLevels *levels = &stepper->levels;
  *monitor = (RangeMonitor){.model = stepper->system.model, .time = levels->time, .allowed = initial};
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(find_boxes(monitor, r));
  for (int s = 0; s < levels->known_states; s++) {
    Interval extremes;
    PetscCall(find_extremes(&stepper->states[s], &extremes));
    allow(monitor, extremes);
  }
  PetscCall(allow_steady_fixed_values(monitor));
  monitor->reached = monitor->allowed;
  if (levels->steps > 0) allow_data_during(monitor, (Interval){0, levels->time});
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode range_monitor_destroy(RangeMonitor *monitor) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(PetscFree(monitor->boxes[r]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double excess_of(const Excursion *excursion) { return fabs(excursion->value - excursion->bound); }

/* The part of the allowed range that the field has covered. A side may be open, or an ambient value far off. */
static Interval covered_range(const RangeMonitor *monitor) {
  return (Interval){fmax(monitor->allowed.low, monitor->reached.low),
                    fmin(monitor->allowed.high, monitor->reached.high)};
}

static bool counts(const RangeMonitor *monitor, double excess) {
  const Interval range = covered_range(monitor);
  return excess > RANGE_SHARE * interval_width(range) &&
         excess > ROUNDING_SHARE * fmax(fabs(range.low), fabs(range.high));
}

/* In one step, heat spreads about sqrt(step conductivity / capacity) deep. Nodes that lie further apart than twice that
 * make the field swing beside a sudden change. */
static void judge_cell(const Model *model, int32_t cell, double step, Excursion *excursion) {
  const Elements *cells = &model->regions[CELLS].elements;
  const Material *material = &model->regions[CELLS].materials[cells->materials[cell]];

  const Basis at_center = model_basis(model, gauss_rule(1));
  const MappedPoint center = map_element_point(cells, &at_center, cell, 0);
  double tensor[SYMMETRIC_ENTRIES], conductivity = INFINITY;
  conductivity_at(material, center.x, tensor);
  for (int d = 0; d < cells->dim; d++) {
    double edge[3];
    first_edge(cells, cell, d, edge);
    excursion->cell_size = fmax(excursion->cell_size, sqrt(dot_product(edge, edge)));
    conductivity = fmin(conductivity, tensor[symmetric_index(d, d)]);
  }
  const double depth = sqrt(step * conductivity / property_at(material, CAPACITY, center.x));
  excursion->needed_size = fmin(2 * cells->degree * depth, excursion->cell_size / 2);
}

/* A step of BDF2 is one of backward Euler, which keeps to the range, from a state that is extrapolated from the last
 * two. If that start lies much further out than the result, the extrapolation is the cause. The decay from the one to
 * the other then gives the time constant, and steps of half that do not overshoot. */
static void judge_step(const TimeLevels *levels, double start, Excursion *excursion) {
  const double decay = (start - excursion->bound) / (excursion->value - excursion->bound);
  if (decay > 1.4) excursion->step = fmin(0.5 / bdf_formula(levels).weight / (decay - 1), levels->lengths[0] / 2);
}

static PetscErrorCode bring_to_host(const Model *model, const GhostedVector *vector, GhostedVector *on_host) {
  PetscFunctionBeginUser;
  PetscCall(vector_create(&model->host_layout, on_host));
  PetscCall(vector_copy(vector, on_host));
  PetscCall(update_ghosts(on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `sign` is 1 above the range, and -1 below it. */
static PetscErrorCode record_excursion(RangeMonitor *monitor, Stepper *stepper, double sign, double bound) {
  PetscFunctionBeginUser;
  const Model *model = monitor->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const BdfFormula formula = bdf_formula(&stepper->levels);
  const double lead = formula.momentum / formula.weight;
  const size_t per_cell = (size_t)model->dofs.per_cell;
  GhostedVector state, start;
  PetscCall(vector_combine((Combination){.a = 1 + lead, .x = &stepper->states[1], .b = -lead, .y = &stepper->states[2]},
                           &stepper->change));
  PetscCall(bring_to_host(model, &stepper->states[0], &state));
  PetscCall(bring_to_host(model, &stepper->change, &start));
  struct {
    double value;
    int rank;
  } furthest = {-INFINITY, 0};
  size_t slot = 0;
  for (size_t k = 0; k < per_cell * cells->count; k++) {
    if (sign * state.values[cells->dofs[k]] <= furthest.value) continue;
    const unsigned mask = mask_of(cells, (int32_t)(k / per_cell));
    if (hanging_directions(mask, cells->dim, cells->degree + 1, (int)(k % per_cell))) continue;
    furthest.value = sign * state.values[cells->dofs[k]];
    slot = k;
  }
  monitor->worst = (Excursion){.value = sign * furthest.value, .bound = bound, .time = stepper->levels.time};
  if (isfinite(furthest.value)) {
    const Basis at_nodes = model_basis(model, lobatto_rule(cells->degree + 1));
    const int32_t cell = (int32_t)(slot / per_cell);
    memcpy(monitor->worst.x, map_element_point(cells, &at_nodes, cell, (int)(slot % per_cell)).x,
           sizeof monitor->worst.x);
    judge_cell(model, cell, stepper->levels.lengths[0], &monitor->worst);
    judge_step(&stepper->levels, start.values[cells->dofs[slot]], &monitor->worst);
  }
  PetscCallMPI(MPI_Comm_rank(model->mesh->comm, &furthest.rank));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &furthest, 1, MPI_DOUBLE_INT, MPI_MAXLOC, model->mesh->comm));
  PetscCallMPI(MPI_Bcast(&monitor->worst, sizeof monitor->worst, MPI_BYTE, furthest.rank, model->mesh->comm));
  PetscCall(vector_destroy(&state));
  PetscCall(vector_destroy(&start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode range_monitor_step(RangeMonitor *monitor, Stepper *stepper) {
  PetscFunctionBeginUser;
  const TimeLevels *levels = &stepper->levels;
  if (isinf(monitor->allowed.low) && isinf(monitor->allowed.high) && excess_of(&monitor->worst) == 0)
    PetscFunctionReturn(PETSC_SUCCESS);
  Interval extremes;
  allow_data_during(monitor, (Interval){monitor->time, levels->time});
  monitor->time = levels->time;
  PetscCall(find_extremes(stepper->states, &extremes));
  monitor->reached = interval_hull(monitor->reached, extremes);
  const double above = extremes.high - monitor->allowed.high, below = monitor->allowed.low - extremes.low;
  if (fmax(above, below) <= excess_of(&monitor->worst) || !counts(monitor, fmax(above, below)))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(above > below ? record_excursion(monitor, stepper, 1, monitor->allowed.high)
                          : record_excursion(monitor, stepper, -1, monitor->allowed.low));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* To one digit. */
static double rounded_down(double number) {
  const double unit = pow(10, floor(log10(number)));
  return unit * floor(number / unit + 1e-9);
}

void warn_if_out_of_range(const RangeMonitor *monitor) {
  const Excursion *worst = &monitor->worst;
  const Problem *problem = monitor->model->problem;
  if (!counts(monitor, excess_of(worst))) return;
  Label remedy;
  if (worst->step > 0)
    snprintf(remedy.text, sizeof remedy.text,
             "The steps are too long for how fast the body settles: set time.step to %g or less",
             rounded_down(worst->step));
  else
    snprintf(remedy.text, sizeof remedy.text,
             "The cells are too large for so sudden a change: refine them there from %.3g to %.2g or less, which is "
             "%.0f more level(s) of mesh.refine or mesh.refine_where. A shorter time.step does not help",
             worst->cell_size, worst->needed_size, ceil(log2(worst->cell_size / worst->needed_size)));
  const bool is_above = worst->value > worst->bound;
  warn(WARNING_OUT_OF_RANGE,
       "%s: at t = %g the solution is %.6g at %s, but its data allow nothing %s %.6g. That is %.3g too %s. %s",
       problem->path, worst->time, worst->value, point_phrase(problem->mesh.dim, worst->x).text,
       is_above ? "above" : "below", fabs(worst->bound) < 1e-9 * excess_of(worst) ? 0 : worst->bound, excess_of(worst),
       is_above ? "high" : "low", remedy.text);
}

/* One list serves json_pack and json_unpack. `of` is empty for the first, and & for the second. */
#define RECORD_FORMAT "{s[ff] s[ff] s{sf sf sf s[fff] sf sf sf}}"
#define RECORD_FIELDS(of, monitor)                                                                                     \
  "allowed", of(monitor).allowed.low, of(monitor).allowed.high, "reached", of(monitor).reached.low,                    \
      of(monitor).reached.high, "worst", "value", of(monitor).worst.value, "bound", of(monitor).worst.bound, "time",   \
      of(monitor).worst.time, "at", of(monitor).worst.x[0], of(monitor).worst.x[1], of(monitor).worst.x[2], "step",    \
      of(monitor).worst.step, "cell_size", of(monitor).worst.cell_size, "needed_size", of(monitor).worst.needed_size

/* JSON has no infinity, so the largest number stands for an open side. */
json_t *range_monitor_save(const RangeMonitor *monitor) {
  RangeMonitor record = *monitor;
  record.allowed = (Interval){fmax(monitor->allowed.low, -DBL_MAX), fmin(monitor->allowed.high, DBL_MAX)};
  return json_pack(RECORD_FORMAT, RECORD_FIELDS(, record));
}

void range_monitor_restore(RangeMonitor *monitor, const json_t *saved) {
  RangeMonitor record = *monitor;
  if (!saved || json_unpack((json_t *)saved, RECORD_FORMAT, RECORD_FIELDS(&, record)) != 0) return;
  if (record.allowed.low == -DBL_MAX) record.allowed.low = -INFINITY;
  if (record.allowed.high == DBL_MAX) record.allowed.high = INFINITY;
  *monitor = record;
}
