#include "physics/solid/material/elastic_constants.h"
#include "problem/entries/axes.h"
#include "problem/values.h"

static bool is_list(const Value *value) { return value && value->kind == VALUE_LIST; }

/* A single value stands for all three. */
static PetscErrorCode read_three(const ProblemReader *reader, const Value *value, const char *of_what, int first,
                                 Entry *entry) {
  PetscFunctionBeginUser;
  if (is_list(value)) PetscCall(require_list(value, 3, of_what));
  const Value *item = is_list(value) ? value->first : value;
  for (int k = 0; k < 3; k++) {
    entry->material.properties[first + k] = (Expression){0};
    entry->property_origins[first + k] = NULL;
    if (k == 0 || entry->material.is_orthotropic) PetscCall(read_property(reader->compiler, item, first + k, entry));
    if (is_list(value)) item = item->next;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_elastic_constants(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *young = own_or_inherited(inherited, entry, "youngs_modulus"),
              *ratio = own_or_inherited(inherited, entry, "poisson_ratio"),
              *expansion = own_or_inherited(inherited, entry, "thermal_expansion");
  /* A material with one modulus of its own does not take the default's shear moduli. */
  const bool has_own_young = value_find(entry->origin, "youngs_modulus") && !is_list(young);
  const Value *shear = own_or_inherited(has_own_young ? NULL : inherited, entry, "shear_modulus");
  AxesTexts axes;
  PetscCall(read_axes(reader, inherited, entry, &axes));
  entry->material.is_orthotropic = is_list(young) || is_list(ratio) || is_list(expansion) || shear || axes.origin;
  PetscCall(read_three(reader, young, "values, along the three axes", MODULUS, entry));
  PetscCall(read_three(reader, shear, "values, for the planes 12, 13 and 23", MODULUS + 3, entry));
  PetscCall(read_three(reader, ratio, "values, for the pairs 12, 13 and 23", POISSON_RATIO, entry));
  PetscCall(read_three(reader, expansion, "values, along the three axes", EXPANSION, entry));
  for (int k = 0; k < 6; k++)
    entry->material.properties[AXES + k] = (Expression){0}, entry->property_origins[AXES + k] = NULL;
  if (!entry->material.is_orthotropic || !young || !ratio) PetscFunctionReturn(PETSC_SUCCESS);
  if (!shear && (is_list(young) || is_list(ratio)))
    RefuseValue(entry->origin, " %s", "is orthotropic, so it needs the key \"shear_modulus\"");
  for (int k = 0; k < 3 && !shear; k++)
    PetscCall(read_formula(reader, young, MODULUS + 3 + k, entry, "(%s)/(2 + 2*(%s))", young->text, ratio->text));
  for (int k = 0; k < 6; k++)
    PetscCall(read_formula(reader, axes.origin ? axes.origin : young, AXES + k, entry, "%s", axes.texts[k / 3][k % 3]));
  PetscFunctionReturn(PETSC_SUCCESS);
}
