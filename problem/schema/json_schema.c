/* Any number may be an expression, and null removes a key. */
#include "problem/schema/json_schema.h"
#include <jansson.h>

static json_t *scalar(void) { return json_pack("{s[ss]}", "type", "number", "string"); }
static json_t *vector_of(json_t *item) {
  return json_pack("{ss so si si}", "type", "array", "items", item, "minItems", 2, "maxItems", 3);
}
static json_t *list_of(json_t *item) { return json_pack("{ss so}", "type", "array", "items", item); }
static json_t *either(json_t *a, json_t *b) { return json_pack("{s[oo]}", "anyOf", a, b); }
static json_t *or_null(json_t *schema) { return either(schema, json_pack("{ss}", "type", "null")); }
static json_t *names_for(json_t *item) {
  return json_pack("{ss so}", "type", "object", "additionalProperties", or_null(item));
}

static json_t *one_of(const char *const *choices) {
  json_t *list = json_array();
  for (; *choices; choices++) json_array_append_new(list, json_string(*choices));
  return json_pack("{so}", "enum", list);
}

static json_t *describe(const Key *key);

static json_t *section(const Key *keys) {
  json_t *properties = json_object();
  for (; keys->name; keys++) json_object_set_new(properties, keys->name, describe(keys));
  return json_pack("{ss so sb}", "type", "object", "properties", properties, "additionalProperties", false);
}

static json_t *values_of(const Key *key) {
  switch (key->shape) {
  case SCALAR: return scalar();
  case BOOLEAN:
    return either(json_pack("{ss}", "type", "boolean"), one_of(key->choices ? key->choices : boolean_choices));
  case CHOICE: return one_of(key->choices);
  case VECTOR: return vector_of(scalar());
  case SCALAR_OR_LIST: return either(scalar(), list_of(scalar()));
  case TENSOR: return either(scalar(), vector_of(either(scalar(), vector_of(scalar()))));
  case POINTS: return either(vector_of(scalar()), list_of(vector_of(scalar())));
  case NAMED_OVERRIDES: return names_for(json_pack("{ss}", "type", "object"));
  case SWEPT: return names_for(json_object());
  case NAMED_SCALARS: return names_for(scalar());
  case NAMED_VECTORS: return names_for(vector_of(scalar()));
  case SECTIONS: return names_for(section(key->keys));
  case SCALAR_OR_SECTION: return either(scalar(), section(key->keys));
  case LISTED: return either(list_of(section(key->keys)), section(key->keys));
  default: return section(key->keys);
  }
}

static json_t *describe(const Key *key) {
  json_t *schema = json_pack("{ss}", "description", key->help);
  if (key->fallback && is_setting(key))
    json_object_set_new(schema, "default",
                        key->shape == CHOICE ? json_string(key->fallback)
                                             : json_loads(key->fallback, JSON_DECODE_ANY, NULL));
  json_object_update_new(schema, or_null(values_of(key)));
  return schema;
}

bool write_json_schema(const Schema *schema, FILE *stream) {
  json_t *json = json_pack("{ss ss s[s]}", "$schema", "http://json-schema.org/draft-07/schema#", "description",
                           schema->root.help, "required", "mesh");
  json_object_update_new(json, values_of(&schema->root));
  const bool is_written = json_dumpf(json, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) == 0 &&
                          fputc('\n', stream) != EOF && fflush(stream) == 0;
  json_decref(json);
  return is_written;
}
