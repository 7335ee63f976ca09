#include "app/schema.h"
#include "app/yaml.h"
#include "operator/compiler.h"
#include <ctype.h>
#include <strings.h>

typedef enum {
  SETTING,  /* anything; problem.c reads it */
  SECTION,  /* a map of the given keys */
  NAMES,    /* a map from the user's names to settings */
  SECTIONS, /* a map from the user's names to sections */
  LISTED,   /* a list of sections, or just one */
} Nature;

typedef struct Key {
  const char *name;
  Nature structure;
  const char *fallback;   /* as YAML */
  const struct Key *keys; /* ends with an empty key */
} Key;

#define SELECTORS                                                                                                      \
  {"groups", SETTING, NULL, NULL}, { "where", SETTING, NULL, NULL }
#define PLAIN(name)                                                                                                    \
  { name, SETTING, NULL, NULL }
#define WITH_DEFAULT(name, fallback)                                                                                   \
  { name, SETTING, fallback, NULL }

/* clang-format off */
static const Key box_keys[] = {PLAIN("cells"), PLAIN("lower"), PLAIN("upper"), PLAIN("periodic"), PLAIN("remove"), {0}};
static const Key local_keys[] = {PLAIN("where"), WITH_DEFAULT("levels", "1"), {0}};
static const Key mesh_keys[] = {
    {"box", SECTION, NULL, box_keys},
    PLAIN("file"),
    PLAIN("periodic"),
    WITH_DEFAULT("scale", "1"),
    PLAIN("transform"),
    PLAIN("geometry_degree"),
    WITH_DEFAULT("refine", "0"),
    {"refine_where", LISTED, NULL, local_keys},
    {0}};
static const Key material_keys[] = {
    SELECTORS, PLAIN("conductivity"), PLAIN("reaction"), PLAIN("capacity"), PLAIN("source"), PLAIN("power"),
    PLAIN("youngs_modulus"), PLAIN("poisson_ratio"), PLAIN("body_force"), PLAIN("thermal_expansion"),
    PLAIN("temperature_change"), {0}};
static const Key convection_keys[] = {PLAIN("coefficient"), PLAIN("ambient"), {0}};
static const Key boundary_keys[] = {
    SELECTORS, PLAIN("value"), PLAIN("priority"), PLAIN("flux"), PLAIN("power"),
    {"convection", SECTION, NULL, convection_keys},
    PLAIN("displacement"), PLAIN("traction"), PLAIN("force"), PLAIN("pressure"),
    {0}};
static const Key solver_keys[] = {
    WITH_DEFAULT("tolerance", "1e-8"),
    WITH_DEFAULT("max_iterations", "10000"),
    WITH_DEFAULT("preconditioner", "multigrid"),
    WITH_DEFAULT("device", "auto"),
    WITH_DEFAULT("scatter", "colored"),
    WITH_DEFAULT("kernel", "auto"),
    {0}};
static const Key adapt_keys[] = {PLAIN("cycles"), PLAIN("max_dofs"), {0}};
static const Key time_keys[] = {
    PLAIN("end"), PLAIN("step"), WITH_DEFAULT("initial", "0"), WITH_DEFAULT("checkpoint_every", "100"), {0}};
static const Key output_keys[] = {
    PLAIN("directory"), WITH_DEFAULT("field", "true"), PLAIN("every"), {"probes", NAMES, NULL, NULL}, {0}};
static const Key problem_keys[] = {
    WITH_DEFAULT("equation", "diffusion"),
    PLAIN("plane"),
    WITH_DEFAULT("degree", "2"),
    WITH_DEFAULT("quadrature", "gauss"),
    {"define", NAMES, NULL, NULL},
    {"mesh", SECTION, NULL, mesh_keys},
    {"materials", SECTIONS, "{}", material_keys},
    {"boundaries", SECTIONS, "{}", boundary_keys},
    PLAIN("exact"),
    {"solver", SECTION, "{}", solver_keys},
    {"adapt", SECTION, NULL, adapt_keys},
    {"time", SECTION, NULL, time_keys},
    {"output", SECTION, "{}", output_keys},
    {0}};
/* clang-format on */

static const Key problem_key = {"", SECTION, NULL, problem_keys};

enum { MAX_WORD = 40, MAX_KEYS = 16 };

static int edit_distance(const char *a, const char *b) {
  const int length = (int)strlen(b);
  int row[MAX_WORD + 1];
  if (strlen(a) > MAX_WORD || length > MAX_WORD) return MAX_WORD;
  for (int j = 0; j <= length; j++) row[j] = j;
  for (; *a; a++) {
    int diagonal = row[0]++;
    for (int j = 1; j <= length; j++) {
      const int replace = diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
      diagonal = row[j];
      row[j] = PetscMin(replace, 1 + PetscMin(row[j], row[j - 1]));
    }
  }
  return row[length];
}

Label suggestion(const char *word, const char *const *names, int count) {
  Label label = {""};
  int best = strlen(word) > 8 ? 4 : 3;
  for (int i = 0; i < count; i++) {
    const int distance = edit_distance(word, names[i]);
    if (distance >= best) continue;
    best = distance;
    snprintf(label.text, sizeof label.text, " (did you mean \"%s\"?)", names[i]);
  }
  return label;
}

Label listing(const char *opening, const char *const *names, int count) {
  Label label = {""};
  for (int i = 0; i < count; i++) {
    const size_t length = strlen(label.text);
    snprintf(label.text + length, sizeof label.text - length, "%s%s", i ? ", " : opening, names[i]);
  }
  return label;
}

static const Key *find_key(const Key *keys, const char *name) {
  for (; keys->name; keys++)
    if (strcasecmp(keys->name, name) == 0) return keys;
  return NULL;
}

static PetscErrorCode refuse_unknown(const Value *item, const Key *keys) {
  const char *names[MAX_KEYS];
  int count = 0;
  for (; keys[count].name; count++) names[count] = keys[count].name;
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

/* What the items of a map of the user's names are. */
static Key entry_key(const Key *key) {
  return (Key){"", key->structure == SECTIONS ? SECTION : SETTING, NULL, key->keys};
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
    value_append(map, keys->name, fallback);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode normalize(Document *document, Value *value, const Key *key) {
  PetscFunctionBeginUser;
  if (key->structure == SETTING && value->kind == VALUE_EMPTY) RefuseValue(value, " %s", "has no value");
  if (key->structure == SETTING) PetscFunctionReturn(PETSC_SUCCESS);
  if (key->structure == LISTED) {
    const Key section = {"", SECTION, NULL, key->keys};
    if (value->kind == VALUE_EMPTY) value->kind = VALUE_LIST;
    if (value->kind != VALUE_LIST) PetscFunctionReturn(normalize(document, value, &section));
    FOR_EACH_ITEM (item, value) PetscCall(normalize(document, item, &section));
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  if (value->kind == VALUE_EMPTY) value->kind = VALUE_MAP;
  if (value->kind != VALUE_MAP)
    RefuseValue(value, " %s", "must be a map of \"key: value\" pairs, with a space after each colon");
  for (Value *item = value->first; item && key->structure == SECTION; item = item->next) {
    const Key *known = find_key(key->keys, item->key);
    if (!known) PetscFunctionReturn(refuse_unknown(item, key->keys));
    item->key = known->name;
  }
  PetscCall(refuse_repeats(document, value));
  drop_nulls(value);
  if (key->structure == SECTION) PetscCall(fill_defaults(document, value, key->keys));
  const Key entry = entry_key(key);
  FOR_EACH_ITEM (item, value)
    PetscCall(normalize(document, item, key->structure == SECTION ? find_key(key->keys, item->key) : &entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode schema_normalize(Document *document) { return normalize(document, document->root, &problem_key); }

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

/* The item that `name` means in a map of the kind `key`, or NULL. *key moves on to the item's. */
static Value *step_into(const Value *map, const char *name, Key *key) {
  const bool any_case = key->structure == SECTION;
  const Key *known = any_case ? find_key(key->keys, name) : NULL;
  *key = known ? *known : entry_key(key);
  FOR_EACH_ITEM (item, map)
    if ((any_case ? strcasecmp : strcmp)(item->key, name) == 0) return item;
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

PetscErrorCode schema_override(Document *document, const char *assignment) {
  PetscFunctionBeginUser;
  char *source, *names[MAX_NESTING];
  const size_t source_bytes = sizeof(Label);
  PetscCall(document_allocate(document, source_bytes, &source));
  snprintf(source, source_bytes, "--set %.100s", assignment);
  int depth = 0;
  for (char separator = '.'; separator == '.'; separator = *assignment++) {
    if (depth == MAX_NESTING) Refuse("%s: the nesting is deeper than the limit of %d", source, MAX_NESTING);
    PetscCall(next_name(document, source, &assignment, &names[depth++]));
  }
  Value *setting, *map = document->root;
  PetscCall(yaml_read(document, source, false, assignment, strlen(assignment), &setting));

  Key key = problem_key;
  for (int level = 0; level < depth; level++) {
    if (map->kind == VALUE_EMPTY || map->kind == VALUE_NULL) map->kind = VALUE_MAP;
    if (map->kind != VALUE_MAP) Refuse("%s: %s has no keys; set it as a whole", source, value_path(map).text);
    const bool named_by_user = key.structure != SECTION, unknown = !named_by_user && !find_key(key.keys, names[level]);
    Value *item = step_into(map, names[level], &key);
    if (setting->kind == VALUE_NULL && item && level == depth - 1) value_remove(item);
    if (setting->kind == VALUE_NULL && !item && !unknown) {
      if (named_by_user) warn("%s: there is no \"%.80s\" to remove", source, names[level]);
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
