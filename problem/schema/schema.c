#include "problem/schema/schema.h"

/* Adds the keys that the list does not have yet. Both lists end with an empty key. */
static void add_keys(const Key *keys, Key list[MAX_KEYS]) {
  int count = 0;
  while (list[count].name) count++;
  for (; keys && keys->name; keys++) {
    if (find_key(list, keys->name)) continue;
    if (count + 1 == MAX_KEYS) abort(); /* a mistake in the tables, which any run shows */
    list[count++] = *keys;
  }
}

void schema_create(const Equations *equations, Schema *schema) {
  *schema = (Schema){.root = {"", SECTION, "A problem for Tessera.", .keys = schema->problem_keys}};
  add_keys(common_problem_keys, schema->problem_keys);
  add_keys(common_material_keys, schema->material_keys);
  add_keys(common_boundary_keys, schema->boundary_keys);
  for (int e = 0; e < equations->count; e++) {
    const Equation *equation = equations->list[e];
    schema->equation_names[e] = equation->name;
    add_keys(equation->problem_keys, schema->problem_keys);
    add_keys(equation->material_keys, schema->material_keys);
    add_keys(equation->boundary_keys, schema->boundary_keys);
  }
  for (Key *key = schema->problem_keys; key->name; key++) {
    if (key->keys == common_material_keys) key->keys = schema->material_keys;
    if (key->keys == common_boundary_keys) key->keys = schema->boundary_keys;
    if (strcmp(key->name, "equation") != 0) continue;
    key->choices = schema->equation_names;
    key->fallback = schema->equation_names[0];
  }
}
