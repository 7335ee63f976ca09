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
