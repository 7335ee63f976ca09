#include "model/measure/json.h"

json_t *json_number(double value) { return isfinite(value) ? json_real(value) : json_null(); }

json_t *json_point(int dim, const double point[3]) {
  json_t *list = json_array();
  for (int d = 0; d < dim; d++) json_array_append_new(list, json_number(point[d]));
  return list;
}

json_t *json_components(const Problem *problem, const double *values) {
  return problem->equation->is_vector ? json_point(problem->mesh.dim, values) : json_number(*values);
}

double number_at(const json_t *object, const char *key) {
  const json_t *value = json_object_get(object, key);
  return json_is_number(value) ? json_number_value(value) : NAN;
}

Phrase number_phrase(const json_t *object, const char *key) {
  const json_t *list = json_object_get(object, key);
  Phrase phrase = {"-"};
  double point[3] = {0};
  for (size_t d = 0; d < json_array_size(list); d++) point[d] = json_number_value(json_array_get(list, d));
  if (json_is_number(json_array_get(list, 0))) return point_phrase((int)json_array_size(list), point);
  if (!isnan(number_at(object, key))) snprintf(phrase.text, sizeof phrase.text, "%.6g", number_at(object, key));
  return phrase;
}

void print_json(const json_t *object) {
  if (!is_first_rank()) return;
  json_dumpf(object, stdout, 0);
  putchar('\n');
  fflush(stdout);
}

static void collect_numbers(json_t *value, const char *name, json_t *numbers) {
  const char *key;
  json_t *item;
  json_object_foreach (value, key, item) {
    json_t *longer = json_sprintf("%s%s%s", name, *name ? "." : "", key);
    collect_numbers(item, json_string_value(longer), numbers);
    json_decref(longer);
  }
  for (size_t c = 0; c < PetscMin(3, json_array_size(value)) && !json_is_object(json_array_get(value, c)); c++) {
    json_t *longer = json_sprintf("%s.%c", name, "xyz"[c]);
    collect_numbers(json_array_get(value, c), json_string_value(longer), numbers);
    json_decref(longer);
  }
  size_t index;
  json_array_foreach(strcmp(name, "modes") == 0 || strcmp(name, "buckling") == 0 ? value : NULL, index, item) {
    json_t *longer = json_sprintf("%s.%zu", name, index);
    collect_numbers(item, json_string_value(longer), numbers);
    json_decref(longer);
  }
  if (!json_is_object(value) && !json_is_array(value) && !json_is_string(value)) json_object_set(numbers, name, value);
}

void add_flat_numbers(const json_t *summary, json_t *numbers) { collect_numbers((json_t *)summary, "", numbers); }
