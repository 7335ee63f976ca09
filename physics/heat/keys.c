/* The keys of diffusion in `materials` and `boundaries`. */
#include "problem/entries.h"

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
  material->law = value->kind == VALUE_LIST ? CONDUCTS_BY_TENSOR : CONDUCTS_EVENLY;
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

static void note_timed_load(Material *material) {
  const Expression *properties = material->properties;
  material->has_timed_load =
      expression_uses(&properties[SOURCE], OP_TIME) || expression_uses(&properties[AMBIENT], OP_TIME) ||
      (!expression_is_zero(&properties[AMBIENT]) && expression_uses(&properties[REACTION], OP_TIME));
}

static PetscErrorCode read_material(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *conductivity = value_find(entry->origin, "conductivity");
  if (conductivity) PetscCall(read_conductivity(problem->compiler, conductivity, problem->dim, entry));
  PetscCall(read_property(problem->compiler, value_find(entry->origin, "reaction"), REACTION, entry));
  PetscCall(read_property(problem->compiler, value_find(entry->origin, "capacity"), CAPACITY, entry));
  PetscCall(read_load(problem, "source", "power", entry));
  entry->material.capacity_weight = usual_weight(problem);
  note_timed_load(&entry->material);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A real capacity is in the millions, so the default beside one is most likely an oversight. */
static void warn_of_forgotten_capacity(const Value *material) {
  if (value_find(material, "capacity")) return;
  FOR_EACH_ITEM (other, material->parent) {
    const Value *capacity = value_find(other, "capacity");
    if (!capacity || (capacity->text && strcmp(capacity->text, "1") == 0)) continue;
    warn("%s gives no capacity and takes 1, though %s gives one", value_label(material).text, value_path(other).text);
    return;
  }
}

static PetscErrorCode fill_defaults(Problem *problem, Value *material) {
  PetscFunctionBeginUser;
  Document *document = &problem->document;
  Value *added;
  if (problem->time.origin) warn_of_forgotten_capacity(material);
  PetscCall(key_or_default(document, material, "conductivity", "1", &added));
  PetscCall(key_or_default(document, material, "reaction", "0", &added));
  if (problem->time.origin) PetscCall(key_or_default(document, material, "capacity", "1", &added));
  if (!value_find(material, "power")) PetscCall(key_or_default(document, material, "source", "0", &added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *origin = entry->origin, *convection = value_find(origin, "convection");
  PetscCall(refuse_together(origin, "value", "flux"));
  PetscCall(refuse_together(origin, "value", "power"));
  PetscCall(refuse_together(origin, "value", "convection"));
  PetscCall(read_load(problem, "flux", "power", entry));
  if (convection) {
    Value *coefficient, *ambient;
    PetscCall(require_key(convection, "coefficient", &coefficient));
    PetscCall(require_key(convection, "ambient", &ambient));
    PetscCall(read_property(problem->compiler, coefficient, REACTION, entry));
    PetscCall(read_property(problem->compiler, ambient, AMBIENT, entry));
  }
  note_timed_load(&entry->material);
  entry->value_origins[0] = value_find(origin, "value");
  if (entry->value_origins[0])
    PetscCall(read_timed_expression(problem->compiler, entry->value_origins[0], entry->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const EntryReader diffusion_reader = {"diffusion",
                                      (const char *const[]){"conductivity", "reaction", "capacity", "source", "power",
                                                            "value", "flux", "convection", NULL},
                                      fill_defaults, read_material, read_boundary};
