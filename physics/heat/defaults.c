/* The defaults suit a model problem without units, whose numbers are near 1. Such a problem often has one number that
 * is not, so it takes two to conclude that a problem has units. */
#include "physics/heat/defaults.h"
#include "problem/warnings.h"

/* A number is near 1 if it is within this factor of it. */
static const double NEAR_ONE = 10;
/* No solid conducts less, in W/(m K). A smaller number is a diffusivity, which goes with a capacity of 1. */
static const double LEAST_REAL_CONDUCTIVITY = 0.01;
enum { POINT_COUNT = 27, SIGNS_OF_UNITS = 2 };

/* One of the problem's numbers. `origin` is NULL if the problem has none of that kind. */
typedef struct {
  const Value *origin;
  double size;
} Datum;

/* The largest of each kind of number that the user wrote, and what is known of the mesh. */
typedef struct {
  double points[POINT_COUNT][3], length; /* the corners and the middles of its bounding box, and its longest side */
  Datum conductivity, capacity, boundary_temperature, temperature, coefficient, load;
  bool has_cold_boundary; /* a fixed or ambient temperature is 0 at the start */
} ProblemScales;

static void measure_mesh(const MeshSettings *mesh, ProblemScales *scales) {
  const double *lower = mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower;
  const double *upper = mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper;
  for (int p = 0; p < POINT_COUNT; p++) {
    double point[3] = {0};
    for (int d = 0, rest = p; d < mesh->dim; d++, rest /= 3)
      point[d] = mesh->transform.scale * (lower[d] + 0.5 * (rest % 3) * (upper[d] - lower[d]));
    for (int d = 0; d < mesh->dim; d++) {
      scales->points[p][d] = mesh->transform.has_map ? expression_value(&mesh->transform.map[d], point) : point[d];
      for (int other = 0; other < p; other++)
        scales->length = fmax(scales->length, fabs(scales->points[p][d] - scales->points[other][d]));
    }
  }
}

/* The least magnitude at the start, so an expression counts as large only if it is large everywhere. */
static double size_of(const ProblemScales *scales, const Expression *expression) {
  double least = INFINITY;
  for (int p = 0; p < POINT_COUNT; p++) least = fmin(least, fabs(expression_value(expression, scales->points[p])));
  return isfinite(least) ? least : 0;
}

static bool is_written(const Value *origin) { return origin && !origin->is_fallback; }
static bool is_far_from_one(double size) { return size > NEAR_ONE || (size > 0 && size < 1 / NEAR_ONE); }

static void note(const ProblemScales *scales, const Value *origin, const Expression *expression, Datum *largest) {
  const double size = is_written(origin) ? size_of(scales, expression) : -1;
  if (size >= 0 && (!largest->origin || size > largest->size)) *largest = (Datum){origin, size};
}

static void note_property(const ProblemScales *scales, const Entry *entry, int property, Datum *largest) {
  note(scales, entry->property_origins[property], &entry->material.properties[property], largest);
}

static void note_boundary_temperature(ProblemScales *scales, const Value *origin, const Expression *expression) {
  note(scales, origin, expression, &scales->boundary_temperature);
  scales->has_cold_boundary |= origin && size_of(scales, expression) == 0;
}

static void measure_data(const Problem *problem, ProblemScales *scales) {
  for (int m = 0; m < problem->materials.count; m++) {
    const Entry *material = &problem->materials.entries[m];
    note_property(scales, material, CONDUCTIVITY, &scales->conductivity);
    note_property(scales, material, CAPACITY, &scales->capacity);
    note_property(scales, material, SOURCE, &scales->load);
  }
  for (int b = 0; b < problem->boundaries.count; b++) {
    const Entry *boundary = &problem->boundaries.entries[b];
    note_property(scales, boundary, REACTION, &scales->coefficient);
    note_property(scales, boundary, SOURCE, &scales->load);
    note_boundary_temperature(scales, boundary->value_origins[0], boundary->values);
    note_boundary_temperature(scales, boundary->property_origins[AMBIENT], &boundary->material.properties[AMBIENT]);
    note_boundary_temperature(scales, boundary->property_origins[SURROUNDINGS],
                              &boundary->material.properties[SURROUNDINGS]);
  }
  scales->temperature = scales->boundary_temperature;
  note(scales, problem->time.initial_origin, &problem->time.initial, &scales->temperature);
}

/* The signs that a problem has units, and their list for the user. */
typedef struct {
  int count;
  Label list;
} Signs;

static void add_sign(Signs *signs, const char *subject, const char *verb, double number) {
  const size_t length = strlen(signs->list.text);
  if (signs->count++ < SIGNS_OF_UNITS)
    snprintf(signs->list.text + length, sizeof signs->list.text - length, "%s%.200s %s %.3g", length ? " and " : "",
             subject, verb, number);
}

static void add_if_large(Signs *signs, Datum datum) {
  if (datum.size > NEAR_ONE) add_sign(signs, value_path(datum.origin).text, "is", datum.size);
}

static Signs signs_of_units(const ProblemScales *scales) {
  Signs signs = {0};
  add_if_large(&signs, scales->conductivity);
  add_if_large(&signs, scales->capacity);
  add_if_large(&signs, scales->temperature);
  add_if_large(&signs, scales->coefficient);
  add_if_large(&signs, scales->load);
  if (is_far_from_one(scales->length)) add_sign(&signs, "the mesh's length", "is", scales->length);
  return signs;
}

/* The value of another material that is far from 1 is reason enough. */
static bool differs_from_others(const Problem *problem, const ProblemScales *scales, int property, Signs *signs) {
  for (int m = 0; m < problem->materials.count; m++) {
    Datum other = {0};
    note_property(scales, &problem->materials.entries[m], property, &other);
    if (!is_far_from_one(other.size)) continue;
    *signs = (Signs){0};
    add_sign(signs, value_path(other.origin).text, "is", other.size);
    return true;
  }
  return false;
}

static bool doubts_conductivity(const Problem *problem, const ProblemScales *scales, Signs *signs) {
  if (differs_from_others(problem, scales, CONDUCTIVITY, signs)) return true;
  /* Between fixed values alone, the temperatures of a single material are the same for any conductivity. */
  const bool matters =
      problem->time.origin || scales->conductivity.origin || scales->coefficient.origin || scales->load.origin;
  *signs = signs_of_units(scales);
  return matters && signs->count >= SIGNS_OF_UNITS;
}

static bool doubts_capacity(const Problem *problem, const ProblemScales *scales, Signs *signs) {
  if (differs_from_others(problem, scales, CAPACITY, signs)) return true;
  const double conductivity = scales->conductivity.origin ? scales->conductivity.size : 1;
  if (conductivity < LEAST_REAL_CONDUCTIVITY) return false;
  /* With a capacity that is a million times too small, heat crosses the whole body within one step. */
  const double crossing_time = scales->length * scales->length / conductivity;
  *signs = signs_of_units(scales);
  if (problem->time.tolerance == 0 && crossing_time < problem->time.grid.step)
    add_sign(signs, "heat then crosses the mesh", "within a step, in a time of", crossing_time);
  return signs->count >= SIGNS_OF_UNITS;
}

static void warn_of_property(const Problem *problem, bool default_has_cells, int property, const Signs *signs) {
  for (int m = 0; m < problem->materials.count; m++) {
    const Entry *material = &problem->materials.entries[m];
    const Value *origin = material->property_origins[property];
    if (!origin->is_fallback || (material->is_default && !default_has_cells)) continue;
    warn(WARNING_DEFAULT_VALUE, "%s gives no %s and takes 1 by default, though %s; write its %s%s, even if that is 1",
         value_label(material->origin).text, origin->key, signs->list.text, origin->key,
         property == CAPACITY ? " (density times specific heat)" : "");
  }
}

void warn_of_heat_defaults(const Problem *problem, bool default_has_cells) {
  if (problem->exact_origin) return; /* the error that it reports shows any oversight */
  ProblemScales scales = {0};
  Signs signs;
  measure_mesh(&problem->mesh, &scales);
  measure_data(problem, &scales);
  if (doubts_conductivity(problem, &scales, &signs)) warn_of_property(problem, default_has_cells, CONDUCTIVITY, &signs);
  if (!problem->time.origin) return;
  if (doubts_capacity(problem, &scales, &signs)) warn_of_property(problem, default_has_cells, CAPACITY, &signs);
  const Datum around = scales.boundary_temperature;
  if (problem->time.initial_origin->is_fallback && around.size > NEAR_ONE && !scales.has_cold_boundary)
    warn(WARNING_DEFAULT_VALUE,
         "%s gives no initial value, so the body starts at 0 by default, though %s is %g; write time.initial, even if "
         "that is 0",
         value_label(problem->time.origin).text, value_path(around.origin).text, around.size);
}
