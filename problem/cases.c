#include "problem/cases.h"
#include "problem/schema/normalize.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include <ctype.h>
#include <strings.h>

/* Whether setting the first path replaces what the second one sets. */
static bool covers(const char *path, const char *other) {
  const size_t length = strlen(path);
  return strncasecmp(path, other, length) == 0 && strchr(".=", other[length]);
}

static PetscErrorCode require_free_key(const char *path, const Value *setting) {
  PetscFunctionBeginUser;
  if (covers("cases", path) || covers("sweep", path) || covers("output.directory", path))
    RefuseValue(setting, " %s", "cannot differ between the cases");
  if (setting->kind == VALUE_EMPTY) RefuseValue(setting, " %s", "has no value; write KEY.PATH: VALUE");
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A map can be no list of values, so it goes on with the path. */
static PetscErrorCode read_swept_keys(Document *document, const Value *map, const char *prefix, Cases *cases) {
  PetscFunctionBeginUser;
  FOR_EACH_ITEM (item, map) {
    char *path;
    const size_t bytes = strlen(prefix) + strlen(item->key) + 2;
    PetscCall(document_allocate(document, bytes, &path));
    snprintf(path, bytes, "%s%s%s", prefix, *prefix ? "." : "", item->key);
    if (item->kind == VALUE_MAP) PetscCall(read_swept_keys(document, item, path, cases));
    if (item->kind == VALUE_MAP || item->kind == VALUE_NULL) continue;
    PetscCall(require_free_key(path, item));
    if (item->kind == VALUE_LIST && item->count == 0) RefuseValue(item, " %s", "has no values");
    if (cases->swept_count == MAX_SWEPT_KEYS) RefuseValue(item, ": the limit is %d swept keys", MAX_SWEPT_KEYS);
    for (int k = 0; k < cases->swept_count; k++)
      if (covers(path, cases->swept_paths[k]))
        RefuseValue(item, " replaces the swept key %.80s", cases->swept_paths[k]);
    cases->swept_paths[cases->swept_count] = path;
    cases->swept_lists[cases->swept_count++] = item;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode check_entry(const Cases *cases, const Value *entry) {
  PetscFunctionBeginUser;
  if (entry->kind != VALUE_MAP)
    RefuseValue(entry, " %s", "must be a map of \"KEY.PATH: VALUE\" pairs, with a space after each colon");
  FOR_EACH_ITEM (item, entry) {
    PetscCall(require_free_key(item->key, item));
    for (int k = 0; k < cases->swept_count; k++)
      if (covers(cases->swept_paths[k], item->key)) RefuseValue(item, " %s", "is swept too; set it in one place");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_t *describe_swept_values(const Cases *cases, int index) {
  json_t *values = json_object();
  for (int k = 0; k < cases->swept_count; k++)
    json_object_set_new(values, cases->swept_paths[k], value_as_json(cases->list[index].values[k]));
  return values;
}

/* Leaves room for a number at the end, and splits no character of UTF-8. Signs that a shell or a file system might
 * mistake become underscores. */
static void add_to_folder(Case *one, const char *text, const char *allowed) {
  size_t length = strlen(one->folder);
  for (; *text && (length + 16 < sizeof one->folder || ((*text & 0xc0) == 0x80 && length + 12 < sizeof one->folder));
       text++)
    one->folder[length++] =
        (char)(isalnum((unsigned char)*text) || *text & 0x80 || strchr(allowed, *text) ? *text : '_');
}

static void add_value_to_folder(Case *one, const Value *value) {
  if (value->text) add_to_folder(one, value->text, ".+-");
  FOR_EACH_ITEM (item, value) {
    if (item != value->first) add_to_folder(one, "_", "");
    add_value_to_folder(one, item);
  }
}

/* "boost_degree=3". Some file systems ignore the case of letters. */
static void name_folder(const Cases *cases, Case *one) {
  if (one->entry) add_to_folder(one, one->entry->key, "+-");
  if (*one->folder == '-') *one->folder = '_';
  for (int k = 0; k < cases->swept_count; k++) {
    if (*one->folder) add_to_folder(one, "_", "");
    add_to_folder(one, cases->swept_paths[k], ".");
    add_to_folder(one, "=", "=");
    add_value_to_folder(one, one->values[k]);
  }
  const size_t length = strlen(one->folder);
  bool is_taken = strcasecmp(one->folder, "mesh") == 0;
  for (const Case *other = cases->list; other < one; other++) is_taken |= strcasecmp(other->folder, one->folder) == 0;
  if (is_taken) snprintf(one->folder + length, sizeof one->folder - length, ",%d", (int)(one - cases->list) + 1);
}

/* The last key runs fastest. */
static void list_combinations(Cases *cases, Case partial, int key) {
  if (key < cases->swept_count) {
    FOR_EACH_LISTED (value, cases->swept_lists[key]) {
      partial.values[key] = value;
      list_combinations(cases, partial, key + 1);
    }
    return;
  }
  cases->list[cases->count] = partial;
  name_folder(cases, &cases->list[cases->count++]);
}

static bool is_replaced_in_all(const Cases *cases, const Value *entries, const char *assignment) {
  for (int k = 0; k < cases->swept_count; k++)
    if (covers(cases->swept_paths[k], assignment)) return true;
  int replaced = 0;
  FOR_EACH_ITEM (entry, entries) {
    bool is_replaced = false;
    FOR_EACH_ITEM (item, entry) is_replaced |= covers(item->key, assignment);
    replaced += is_replaced;
  }
  return replaced > 0 && replaced == entries->count;
}

static PetscErrorCode try_documents(const Equations *equations, const Cases *cases) {
  PetscFunctionBeginUser;
  PetscErrorCode code = PETSC_SUCCESS;
  hold_warnings(); /* each case gives its own again */
  for (int c = 0; c < cases->count && !code; c++) {
    Problem problem;
    code = load_case_document(equations, cases, c, &problem);
    PetscCall(problem_destroy(&problem));
  }
  forget_warnings_after(warning_count());
  PetscFunctionReturn(code);
}

PetscErrorCode read_cases(const Equations *equations, Problem *base, Overrides overrides, Cases *cases) {
  PetscFunctionBeginUser;
  Document *document = &base->document;
  const Value *entries = value_find(document->root, "cases"), *sweep = value_find(document->root, "sweep");
  *cases = (Cases){.base = base};
  PetscCall(read_swept_keys(document, sweep, "", cases));
  FOR_EACH_ITEM (entry, entries) PetscCall(check_entry(cases, entry));
  const bool has_entries = entries && entries->count > 0;
  if (!has_entries && cases->swept_count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  double count = has_entries ? entries->count : 1;
  for (int k = 0; k < cases->swept_count; k++)
    count *= cases->swept_lists[k]->kind == VALUE_LIST ? cases->swept_lists[k]->count : 1;
  if (count > MAX_CASES)
    RefuseValue(cases->swept_count ? sweep : entries, " makes %s problems, over the limit of %d",
                count_phrase(count).text, MAX_CASES);
  PetscCall(require_utf8(document->root));
  PetscCall(document_allocate(document, (size_t)count * sizeof(Case), &cases->list));
  FOR_EACH_ITEM (entry, entries) list_combinations(cases, (Case){.entry = entry}, 0);
  if (!has_entries) list_combinations(cases, (Case){0}, 0);
  PetscCall(read_output_directory(document, base->path, &cases->directory));
  PetscCall(try_documents(equations, cases));
  for (int i = 0; i < overrides.count; i++)
    if (is_replaced_in_all(cases, entries, overrides.assignments[i]))
      warn(WARNING_IDLE_SETTING,
           "--set %.100s has no effect, as every case sets that key; add --set %s=null for one run",
           overrides.assignments[i], cases->swept_count ? "sweep" : "cases");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode point_to_folder(const Cases *cases, const Case *one, Problem *problem) {
  PetscFunctionBeginUser;
  const size_t bytes = strlen(cases->directory->text) + strlen(one->folder) + 2;
  Value directory = *cases->directory;
  char *text;
  PetscCall(document_allocate(&problem->document, bytes, &text));
  snprintf(text, bytes, "%s/%s", cases->directory->text, one->folder);
  directory.text = text;
  PetscCall(schema_set(&problem->schema, &problem->document, "output.directory", &directory));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode load_case_document(const Equations *equations, const Cases *cases, int index, Problem *problem) {
  PetscFunctionBeginUser;
  const Case *one = &cases->list[index];
  Document *document = &problem->document;
  *problem = (Problem){.path = cases->base->path, .mesh_directory = cases->directory->text};
  schema_create(equations, &problem->schema);
  PetscCall(value_copy(document, cases->base->document.root, &document->root));
  for (Value *section;
       (section = value_find(document->root, "cases")) || (section = value_find(document->root, "sweep"));)
    value_remove(section);
  FOR_EACH_ITEM (item, one->entry) PetscCall(schema_set(&problem->schema, document, item->key, item));
  for (int k = 0; k < cases->swept_count; k++)
    PetscCall(schema_set(&problem->schema, document, cases->swept_paths[k], one->values[k]));
  PetscCall(point_to_folder(cases, one, problem));
  PetscCall(schema_normalize(&problem->schema, document));
  PetscFunctionReturn(PETSC_SUCCESS);
}
