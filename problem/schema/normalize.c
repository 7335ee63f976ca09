#include "problem/schema/normalize.h"
#include "problem/spelling.h"
#include "problem/warnings.h"
#include "problem/yaml/yaml.h"
#include <ctype.h>
#include <strings.h>

static PetscErrorCode refuse_unknown(const Value *item, const Key *keys) {
  const char *names[MAX_KEYS];
  int count = 0;
  for (; keys[count].name && count < MAX_KEYS; count++) names[count] = keys[count].name;
  Label hint = suggestion(item->key, names, count);
  if (strchr(item->key, ':')) hint = (Label){" (a colon needs a space after it)"};
  if (item->kind == VALUE_EMPTY && isdigit((unsigned char)item->key[0]))
    hint = (Label){" (the decimal mark is a point)"};
  if (!*hint.text) hint = listing("; its keys are ", names, count);
  Refuse("%s: unknown key \"%.80s\" in %s%s", value_origin(item).text, item->key, value_path(item->parent).text,
         hint.text);
}

static PetscErrorCode refuse_repeats(Document *document, const Value *map) {
  PetscFunctionBeginUser;
  const Value **items;
  PetscCall(value_sort_items(document, map, &items));
  for (int i = 1; i < map->count; i++)
    if (strcmp(items[i - 1]->key, items[i]->key) == 0)
      Refuse("%s: repeated key \"%.80s\" in %s (first at %s)", value_origin(items[i]).text, items[i]->key,
             value_path(map).text, value_origin(items[i - 1]).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The key that describes each item of a map whose names the user chooses. */
static Key entry_key(const Key *key) {
  const KeyShape shape = key->shape == SECTIONS ? SECTION : key->shape == NAMED_OVERRIDES ? OVERRIDES : SCALAR;
  return (Key){.name = "", .shape = shape, .keys = key->keys};
}

static void drop_nulls(Value *map) {
  Value *item = map->first;
  map->first = map->last = NULL;
  map->count = 0;
  for (Value *next; item; item = next) {
    next = item->next;
    if (item->kind != VALUE_NULL) value_append(map, item->key, item);
  }
}

static PetscErrorCode fill_defaults(Document *document, Value *map, const Key *keys) {
  PetscFunctionBeginUser;
  for (; keys->name; keys++) {
    if (!keys->fallback || value_find(map, keys->name)) continue;
    Value *fallback;
    PetscCall(yaml_read(document, map->source, false, keys->fallback, strlen(keys->fallback), &fallback));
    fallback->line = map->line;
    fallback->is_fallback = true;
    value_append(map, keys->name, fallback);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode normalize(Document *document, Value *value, const Key *key) {
  PetscFunctionBeginUser;
  if (key->shape == OVERRIDES && value->kind == VALUE_EMPTY) value->kind = VALUE_MAP;
  if (key->shape == OVERRIDES && value->kind == VALUE_MAP) PetscCall(refuse_repeats(document, value));
  if (is_setting(key) && value->kind == VALUE_EMPTY) RefuseValue(value, " %s", "has no value");
  if (is_setting(key)) PetscFunctionReturn(PETSC_SUCCESS);
  if (key->shape == SCALAR_OR_SECTION)
    PetscFunctionReturn(normalize(
        document, value, &(Key){.name = "", .shape = value->kind == VALUE_MAP ? SECTION : SCALAR, .keys = key->keys}));
  if (key->shape == LISTED) {
    const Key section = {.name = "", .shape = SECTION, .keys = key->keys};
    if (value->kind == VALUE_EMPTY) value->kind = VALUE_LIST;
    if (value->kind != VALUE_LIST) PetscFunctionReturn(normalize(document, value, &section));
    FOR_EACH_ITEM (item, value) PetscCall(normalize(document, item, &section));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (value->kind == VALUE_EMPTY) value->kind = VALUE_MAP;
  if (value->kind != VALUE_MAP)
    RefuseValue(value, " %s", "must be a map of \"key: value\" pairs, with a space after each colon");
  for (Value *item = value->first; item && key->shape == SECTION; item = item->next) {
    const Key *known = find_key(key->keys, item->key);
    if (!known) PetscFunctionReturn(refuse_unknown(item, key->keys));
    item->key = known->name;
  }
  PetscCall(refuse_repeats(document, value));
  drop_nulls(value);
  if (key->shape == SECTION) PetscCall(fill_defaults(document, value, key->keys));
  const Key entry = entry_key(key);
  FOR_EACH_ITEM (item, value)
    PetscCall(normalize(document, item, key->shape == SECTION ? find_key(key->keys, item->key) : &entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schema_normalize(const Schema *schema, Document *document) {
  return normalize(document, document->root, &schema->root);
}

/* Reads one name of a path, and moves *path to the "." or "=" after it. */
static PetscErrorCode next_name(Document *document, const char *source, const char **path, char **name) {
  PetscFunctionBeginUser;
  const char *start = *path;
  const bool quoted = *start == '"' || *start == '\'';
  const char *end = quoted ? strchr(start + 1, *start) : start + strcspn(start, ".=");
  if (!end || end == start + quoted || (end[quoted] != '.' && end[quoted] != '='))
    Refuse("%s: expected KEY.PATH=VALUE", source);
  *path = end + quoted;
  PetscCall(document_copy_text(document, start + quoted, (size_t)(end - start - quoted), name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The item that `name` means in a map of the kind `key`, or NULL. *key moves on to the item's. Keys may be in any
 * letter case, and so may entries, since groups are. The names of `define` and of probes differ by their case. */
static Value *step_into(const Value *map, const char *name, Key *key) {
  const bool any_case = key->shape == SECTION || key->shape == SECTIONS;
  const Key *known = key->shape == SECTION ? find_key(key->keys, name) : NULL;
  *key = known ? *known : entry_key(key);
  if (key->shape == LISTED || key->shape == SCALAR_OR_SECTION) key->shape = SECTION;
  Value *exact = value_find(map, name);
  if (exact || !any_case) return exact;
  FOR_EACH_ITEM (item, map)
    if (strcasecmp(item->key, name) == 0) return item;
  return NULL;
}

/* In place, as the order matters in `define`. */
static void replace(Value *old, const Value *replacement) {
  const Value position = *old;
  *old = *replacement;
  old->key = position.key;
  old->parent = position.parent;
  old->next = position.next;
  FOR_EACH_ITEM (item, old) item->parent = old;
}

typedef struct {
  const char *source;
  int depth;
  char *names[MAX_NESTING];
} KeyPath;

/* Moves *text past the "=" that ends the path. */
static PetscErrorCode read_key_path(Document *document, const char **text, KeyPath *path) {
  PetscFunctionBeginUser;
  for (char separator = '.'; separator == '.'; separator = *(*text)++) {
    if (path->depth == MAX_NESTING) Refuse("%s: the nesting is deeper than the limit of %d", path->source, MAX_NESTING);
    PetscCall(next_name(document, path->source, text, &path->names[path->depth++]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_key(const Schema *schema, Document *document, const KeyPath *path, const Value *setting) {
  PetscFunctionBeginUser;
  const char *source = path->source;
  char *const *names = path->names;
  const int depth = path->depth;
  Value *map = document->root;
  Key key = schema->root;
  for (int level = 0; level < depth; level++) {
    if (map->kind == VALUE_EMPTY || map->kind == VALUE_NULL) map->kind = VALUE_MAP;
    if (map->kind != VALUE_MAP) Refuse("%s: %s has no keys; set it as a whole", source, value_path(map).text);
    const bool named_by_user = key.shape != SECTION, unknown = !named_by_user && !find_key(key.keys, names[level]);
    Value *item = step_into(map, names[level], &key);
    if (setting->kind == VALUE_NULL && item && level == depth - 1) value_remove(item);
    if (setting->kind == VALUE_NULL && !item && !unknown) {
      if (named_by_user) warn(WARNING_IDLE_SETTING, "%s: there is no \"%.80s\" to remove", source, names[level]);
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    if (!item) {
      PetscCall(value_create(document, VALUE_MAP, setting, &item));
      value_append(map, names[level], item);
    }
    map = item;
  }
  replace(map, setting);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schema_override(const Schema *schema, Document *document, const char *assignment) {
  PetscFunctionBeginUser;
  char *source;
  Value *setting;
  PetscCall(document_allocate(document, sizeof(Label), &source));
  snprintf(source, sizeof(Label), "--set %.100s", assignment);
  KeyPath path = {.source = source};
  PetscCall(read_key_path(document, &assignment, &path));
  PetscCall(yaml_read(document, source, false, assignment, strlen(assignment), &setting));
  PetscCall(set_key(schema, document, &path, setting));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schema_set(const Schema *schema, Document *document, const char *key_path, const Value *setting) {
  PetscFunctionBeginUser;
  const Label label = value_label(setting);
  KeyPath path = {.source = label.text};
  char *text;
  Value *copy;
  PetscCall(document_allocate(document, strlen(key_path) + sizeof "=", &text));
  snprintf(text, strlen(key_path) + sizeof "=", "%s=", key_path);
  const char *rest = text;
  PetscCall(read_key_path(document, &rest, &path));
  if (*rest) RefuseValue(setting, ": %s", "write KEY.PATH: VALUE, with a colon and a space");
  PetscCall(value_copy(document, setting, &copy));
  PetscCall(set_key(schema, document, &path, copy));
  PetscFunctionReturn(PETSC_SUCCESS);
}
