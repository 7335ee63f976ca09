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
} Survey;

static void survey_mesh(const MeshSettings *mesh, Survey *survey) {
  const double *lower = mesh->file_origin ? mesh->file.facts.lower : mesh->box.lower;
  const double *upper = mesh->file_origin ? mesh->file.facts.upper : mesh->box.upper;
  for (int p = 0; p < POINT_COUNT; p++) {
    double point[3] = {0};
    for (int d = 0, rest = p; d < mesh->dim; d++, rest /= 3)
      point[d] = mesh->transform.scale * (lower[d] + 0.5 * (rest % 3) * (upper[d] - lower[d]));
    for (int d = 0; d < mesh->dim; d++) {
      survey->points[p][d] = mesh->transform.has_map ? expression_value(&mesh->transform.map[d], point) : point[d];
      for (int other = 0; other < p; other++)
        survey->length = fmax(survey->length, fabs(survey->points[p][d] - survey->points[other][d]));
    }
  }
}

/* The least magnitude at the start, so an expression counts as large only if it is large everywhere. */
static double size_of(const Survey *survey, const Expression *expression) {
  double least = INFINITY;
  for (int p = 0; p < POINT_COUNT; p++) least = fmin(least, fabs(expression_value(expression, survey->points[p])));
  return isfinite(least) ? least : 0;
}

static bool is_written(const Value *origin) { return origin && !origin->is_fallback; }
static bool is_far_from_one(double size) { return size > NEAR_ONE || (size > 0 && size < 1 / NEAR_ONE); }

static void note(const Survey *survey, const Value *origin, const Expression *expression, Datum *largest) {
  const double size = is_written(origin) ? size_of(survey, expression) : -1;
  if (size >= 0 && (!largest->origin || size > largest->size)) *largest = (Datum){origin, size};
}

static void note_property(const Survey *survey, const Entry *entry, int property, Datum *largest) {
  note(survey, entry->property_origins[property], &entry->material.properties[property], largest);
}

static void note_boundary_temperature(Survey *survey, const Value *origin, const Expression *expression) {
  note(survey, origin, expression, &survey->boundary_temperature);
  survey->has_cold_boundary |= origin && size_of(survey, expression) == 0;
}

static void survey_data(const Problem *problem, Survey *survey) {
  for (int m = 0; m < problem->materials.count; m++) {
    const Entry *material = &problem->materials.entries[m];
    note_property(survey, material, CONDUCTIVITY, &survey->conductivity);
    note_property(survey, material, CAPACITY, &survey->capacity);
    note_property(survey, material, SOURCE, &survey->load);
  }
  for (int b = 0; b < problem->boundaries.count; b++) {
    const Entry *boundary = &problem->boundaries.entries[b];
    note_property(survey, boundary, REACTION, &survey->coefficient);
    note_property(survey, boundary, SOURCE, &survey->load);
    note_boundary_temperature(survey, boundary->value_origins[0], boundary->values);
    note_boundary_temperature(survey, boundary->property_origins[AMBIENT], &boundary->material.properties[AMBIENT]);
  }
  survey->temperature = survey->boundary_temperature;
  note(survey, problem->time.initial_origin, &problem->time.initial, &survey->temperature);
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

static Signs signs_of_units(const Survey *survey) {
  Signs signs = {0};
  add_if_large(&signs, survey->conductivity);
  add_if_large(&signs, survey->capacity);
  add_if_large(&signs, survey->temperature);
  add_if_large(&signs, survey->coefficient);
  add_if_large(&signs, survey->load);
  if (is_far_from_one(survey->length)) add_sign(&signs, "the mesh's length", "is", survey->length);
  return signs;
}

/* The value of another material that is far from 1 is reason enough. */
static bool differs_from_others(const Problem *problem, const Survey *survey, int property, Signs *signs) {
  for (int m = 0; m < problem->materials.count; m++) {
    Datum other = {0};
    note_property(survey, &problem->materials.entries[m], property, &other);
    if (!is_far_from_one(other.size)) continue;
    *signs = (Signs){0};
    add_sign(signs, value_path(other.origin).text, "is", other.size);
    return true;
  }
  return false;
}

static bool doubts_conductivity(const Problem *problem, const Survey *survey, Signs *signs) {
  if (differs_from_others(problem, survey, CONDUCTIVITY, signs)) return true;
  /* Between fixed values alone, the temperatures of a single material are the same for any conductivity. */
  const bool matters =
      problem->time.origin || survey->conductivity.origin || survey->coefficient.origin || survey->load.origin;
  *signs = signs_of_units(survey);
  return matters && signs->count >= SIGNS_OF_UNITS;
}

static bool doubts_capacity(const Problem *problem, const Survey *survey, Signs *signs) {
  if (differs_from_others(problem, survey, CAPACITY, signs)) return true;
  const double conductivity = survey->conductivity.origin ? survey->conductivity.size : 1;
  if (conductivity < LEAST_REAL_CONDUCTIVITY) return false;
  /* With a capacity that is a million times too small, heat crosses the whole body within one step. */
  const double crossing_time = survey->length * survey->length / conductivity;
  *signs = signs_of_units(survey);
  if (crossing_time < problem->time.grid.step)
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
  Survey survey = {0};
  Signs signs;
  survey_mesh(&problem->mesh, &survey);
  survey_data(problem, &survey);
  if (doubts_conductivity(problem, &survey, &signs)) warn_of_property(problem, default_has_cells, CONDUCTIVITY, &signs);
  if (!problem->time.origin) return;
  if (doubts_capacity(problem, &survey, &signs)) warn_of_property(problem, default_has_cells, CAPACITY, &signs);
  const Datum around = survey.boundary_temperature;
  if (problem->time.initial_origin->is_fallback && around.size > NEAR_ONE && !survey.has_cold_boundary)
    warn(WARNING_DEFAULT_VALUE,
         "%s gives no initial value, so the body starts at 0 by default, though %s is %g; write time.initial, even if "
         "that is 0",
         value_label(problem->time.origin).text, value_path(around.origin).text, around.size);
}
