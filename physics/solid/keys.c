#include "physics/solid/keys.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include <strings.h>

/* clang-format off */
static const Key material_keys[] = {
    {"youngs_modulus", SCALAR, .help = "Elasticity: positive."},
    {"poisson_ratio", SCALAR, .help = "Elasticity: between -1 and 0.5."},
    {"body_force", VECTOR, .help = "Elasticity: force for each volume."},
    {"thermal_expansion", SCALAR, .help = "Elasticity: strain for each degree of temperature_change."},
    {"temperature_change", SCALAR, .help = "Elasticity: from the state that is free of stress."},
    {0}};
static const Key boundary_keys[] = {
    {"displacement", VECTOR, .help = "Elasticity: a value or free for each component."},
    {"traction", VECTOR, .help = "Elasticity: force for each area."},
    {"force", VECTOR, .help = "Elasticity: the total of traction, spread evenly."},
    {"pressure", SCALAR, .help = "Elasticity: along the normal; positive pushes on the body."},
    {"at", VECTOR, .help = "Elasticity: the point that the moment is reported about; otherwise the origin."},
    {0}};
/* clang-format on */

static PetscErrorCode read_plane(ProblemReader *reader) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root, *plane = value_find(root, "plane");
  int choice = 0;
  if (plane && reader->dim != 2) RefuseValue(plane, " %s", "is for elasticity in 2D only");
  if (!plane && reader->dim == 2)
    RefuseValue(value_find(root, "equation"), ": %s",
                "elasticity in 2D needs \"plane: stress\" (a thin plate) or \"plane: strain\" (a long body); a body of "
                "revolution has \"plane: axisymmetric\"");
  if (plane) PetscCall(read_choice(plane, plane_choices, &choice));
  reader->is_axisymmetric = choice == PLANE_AXISYMMETRIC;
  reader->law = choice == PLANE_STRESS    ? LAW_HOOKE_PLANE_STRESS
                : reader->is_axisymmetric ? LAW_HOOKE_AXISYMMETRIC
                                          : LAW_HOOKE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From this Poisson ratio on, elements of each low degree are too stiff by a percent or more on common meshes. */
static const double locking_ratios[MAX_DEGREE + 1] = {[1] = 0.45, [2] = 0.49, [3] = 0.499};

static void warn_of_locking(const ProblemReader *reader, const Entry *entry) {
  const Value *origin = value_find(entry->origin, "poisson_ratio");
  const double ratio = entry->material.properties[POISSON_RATIO].constant, limit = locking_ratios[reader->degree];
  if (origin && reader->law != LAW_HOOKE_PLANE_STRESS && limit > 0 && ratio >= limit && ratio < 0.5)
    warn(WARNING_LOCKING,
         "%s is %g, so near 0.5 that elements of degree %d may lock: they bend too little and their stresses "
         "oscillate; use degree 4 or more",
         value_label(origin).text, ratio, reader->degree);
}

static PetscErrorCode read_material(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  (void)inherited;
  static const struct {
    const char *key;
    Property property;
  } scalars[] = {{"youngs_modulus", MODULUS},
                 {"poisson_ratio", POISSON_RATIO},
                 {"thermal_expansion", EXPANSION},
                 {"temperature_change", TEMPERATURE_CHANGE}};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(scalars); k++)
    PetscCall(read_property(reader->compiler, value_find(entry->origin, scalars[k].key), scalars[k].property, entry));
  PetscCall(read_load(reader, "body_force", NULL, entry));
  const Value *const *origins = entry->property_origins;
  entry->missing_key = !origins[MODULUS]                                    ? "youngs_modulus"
                       : !origins[POISSON_RATIO]                            ? "poisson_ratio"
                       : origins[TEMPERATURE_CHANGE] && !origins[EXPANSION] ? "thermal_expansion"
                                                                            : NULL;
  warn_of_locking(reader, entry);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *displacement = value_find(entry->origin, "displacement"), *pivot = value_find(entry->origin, "at");
  if (pivot) PetscCall(read_point(reader->compiler, pivot, reader->dim, entry->pivot));
  PetscCall(read_load(reader, "traction", "force", entry));
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "pressure"), PRESSURE, entry));
  if (displacement) PetscCall(require_list(displacement, reader->dim, "components, each a value or free"));
  int component = 0;
  FOR_EACH_ITEM (item, displacement) {
    if (item->kind != VALUE_SCALAR || strcasecmp(item->text, "free") != 0) {
      entry->value_origins[component] = item;
      PetscCall(read_expression(reader->compiler, item, &entry->values[component]));
    }
    component++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *const result_keys[] = {"peak_stress",
                                          "max_principal",
                                          "min_principal",
                                          "max_von_mises",
                                          "singular",
                                          "away",
                                          "force",
                                          "moment",
                                          "stress",
                                          "von_mises",
                                          "xx",
                                          "yy",
                                          "zz",
                                          "xy",
                                          "yz",
                                          "xz",
                                          "membrane",
                                          "bending",
                                          "membrane_plus_bending",
                                          "from",
                                          "to",
                                          NULL};

const Equation elasticity_equation = {.name = "elasticity",
                                      .is_vector = true,

                                      .material_keys = material_keys,
                                      .boundary_keys = boundary_keys,
                                      .read_settings = read_plane,
                                      .read_material = read_material,
                                      .read_boundary = read_boundary,
                                      .result_keys = result_keys,
                                      .boundary_loads = "traction, force and pressure",
                                      .unjoined = "free of",
                                      .transmitted = "forces"};
