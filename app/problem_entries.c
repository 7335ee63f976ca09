/* The `materials` and `boundaries` sections of the problem file. */
#include "app/problem.h"
#include "app/settings.h"
#include <strings.h>

static PetscErrorCode refuse_together(const Value *entry, const char *first, const char *second) {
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

static PetscErrorCode read_entries(Problem *problem, const Value *section, Entries *list, Entry **fallback) {
  PetscFunctionBeginUser;
  const Value **items;
  *list = (Entries){.count = section->count, .origin = section};
  *fallback = NULL;
  PetscCall(value_sort_items(&problem->document, section, &items));
  PetscCall(document_allocate(&problem->document, (size_t)list->count * sizeof(Entry), &list->entries));
  for (int i = 0; i < list->count; i++) {
    PetscCall(read_selection(problem->compiler, items[i], &list->entries[i]));
    if (!list->entries[i].is_default) continue;
    if (*fallback) RefuseValue(items[i], " repeats the key \"%s\"", (*fallback)->name);
    *fallback = &list->entries[i];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_property(Compiler *compiler, const Value *value, int property, Entry *entry) {
  PetscFunctionBeginUser;
  if (!value) PetscFunctionReturn(PETSC_SUCCESS);
  entry->property_origins[property] = value;
  PetscCall(read_expression(compiler, value, &entry->material.properties[property]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A density under `key`, or its total under `power`. */
static PetscErrorCode read_load(Compiler *compiler, const char *key, Entry *entry) {
  PetscFunctionBeginUser;
  PetscCall(refuse_together(entry->origin, key, "power"));
  PetscCall(read_property(compiler, value_find(entry->origin, key), SOURCE, entry));
  entry->power = value_find(entry->origin, "power");
  if (!entry->power) PetscFunctionReturn(PETSC_SUCCESS);
  entry->material.properties[SOURCE] = (Expression){0};
  entry->property_origins[SOURCE] = entry->power;
  PetscCall(read_number(compiler, entry->power, &entry->material.properties[SOURCE].constant));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_matrix_row(Compiler *compiler, const Value *row, int a, int dim, Entry *entry) {
  PetscFunctionBeginUser;
  PetscCall(require_list(row, dim, "values in each row"));
  int b = 0;
  FOR_EACH_ITEM (item, row) {
    const int property = CONDUCTIVITY + symmetric_index(a, b);
    const Expression mirror = entry->material.properties[property];
    PetscCall(read_property(compiler, item, property, entry));
    if (b < a && !expressions_match(&mirror, &entry->material.properties[property]))
      RefuseValue(item, " must be symmetric: write the same in row %d, column %d as in row %d, column %d", a + 1, b + 1,
                  b + 1, a + 1);
    b++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_conductivity(Compiler *compiler, const Value *value, int dim, Entry *entry) {
  PetscFunctionBeginUser;
  Material *material = &entry->material;
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) {
    material->properties[CONDUCTIVITY + k] = (Expression){0};
    entry->property_origins[CONDUCTIVITY + k] = value;
  }
  material->conduction = value->kind == VALUE_LIST ? CONDUCTS_BY_TENSOR : CONDUCTS_EVENLY;
  if (value->kind != VALUE_LIST) PetscFunctionReturn(read_property(compiler, value, CONDUCTIVITY, entry));
  PetscCall(require_list(value, dim, "values (the diagonal) or rows"));
  int a = 0;
  FOR_EACH_ITEM (item, value) {
    if (value->first->kind == VALUE_LIST)
      PetscCall(read_matrix_row(compiler, item, a, dim, entry));
    else
      PetscCall(read_property(compiler, item, CONDUCTIVITY + symmetric_index(a, a), entry));
    a++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Over what the entry has inherited. */
static PetscErrorCode read_material(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *conductivity = value_find(entry->origin, "conductivity");
  if (conductivity) PetscCall(read_conductivity(problem->compiler, conductivity, problem->dim, entry));
  PetscCall(read_property(problem->compiler, value_find(entry->origin, "reaction"), REACTION, entry));
  PetscCall(read_load(problem->compiler, "source", entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_material_defaults(Document *document, Value *material) {
  PetscFunctionBeginUser;
  Value *added;
  PetscCall(key_or_default(document, material, "conductivity", "1", &added));
  PetscCall(key_or_default(document, material, "reaction", "0", &added));
  if (!value_find(material, "power")) PetscCall(key_or_default(document, material, "source", "0", &added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_materials(Problem *problem) {
  PetscFunctionBeginUser;
  Value *section = value_find(problem->document.root, "materials"), *added;
  if (section->count == 0) PetscCall(key_or_default(&problem->document, section, "default", "{}", &added));
  Entry *fallback;
  PetscCall(read_entries(problem, section, &problem->materials, &fallback));
  FOR_EACH_ITEM (item, section)
    if (!fallback || item == fallback->origin) PetscCall(fill_material_defaults(&problem->document, item));
  if (fallback) PetscCall(read_material(problem, fallback));
  for (int m = 0; m < problem->materials.count; m++) {
    Entry *entry = &problem->materials.entries[m];
    if (entry == fallback) continue;
    if (fallback) {
      entry->material = fallback->material;
      memcpy(entry->property_origins, fallback->property_origins, sizeof entry->property_origins);
    }
    if (fallback && fallback->power && !value_find(entry->origin, "source") && !value_find(entry->origin, "power"))
      RefuseValue(entry->origin, " %s",
                  "needs a source or power of its own: the default's power is a total, which cannot be inherited");
    PetscCall(read_material(problem, entry));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(Compiler *compiler, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *origin = entry->origin, *convection = value_find(origin, "convection"),
              *priority = value_find(origin, "priority");
  PetscCall(refuse_together(origin, "value", "flux"));
  PetscCall(refuse_together(origin, "value", "power"));
  PetscCall(refuse_together(origin, "value", "convection"));
  PetscCall(read_load(compiler, "flux", entry));
  if (convection) {
    Value *coefficient, *ambient;
    PetscCall(require_key(convection, "coefficient", &coefficient));
    PetscCall(require_key(convection, "ambient", &ambient));
    PetscCall(read_property(compiler, coefficient, REACTION, entry));
    PetscCall(read_property(compiler, ambient, AMBIENT, entry));
  }
  entry->value_origin = value_find(origin, "value");
  if (entry->value_origin) PetscCall(read_expression(compiler, entry->value_origin, &entry->value));
  if (priority && !entry->value_origin)
    RefuseValue(priority, " %s", "settles conflicts between values, and this entry has none");
  if (priority) PetscCall(read_integer(compiler, priority, -1000000000, 1000000000, &entry->priority));
  entry->role = entry->value_origin                             ? ROLE_FIXED
                : convection || entry->property_origins[SOURCE] ? ROLE_LOADED
                                                                : ROLE_REPORTED;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_boundaries(Problem *problem) {
  PetscFunctionBeginUser;
  Entry *fallback;
  PetscCall(read_entries(problem, value_find(problem->document.root, "boundaries"), &problem->boundaries, &fallback));
  for (int b = 0; b < problem->boundaries.count; b++)
    PetscCall(read_boundary(problem->compiler, &problem->boundaries.entries[b]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
