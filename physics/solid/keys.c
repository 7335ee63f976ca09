/* The keys of elasticity in `materials` and `boundaries`. */
#include "problem/entries.h"
#include <strings.h>

/* From this Poisson ratio on, elements of each low degree are too stiff by a percent or more on common meshes. */
static const double locking_ratios[MAX_DEGREE + 1] = {[1] = 0.45, [2] = 0.49, [3] = 0.499};

static void warn_of_locking(const Problem *problem, const Entry *entry) {
  const Value *origin = value_find(entry->origin, "poisson_ratio");
  const double ratio = entry->material.properties[POISSON_RATIO].constant, limit = locking_ratios[problem->degree];
  if (origin && problem->law == ELASTIC && limit > 0 && ratio >= limit && ratio < 0.5)
    warn("%s is %g, so near 0.5 that elements of degree %d may lock: they bend too little and their stresses "
         "oscillate; use degree 4 or more",
         value_label(origin).text, ratio, problem->degree);
}

static PetscErrorCode read_material(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  static const struct {
    const char *key;
    Property property;
  } scalars[] = {{"youngs_modulus", MODULUS},
                 {"poisson_ratio", POISSON_RATIO},
                 {"thermal_expansion", EXPANSION},
                 {"temperature_change", TEMPERATURE_CHANGE}};
  entry->material.law = problem->law;
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(scalars); k++)
    PetscCall(read_property(problem->compiler, value_find(entry->origin, scalars[k].key), scalars[k].property, entry));
  PetscCall(read_load(problem, "body_force", NULL, entry));
  const Value *const *origins = entry->property_origins;
  entry->missing_key = !origins[MODULUS]                                    ? "youngs_modulus"
                       : !origins[POISSON_RATIO]                            ? "poisson_ratio"
                       : origins[TEMPERATURE_CHANGE] && !origins[EXPANSION] ? "thermal_expansion"
                                                                            : NULL;
  warn_of_locking(problem, entry);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const Problem *problem, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *displacement = value_find(entry->origin, "displacement");
  PetscCall(read_load(problem, "traction", "force", entry));
  PetscCall(read_property(problem->compiler, value_find(entry->origin, "pressure"), PRESSURE, entry));
  if (displacement) PetscCall(require_list(displacement, problem->dim, "components, each a value or free"));
  int component = 0;
  FOR_EACH_ITEM (item, displacement) {
    if (item->kind != VALUE_SCALAR || strcasecmp(item->text, "free") != 0) {
      entry->value_origins[component] = item;
      PetscCall(read_expression(problem->compiler, item, &entry->values[component]));
    }
    component++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

const EntryReader elasticity_reader = {"elasticity",
                                       (const char *const[]){"youngs_modulus", "poisson_ratio", "body_force",
                                                             "thermal_expansion", "temperature_change", "displacement",
                                                             "traction", "force", "pressure", NULL},
                                       NULL, read_material, read_boundary};
