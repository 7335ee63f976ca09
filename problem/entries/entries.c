#include "problem/entries/entries.h"
#include "problem/values.h"
#include <strings.h>

static PetscErrorCode read_near_points(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  enum { MOST_POINTS = 1000 };
  const Value *near = entry->near;
  PetscCall(refuse_together(entry->origin, "near", "where"));
  PetscCall(refuse_together(entry->origin, "near", "groups"));
  if (entry->is_default)
    RefuseValue(entry->origin, " %s", "takes all that no other entry selects, so it cannot have near");
  const bool is_list = near->kind == VALUE_LIST && near->first && near->first->kind == VALUE_LIST;
  if (near->count > MOST_POINTS) RefuseValue(near, " has more than the limit of %d points", MOST_POINTS);
  PetscCall(document_allocate(reader->document, (size_t)(is_list ? near->count : 1) * sizeof(double[3]),
                              &entry->near_points));
  for (const Value *point = is_list ? near->first : near; point; point = is_list ? point->next : NULL)
    PetscCall(read_point(reader->compiler, point, reader->dim, entry->near_points[entry->near_count++]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_selection(const ProblemReader *reader, const Value *origin, Entry *entry) {
  PetscFunctionBeginUser;
  *entry = (Entry){.name = origin->key,
                   .origin = origin,
                   .where = value_find(origin, "where"),
                   .groups = value_find(origin, "groups"),
                   .near = value_find(origin, "near"),
                   .is_default = strcasecmp(origin->key, "default") == 0};
  PetscCall(refuse_together(origin, "groups", "where"));
  if (entry->is_default && (entry->where || entry->groups))
    RefuseValue(origin, " %s", "takes all that no other entry selects, so it cannot have groups or where");
  if (entry->where) PetscCall(read_expression(reader->compiler, entry->where, &entry->condition));
  if (entry->near) PetscCall(read_near_points(reader, entry));
  if (!entry->groups) PetscFunctionReturn(PETSC_SUCCESS);
  const char *name;
  FOR_EACH_LISTED (group, entry->groups) PetscCall(read_text(group, &name));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_selections(const ProblemReader *reader, bool of_materials, Entries *list, Entry **fallback) {
  PetscFunctionBeginUser;
  const Value *section = value_find(reader->document->root, of_materials ? "materials" : "boundaries"), **items;
  *list = (Entries){.count = section->count, .origin = section};
  *fallback = NULL;
  PetscCall(value_sort_items(reader->document, section, &items));
  PetscCall(document_allocate(reader->document, (size_t)list->count * sizeof(Entry), &list->entries));
  for (int i = 0; i < list->count; i++) {
    PetscCall(read_selection(reader, items[i], &list->entries[i]));
    if (!list->entries[i].is_default) continue;
    if (*fallback) RefuseValue(items[i], " repeats the key \"%s\"", (*fallback)->name);
    *fallback = &list->entries[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_material(const ProblemReader *reader, const Equation *equation, const Entry *inherited,
                                    Entry *entry) {
  PetscFunctionBeginUser;
  entry->material = (Material){.law = reader->law, .capacity_weight = reader->capacity_weight};
  if (inherited) {
    entry->material = inherited->material;
    memcpy(entry->property_origins, inherited->property_origins, sizeof entry->property_origins);
  }
  PetscCall(equation->read_material(reader, inherited, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_materials(const ProblemReader *reader, const Equation *equation, Entries *materials) {
  PetscFunctionBeginUser;
  Value *section = value_find(reader->document->root, "materials"), *added;
  if (section->count == 0) PetscCall(key_or_default(reader->document, section, "default", "{}", &added));
  Entry *fallback;
  PetscCall(read_selections(reader, true, materials, &fallback));
  FOR_EACH_ITEM (item, section)
    if (equation->fill_defaults && (!fallback || item == fallback->origin))
      PetscCall(equation->fill_defaults(reader, item));
  if (fallback) PetscCall(read_material(reader, equation, NULL, fallback));
  if (fallback && section->count == 1) PetscCall(require_complete(fallback));
  for (Entry *entry = materials->entries; entry < materials->entries + materials->count; entry++) {
    if (entry == fallback) continue;
    PetscCall(read_material(reader, equation, fallback, entry));
    PetscCall(require_complete(entry));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const ProblemReader *reader, const Equation *equation, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *priority = value_find(entry->origin, "priority");
  PetscCall(equation->read_boundary(reader, entry));
  const bool fixes = entry->value_origins[0] || entry->value_origins[1] || entry->value_origins[2];
  for (int p = 0; p < PROPERTY_COUNT; p++) entry->is_loaded |= entry->property_origins[p] != NULL;
  if (priority && !fixes && !reader->is_coupled)
    RefuseValue(priority, " %s", "settles conflicts between values, and this entry has none");
  if (priority) PetscCall(read_integer(reader->compiler, priority, -1000000000, 1000000000, &entry->priority));
  entry->role = fixes ? ROLE_FIXED : entry->is_loaded ? ROLE_LOADED : ROLE_REPORTED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_boundaries(const ProblemReader *reader, const Equation *equation, Entries *boundaries) {
  PetscFunctionBeginUser;
  Entry *fallback;
  PetscCall(read_selections(reader, false, boundaries, &fallback));
  for (int b = 0; b < boundaries->count; b++) PetscCall(read_boundary(reader, equation, &boundaries->entries[b]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
