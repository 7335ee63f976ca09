#include "physics/solid/material/nonlinear_laws.h"
#include "problem/entries/loading.h"
#include "problem/values.h"

enum { SMALL, LARGE };
enum { ST_VENANT, NEO_HOOKE };
const char *const deformation_choices[] = {"small", "large", NULL};
const char *const model_choices[] = {"st_venant", "neo_hooke", NULL};

static PetscErrorCode is_large(const Value *root, bool *large) {
  PetscFunctionBeginUser;
  const Value *deformation = value_find(root, "deformation");
  int choice = SMALL;
  if (deformation) PetscCall(read_choice(deformation, deformation_choices, &choice));
  *large = choice == LARGE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_nonlinear_key(const Value *root, const Value **key) {
  PetscFunctionBeginUser;
  bool large = false;
  PetscCall(is_large(root, &large));
  *key = large ? value_find(root, "deformation") : NULL;
  FOR_EACH_ITEM (material, value_find(root, "materials"))
    if (!*key) *key = value_find(material, "yield_stress");
  if (!*key) *key = value_find(root, "loading");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_deformation(ProblemReader *reader) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root, *joints = value_find(root, "joints");
  if (!reader->loading) PetscFunctionReturn(PETSC_SUCCESS);
  const Value *asking = reader->loading->origin;
  PetscCall(is_large(root, &reader->is_large));
  if (reader->law == LAW_HOOKE_PLANE_STRESS && asking != reader->loading->section)
    RefuseValue(asking, " %s", "cannot stand with plane: stress; solve the plate in 3D, with one layer of cells");
  if (joints && joints->count > 0)
    RefuseValue(joints, " cannot stand with %s; mesh the parts so that they share their nodes",
                value_path(asking).text);
  if (reader->is_large && value_find(root, "rotation"))
    RefuseValue(value_find(root, "rotation"), " %s",
                "cannot stand with deformation: large, since its load does not follow the deformed radius");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode require_constant_properties(const ProblemReader *reader, const Entry *entry) {
  PetscFunctionBeginUser;
  for (int p = 0; p < PROPERTY_COUNT; p++) {
    const Expression *property = &entry->material.properties[p];
    const bool is_load = (p >= SOURCE && p < AMBIENT) || p == TEMPERATURE_CHANGE;
    if (property->uses_field && p != YIELD_STRESS)
      RefuseValue(entry->property_origins[p], " cannot depend on %s; only yield_stress can",
                  compiler_field_name(reader->compiler));
    if (!is_load && expression_uses(property, OP_TIME))
      RefuseValue(entry->property_origins[p], " %s", "cannot depend on t; only loads and displacements can");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_nonlinear_law(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *model = own_or_inherited(inherited, entry, "model"),
              *strength = own_or_inherited(inherited, entry, "yield_stress");
  Material *material = &entry->material;
  int choice = ST_VENANT;
  if (model) PetscCall(read_choice(model, model_choices, &choice));
  if (model && !reader->is_large) RefuseValue(model, " %s", "needs deformation: large");
  if (!reader->loading) PetscFunctionReturn(PETSC_SUCCESS);
  material->is_large = reader->is_large;
  material->is_neo_hookean = choice == NEO_HOOKE;
  PetscCall(read_property(reader->compiler, strength, YIELD_STRESS, entry));
  if (strength && !may_yield(material)) RefuseValue(strength, " %s", "must be positive, not 0");
  if (strength && material->is_neo_hookean)
    RefuseValue(strength, " cannot stand with model: neo_hooke in %s%s", value_path(entry->origin).text,
                value_find(entry->origin, "yield_stress") && value_find(entry->origin, "model")
                    ? ""
                    : ", which takes one of them from the default");
  if (material->is_orthotropic && (strength || material->is_neo_hookean))
    RefuseValue(strength ? strength : model, " is for an isotropic material, but %s is orthotropic",
                value_path(entry->origin).text);
  PetscCall(require_constant_properties(reader, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}
