/* The `materials` and `boundaries` sections of the problem file. */
#include "problem/entries.h"
#include <strings.h>

PetscErrorCode refuse_together(const Value *entry, const char *first, const char *second) {
  PetscFunctionBeginUser;
  if (value_find(entry, first) && value_find(entry, second))
    RefuseValue(entry, " cannot have both %s and %s", first, second);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_selection(Compiler *compiler, const Value *origin, Entry *entry) {
  PetscFunctionBeginUser;
  *entry = (Entry){.name = origin->key,
                   .origin = origin,
                   .where = value_find(origin, "where"),
                   .groups = value_find(origin, "groups"),
                   .is_default = strcasecmp(origin->key, "default") == 0};
  PetscCall(refuse_together(origin, "groups", "where"));
  if (entry->is_default && (entry->where || entry->groups))
    RefuseValue(origin, " %s", "takes all that no other entry selects, so it cannot have groups or where");
  if (entry->where) PetscCall(read_expression(compiler, entry->where, &entry->condition));
  if (!entry->groups) PetscFunctionReturn(PETSC_SUCCESS);
  const char *name;
  FOR_EACH_LISTED (group, entry->groups) PetscCall(read_text(group, &name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const EntryReader *reader_of(bool is_elastic) { return is_elastic ? &elasticity_reader : &diffusion_reader; }

static PetscErrorCode refuse_foreign_keys(const Problem *problem, const Value *entry) {
  PetscFunctionBeginUser;
  const EntryReader *other = reader_of(!is_elasticity(problem));
  for (const char *const *key = other->keys; *key; key++)
    if (value_find(entry, *key))
      RefuseValue(value_find(entry, *key), " is a key of \"equation: %s\" only", other->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_entries(Problem *problem, const Value *section, Entries *list, Entry **fallback) {
  PetscFunctionBeginUser;
  const Value **items;
  *list = (Entries){.count = section->count, .origin = section};
  *fallback = NULL;
  PetscCall(value_sort_items(&problem->document, section, &items));
  PetscCall(document_allocate(&problem->document, (size_t)list->count * sizeof(Entry), &list->entries));
  for (int i = 0; i < list->count; i++) {
    PetscCall(refuse_foreign_keys(problem, items[i]));
    PetscCall(read_selection(problem->compiler, items[i], &list->entries[i]));
    if (!list->entries[i].is_default) continue;
    if (*fallback) RefuseValue(items[i], " repeats the key \"%s\"", (*fallback)->name);
    *fallback = &list->entries[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_property(Compiler *compiler, const Value *value, int property, Entry *entry) {
  PetscFunctionBeginUser;
  if (!value) PetscFunctionReturn(PETSC_SUCCESS);
  entry->property_origins[property] = value;
  PetscCall(read_timed_expression(compiler, value, &entry->material.properties[property]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_load(const Problem *problem, const char *density_key, const char *total_key, Entry *entry) {
  PetscFunctionBeginUser;
  if (total_key) PetscCall(refuse_together(entry->origin, density_key, total_key));
  entry->total = total_key ? value_find(entry->origin, total_key) : NULL;
  const Value *load = entry->total ? entry->total : value_find(entry->origin, density_key);
  if (!load) PetscFunctionReturn(PETSC_SUCCESS);
  if (is_elasticity(problem)) PetscCall(require_list(load, problem->dim, "components"));
  const Value *item = is_elasticity(problem) ? load->first : load;
  for (int c = 0; c < component_count(problem); c++, item = item->next) {
    PetscCall(read_property(problem->compiler, item, SOURCE + c, entry));
    const Expression *read = &entry->material.properties[SOURCE + c];
    if (entry->total && (expression_uses(read, OP_X) || expression_uses(read, OP_Y) || expression_uses(read, OP_Z)))
      RefuseValue(item, " %s", "cannot depend on x, y or z");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode require_complete(const Entry *entry) {
  PetscFunctionBeginUser;
  if (entry->missing_key) RefuseValue(entry->origin, " needs the key \"%s\"", entry->missing_key);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_materials(Problem *problem) {
  PetscFunctionBeginUser;
  Value *section = value_find(problem->document.root, "materials"), *added;
  if (section->count == 0) PetscCall(key_or_default(&problem->document, section, "default", "{}", &added));
  const EntryReader *reader = reader_of(is_elasticity(problem));
  Entry *fallback;
  PetscCall(read_entries(problem, section, &problem->materials, &fallback));
  FOR_EACH_ITEM (item, section)
    if (reader->fill_defaults && (!fallback || item == fallback->origin))
      PetscCall(reader->fill_defaults(problem, item));
  if (fallback) PetscCall(reader->read_material(problem, fallback));
  if (fallback && section->count == 1) PetscCall(require_complete(fallback));
  for (int m = 0; m < problem->materials.count; m++) {
    Entry *entry = &problem->materials.entries[m];
    if (entry == fallback) continue;
    if (fallback) {
      entry->material = fallback->material;
      memcpy(entry->property_origins, fallback->property_origins, sizeof entry->property_origins);
    }
    if (fallback && fallback->total && !value_find(entry->origin, "source") && !value_find(entry->origin, "power"))
      RefuseValue(entry->origin, " %s",
                  "needs a source or power of its own: the default's power is a total, which cannot be inherited");
    PetscCall(reader->read_material(problem, entry));
    PetscCall(require_complete(entry));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *priority = value_find(entry->origin, "priority");
  PetscCall(reader_of(is_elasticity(problem))->read_boundary(problem, entry));
  const bool fixes = entry->value_origins[0] || entry->value_origins[1] || entry->value_origins[2];
  for (int p = 0; p < PROPERTY_COUNT; p++) entry->is_loaded |= entry->property_origins[p] != NULL;
  if (priority && !fixes) RefuseValue(priority, " %s", "settles conflicts between values, and this entry has none");
  if (priority) PetscCall(read_integer(problem->compiler, priority, -1000000000, 1000000000, &entry->priority));
  entry->role = fixes ? ROLE_FIXED : entry->is_loaded ? ROLE_LOADED : ROLE_REPORTED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_boundaries(Problem *problem) {
  PetscFunctionBeginUser;
  Entry *fallback;
  PetscCall(read_entries(problem, value_find(problem->document.root, "boundaries"), &problem->boundaries, &fallback));
  for (int b = 0; b < problem->boundaries.count; b++)
    PetscCall(read_boundary(problem, &problem->boundaries.entries[b]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
