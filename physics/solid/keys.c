#include "physics/solid/keys.h"
#include "physics/solid/loads/accelerations.h"
#include "physics/solid/material/elastic_constants.h"
#include "physics/solid/material/nonlinear_laws.h"
#include "problem/entries/ramp.h"
#include "problem/values.h"
#include "problem/warnings.h"
#include <strings.h>

/* clang-format off */
static const Key rotation_keys[] = {
    {"rpm", SCALAR, .help = "Turns in 60 units of time."},
    {"axis", VECTOR, .help = "Its direction, in 3D."},
    {"through", VECTOR, .help = "A point of the axis; the origin if left out."},
    {0}};
static const Key loading_keys[] = {
  {"steps", SCALAR, "How many; a step that fails is cut into shorter ones.", .fallback = "10"},
  {"end", SCALAR, "t runs from 0 to this. Loads that do not use t grow as t / end.", .fallback = "1"},
  {"checkpoint_every", SCALAR, "Steps between checkpoints.", .fallback = "100"},
  {0}};

static const Key problem_keys[] = {
    {"gravity", VECTOR, .help = "Elasticity: an acceleration, which acts on density."},
    {"rotation", SECTION, "Elasticity: the body spins steadily, which loads its density.", .keys = rotation_keys},
  {"deformation", CHOICE, "Elasticity: large finds the equilibrium of the deformed body.", .choices = deformation_choices},
  {"loading", SECTION, "Elasticity: applies the loads in steps.", .keys = loading_keys},
    {0}};
static const Key material_keys[] = {
    {"density", SCALAR, .help = "Mass for each volume."},
    {"youngs_modulus", SCALAR_OR_LIST, .help = "Elasticity: positive; or one along each axis."},
    {"shear_modulus", SCALAR_OR_LIST, .help = "Elasticity: of an orthotropic material, for the planes 12, 13 and 23."},
    {"poisson_ratio", SCALAR_OR_LIST, .help = "Elasticity: between -1 and 0.5; or for the pairs 12, 13 and 23."},
    {"body_force", VECTOR, .help = "Elasticity: force for each volume."},
    {"thermal_expansion", SCALAR_OR_LIST, .help = "Elasticity: strain for each degree above the state that is free of stress."},
    {"temperature_change", SCALAR, .help = "Elasticity: from the state that is free of stress."},
  {"model", CHOICE, "Elasticity: the law of a large deformation; st_venant if left out.", .choices = model_choices},
  {"yield_stress", SCALAR, .help = "Elasticity: of von Mises plasticity; it may depend on plastic_strain."},
    {0}};
static const Key spring_keys[] = {
    {"normal", SCALAR, "Across the face.", .fallback = "0"},
    {"tangential", SCALAR, "Along the face.", .fallback = "0"},
    {0}};
static const Key boundary_keys[] = {
    {"slide", BOOLEAN, .help = "Elasticity: no normal motion, and no friction."},
    {"spring", SCALAR_OR_SECTION, "Elasticity: traction for each displacement.", .keys = spring_keys},
    {"displacement", VECTOR, .help = "Elasticity: a value or free for each component."},
    {"traction", VECTOR, .help = "Elasticity: force for each area."},
    {"force", VECTOR, .help = "Elasticity: the total of traction, spread evenly."},
    {"pressure", SCALAR, .help = "Elasticity: along the normal; positive pushes on the body."},
    {"moment", SCALAR_OR_LIST, .help = "Elasticity: a total, which is carried to the faces as a linear traction."},
    {"at", VECTOR, .help = "Elasticity: the point at which force acts, and that the moment is reported about."},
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
  PetscCall(read_deformation(reader));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* From this Poisson ratio on, elements of each low degree are too stiff by a percent or more on common meshes. */
static const double locking_ratios[MAX_DEGREE + 1] = {[1] = 0.45, [2] = 0.49, [3] = 0.499};

static void warn_of_locking(const ProblemReader *reader, const Entry *entry) {
  const Value *origin = value_find(entry->origin, "poisson_ratio");
  const double ratio = entry->material.properties[POISSON_RATIO].constant, limit = locking_ratios[reader->degree];
  if (origin && origin->kind != VALUE_LIST && reader->law != LAW_HOOKE_PLANE_STRESS && limit > 0 && ratio >= limit &&
      ratio < 0.5)
    warn(WARNING_LOCKING,
         "%s is %g, so near 0.5 that elements of degree %d may lock: they bend too little and their stresses "
         "oscillate; use degree 4 or more",
         value_label(origin).text, ratio, reader->degree);
}

static PetscErrorCode read_coupled_temperature(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *given = value_find(entry->origin, "temperature_change");
  Value *reference;
  double free_of_stress;
  const Value *time = value_find(reader->document->root, "time");
  if (time && value_find(time, "initial")->is_fallback)
    RefuseValue(time, " %s", "needs the key \"initial\", since the stress depends on it");
  if (given) RefuseValue(given, " %s", "cannot stand with thermoelasticity, which solves for the temperature");
  PetscCall(require_key(reader->document->root, "reference_temperature", &reference));
  PetscCall(read_number(reader->compiler, reference, &free_of_stress));
  PetscCall(read_formula(reader, reference, TEMPERATURE_CHANGE, entry, "T - (%.17g)", free_of_stress));
  if (!entry->material.properties[TEMPERATURE_CHANGE].uses_field)
    RefuseValue(value_find(reader->document->root, "equation"), " %s",
                "needs T for the temperature, so give your own T another name");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_ramped_load(const ProblemReader *reader, const char *density_key, const char *total_key,
                                       Entry *entry) {
  PetscFunctionBeginUser;
  PetscCall(read_load(reader, density_key, total_key, entry));
  for (int c = 0; c < reader->dim && (entry->total || value_find(entry->origin, density_key)); c++)
    PetscCall(ramp_property(reader, entry->property_origins[SOURCE + c], SOURCE + c, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_material(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  PetscCall(read_elastic_constants(reader, inherited, entry));
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "density"), DENSITY, entry));
  PetscCall(
      read_property(reader->compiler, value_find(entry->origin, "temperature_change"), TEMPERATURE_CHANGE, entry));
  if (reader->is_coupled) PetscCall(read_coupled_temperature(reader, entry));
  PetscCall(ramp_property(reader, value_find(entry->origin, "temperature_change"), TEMPERATURE_CHANGE, entry));
  PetscCall(read_ramped_load(reader, "body_force", NULL, entry));
  PetscCall(add_inertial_force(reader, own_or_inherited(inherited, entry, "body_force"), entry));
  const Value *const *origins = entry->property_origins;
  entry->missing_key = !origins[MODULUS]                                    ? "youngs_modulus"
                       : !origins[POISSON_RATIO]                            ? "poisson_ratio"
                       : origins[TEMPERATURE_CHANGE] && !origins[EXPANSION] ? "thermal_expansion"
                       : (has_acceleration(reader) || value_find(reader->document->root, "modes")) && !origins[DENSITY]
                           ? "density"
                           : NULL;
  PetscCall(read_nonlinear_law(reader, inherited, entry));
  warn_of_locking(reader, entry);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A single part is no list. */
static PetscErrorCode read_remote_parts(const ProblemReader *reader, const Value *load, int count, Expression *parts) {
  PetscFunctionBeginUser;
  if (count > 1) PetscCall(require_list(load, count, "components"));
  const Value *item = count > 1 ? load->first : load;
  for (int k = 0; k < count; k++, item = item->next) {
    PetscCall(read_ramped(reader, item, &parts[k]));
    if (expression_varies_in_space(&parts[k])) RefuseValue(item, " %s", "cannot depend on x, y or z");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_remote_load(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *force = value_find(entry->origin, "force"), *moment = value_find(entry->origin, "moment"),
              *at = value_find(entry->origin, "at");
  if (at) PetscCall(read_point(reader->compiler, at, reader->dim, entry->pivot));
  if (!moment && !(force && at)) PetscFunctionReturn(PETSC_SUCCESS);
  if (reader->is_axisymmetric)
    RefuseValue(moment ? moment : at, " %s", "cannot load an axisymmetric body; use a 3D mesh");
  PetscCall(refuse_together(entry->origin, "traction", "moment"));
  if (force && !at)
    RefuseValue(entry->origin, " %s",
                "has a force and a moment, so it needs the key \"at\" for the point where the force acts");
  if (force) PetscCall(read_remote_parts(reader, force, reader->dim, entry->force));
  if (moment)
    PetscCall(read_remote_parts(reader, moment, reader->dim == 2 ? 1 : 3, &entry->moment[reader->dim == 2 ? 2 : 0]));
  entry->is_remote = true;
  entry->total = force ? force : moment;
  for (int c = 0; c < reader->dim; c++) entry->property_origins[SOURCE + c] = entry->total;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_soft_supports(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *slide = value_find(entry->origin, "slide"), *spring = value_find(entry->origin, "spring");
  Material *material = &entry->material;
  if (slide) PetscCall(read_boolean(slide, &material->slides));
  entry->is_loaded |= material->slides;
  material->has_springs = spring;
  for (int k = 0; spring && k < 2; k++) {
    const int property = k ? REACTION : NORMAL_SPRING;
    entry->property_origins[property] = spring->kind == VALUE_MAP ? value_find(spring, spring_keys[k].name) : spring;
    PetscCall(read_expression(reader->compiler, entry->property_origins[property], &material->properties[property]));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *displacement = value_find(entry->origin, "displacement");
  entry->material.is_large = reader->is_large;
  PetscCall(read_ramped_load(reader, "traction", "force", entry));
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "pressure"), PRESSURE, entry));
  if (entry->material.properties[PRESSURE].uses_field)
    RefuseValue(entry->property_origins[PRESSURE], " cannot depend on %s", compiler_field_name(reader->compiler));
  PetscCall(ramp_property(reader, entry->property_origins[PRESSURE], PRESSURE, entry));
  PetscCall(read_remote_load(reader, entry));
  PetscCall(read_soft_supports(reader, entry));
  if (displacement) PetscCall(require_list(displacement, reader->dim, "components, each a value or free"));
  int component = 0;
  FOR_EACH_ITEM (item, displacement) {
    if (item->kind != VALUE_SCALAR || strcasecmp(item->text, "free") != 0) {
      entry->value_origins[component] = item;
      PetscCall(read_ramped(reader, item, &entry->values[component]));
    }
    component++;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *const result_keys[] = {"peak_stress",
                                          "max_principal",
                                          "min_principal",
                                          "max_von_mises",
                                          "max_plastic_strain",
                                          "max_strain",
                                          "max_rotation",
                                          "stiffening",
                                          "singular",
                                          "away",
                                          "force",
                                          "moment",
                                          "stress",
                                          "stress_in_axes",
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

                                      .problem_keys = problem_keys,
                                      .material_keys = material_keys,
                                      .boundary_keys = boundary_keys,
                                      .memory_name = "plastic_strain",
                                      .find_stepped_key = find_nonlinear_key,
                                      .read_settings = read_plane,
                                      .read_material = read_material,
                                      .read_boundary = read_boundary,
                                      .result_keys = result_keys,
                                      .boundary_loads = "traction, force and pressure",
                                      .unjoined = "free of",
                                      .transmitted = "forces"};
