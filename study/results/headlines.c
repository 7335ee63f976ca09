#include "study/results/headlines.h"
#include "physics/catalog.h"

static const Headline DERIVED = {"derived.*", "", NULL};

/* `path` is what is left of the headline's below `holder`, and `entry` is the name that its star stands for. */
static void follow_path(const Headline *headline, const json_t *holder, const char *path, const char *entry,
                        json_t *list) {
  const size_t length = strcspn(path, ".");
  const char *name;
  json_t *value;
  json_object_foreach ((json_t *)holder, name, value) {
    const bool is_entry = *path == '*';
    if (!is_entry && (strlen(name) != length || strncmp(name, path, length) != 0)) continue;
    if (path[length]) follow_path(headline, value, path + length + 1, is_entry ? name : entry, list);
    if (path[length] || json_is_null(value)) continue;
    const char *star = strchrnul(headline->path, '*'), *own = is_entry ? name : entry;
    const bool is_peak = strcmp(path, "value") == 0;
    json_array_append_new(
        list,
        json_pack("{so so sO sO* sO* ss*}", "key",
                  json_sprintf("%.*s%s%s", (int)(star - headline->path), headline->path, own, *star ? star + 1 : ""),
                  "title", json_sprintf("%s%s%s", headline->title, *own && *headline->title ? " " : "", own), "value",
                  value, "at", is_peak ? json_object_get(holder, "at") : NULL, "singular",
                  is_peak ? json_object_get(holder, "singular") : NULL, "array", headline->array));
  }
}

static void add_headlines(const Physics *physics, const json_t *summary, json_t *list) {
  const bool has_one_material = json_object_size(json_object_get(summary, "materials")) < 2;
  for (const Headline *headline = physics->headlines; headline->path; headline++)
    if (!has_one_material || strncmp(headline->path, "materials.", strlen("materials.")) != 0)
      follow_path(headline, summary, headline->path, "", list);
}

static void add_headlines_of_part(const Equation *whole, int part, const json_t *summary, json_t *list) {
  const char *name = whole->part_names[part];
  const size_t first = json_array_size(list);
  add_headlines(physics_of(whole->parts[part]), json_object_get(summary, name), list);
  for (size_t h = first; h < json_array_size(list); h++) {
    json_t *headline = json_array_get(list, h);
    json_object_set_new(headline, "key",
                        json_sprintf("%s.%s", name, json_string_value(json_object_get(headline, "key"))));
  }
}

static void add_modes(const json_t *summary, json_t *list) {
  static const char *const kinds[][3] = {{"modes", "frequency", "Frequency"},
                                         {"modes", "eigenvalue", "Eigenvalue"},
                                         {"buckling", "factor", "Buckling factor"}};
  json_t *mode;
  size_t index;
  for (int k = 0; k < 3; k++)
    json_array_foreach(json_object_get(summary, kinds[k][0]), index, mode) if (json_object_get(mode, kinds[k][1]))
        json_array_append_new(list,
                              json_pack("{so so sO}", "key", json_sprintf("%s.%zu.%s", kinds[k][0], index, kinds[k][1]),
                                        "title", json_sprintf("%s of mode %zu", kinds[k][2], index + 1), "value",
                                        json_object_get(mode, kinds[k][1])));
}

json_t *list_headlines(const Equation *equation, const json_t *summary) {
  json_t *list = json_array();
  follow_path(&DERIVED, summary, DERIVED.path, "", list);
  add_modes(summary, list);
  if (!equation->parts[LEADER]) add_headlines(physics_of(equation), summary, list);
  for (int part = FOLLOWER; part >= 0 && equation->parts[part]; part--)
    add_headlines_of_part(equation, part, summary, list);
  return list;
}
