#include "app/cases/convergence.h"
#include "model/measure/json.h"
#include <strings.h>

/* Two meshes that are nearly alike agree whatever their error, so the coarser must have fewer DoFs by this factor. */
static const double COARSER = 0.8;
/* A result that is this small beside the largest of its kind is a zero, and has no relative change. */
static const double NEGLIGIBLE = 1e-6;

static bool refines(const char *path) {
  return strcasecmp(path, "degree") == 0 || strcasecmp(path, "mesh.size") == 0 || strcasecmp(path, "mesh.refine") == 0;
}

static bool differ_only_in(const Cases *cases, int a, int b, int key) {
  for (int k = 0; k < cases->swept_count; k++)
    if (k != key && cases->list[a].values[k] != cases->list[b].values[k]) return false;
  return cases->list[a].entry == cases->list[b].entry;
}

static double dofs_of(const json_t *rows, int index) { return number_at(json_array_get(rows, (size_t)index), "dofs"); }

/* The solved case with the most DoFs up to a limit, among those like `member`; or -1. */
static int finest_like(const Cases *cases, const json_t *rows, const json_t *headlines, int member, int key,
                       double limit) {
  int finest = -1;
  for (int c = 0; c < cases->count; c++)
    if (differ_only_in(cases, c, member, key) && json_array_size(json_array_get(headlines, (size_t)c)) > 0 &&
        dofs_of(rows, c) <= limit && (finest < 0 || dofs_of(rows, c) > dofs_of(rows, finest)))
      finest = c;
  return finest;
}

/* Of two numbers or two lists. NULL stands for zero. */
static double distance_of(const json_t *a, const json_t *b) {
  double distance = json_is_array(a) ? 0 : json_number_value(a) - json_number_value(b);
  for (size_t d = 0; d < json_array_size(a); d++)
    distance = hypot(distance, distance_of(json_array_get(a, d), json_array_get(b, d)));
  return fabs(distance);
}

static const char *key_of(const json_t *result) { return json_string_value(json_object_get(result, "key")); }

static double largest_of_kind(const json_t *results, const json_t *result) {
  double largest = 0;
  for (size_t r = 0; r < json_array_size(results); r++) {
    const json_t *other = json_array_get(results, r);
    const bool is_derived = strncmp(key_of(result), "derived.", strlen("derived.")) == 0;
    if (is_derived ? other == result : strcmp(strrchr(key_of(other), '.'), strrchr(key_of(result), '.')) == 0)
      largest = fmax(largest, distance_of(json_object_get(other, "value"), NULL));
  }
  return largest;
}

static json_t *compare_results(const json_t *fine, const json_t *coarse) {
  json_t *results = json_array();
  for (size_t f = 0; f < json_array_size(fine); f++)
    for (size_t c = 0; c < json_array_size(coarse); c++) {
      json_t *now = json_array_get(fine, f), *then = json_array_get(coarse, c);
      if (strcmp(key_of(now), key_of(then)) != 0) continue;
      const json_t *value = json_object_get(now, "value");
      const double change = distance_of(value, json_object_get(then, "value")), size = distance_of(value, NULL);
      const bool is_zero = fmax(size, change) <= NEGLIGIBLE * largest_of_kind(fine, now);
      json_t *result = json_copy(now);
      json_object_update_new(result, json_pack("{so so}", "change", json_number(change), "relative_change",
                                               json_number(is_zero ? NAN : change / size)));
      json_array_append_new(results, result);
    }
  return results;
}

json_t *measure_convergence(const Cases *cases, const json_t *rows, const json_t *headlines) {
  json_t *list = json_array();
  for (int key = 0; key < cases->swept_count; key++)
    for (int fine = 0; refines(cases->swept_paths[key]) && fine < cases->count; fine++) {
      if (finest_like(cases, rows, headlines, fine, key, INFINITY) != fine) continue;
      const int coarse = finest_like(cases, rows, headlines, fine, key, COARSER * dofs_of(rows, fine));
      json_t *item = json_pack("{ss ss sI}", "key", cases->swept_paths[key], "fine", cases->list[fine].folder,
                               "fine_dofs", (json_int_t)dofs_of(rows, fine));
      if (coarse >= 0)
        json_object_update_new(item, json_pack("{ss sI so}", "coarse", cases->list[coarse].folder, "coarse_dofs",
                                               (json_int_t)dofs_of(rows, coarse), "results",
                                               compare_results(json_array_get(headlines, (size_t)fine),
                                                               json_array_get(headlines, (size_t)coarse))));
      json_array_append_new(list, item);
    }
  return list;
}

void print_convergence(const json_t *convergence) {
  for (size_t k = 0; k < json_array_size(convergence); k++) {
    const json_t *item = json_array_get(convergence, k), *results = json_object_get(item, "results");
    const char *fine = json_string_value(json_object_get(item, "fine"));
    if (!results) {
      say("No solved case is much coarser than %s, so the sweep does not show how far its results still move", fine);
      continue;
    }
    say("From %s (%s DoFs) to %s (%s DoFs), the results moved by:", json_string_value(json_object_get(item, "coarse")),
        count_phrase(number_at(item, "coarse_dofs")).text, fine, count_phrase(number_at(item, "fine_dofs")).text);
    for (size_t r = 0; r < json_array_size(results); r++) {
      const json_t *result = json_array_get(results, r);
      Phrase share = {"-"};
      if (!isnan(number_at(result, "relative_change")))
        snprintf(share.text, sizeof share.text, "%.3f%%", 100 * number_at(result, "relative_change"));
      say("  %-36s %9s  by %-9.2g to %s%s", key_of(result), share.text, number_at(result, "change"),
          number_phrase(result, "value").text,
          json_is_true(json_object_get(result, "singular")) ? ", which is singular and will not settle" : "");
    }
  }
}
