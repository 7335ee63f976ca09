#include "physics/heat/keys.h"
#include "problem/entries/axes.h"
#include "problem/values.h"
#include <jansson.h>

/* clang-format off */
static const char *const unit_choices[] = {"celsius", "kelvin", NULL};
static const Key problem_keys[] = {
    {"temperature_unit", CHOICE, "Radiation needs to know where absolute zero is.", .choices = unit_choices},
    {"stefan_boltzmann", SCALAR, .help = "For radiation; 5.670374419e-8 if left out, which is in watts and meters."},
    {0}};
static const Key latent_keys[] = {
    {"amount", SCALAR, .help = "Heat for each volume."},
    {"from", SCALAR, .help = "The temperature at which melting begins."},
    {"to", SCALAR, .help = "The temperature at which it ends."},
    {0}};
static const Key material_keys[] = {
    {"conductivity", TENSOR, .help = "A scalar, a diagonal, or the rows of a symmetric matrix."},
    {"reaction", SCALAR, .help = "The factor of u in the equation."},
    {"capacity", SCALAR, .help = "Density times specific heat, in a problem with time."},
    {"density", SCALAR, .help = "Mass for each volume. With specific_heat, it takes the place of capacity."},
    {"specific_heat", SCALAR, .help = "Heat for each mass and degree."},
    {"latent_heat", SECTION, "Stored evenly between two temperatures, in a problem with time.", .keys = latent_keys},
    {"source", SCALAR, .help = "Heat for each volume."},
    {"power", SCALAR, .help = "A total, spread evenly, in place of source."},
    {"distribution", SCALAR, .help = "Spreads power in proportion to this expression."},
    {0}};
static const Key convection_keys[] = {
    {"coefficient", SCALAR, .help = "The heat transfer coefficient."},
    {"ambient", SCALAR, .help = "The temperature of the surroundings."},
    {0}};
static const Key radiation_keys[] = {
    {"emissivity", SCALAR, .help = "From 0 to 1."},
    {"ambient", SCALAR, .help = "The temperature of the surroundings."},
    {0}};
static const Key boundary_keys[] = {
    {"value", SCALAR, .help = "Fixes u."},
    {"flux", SCALAR, .help = "Heat for each area, positive into the body."},
    {"power", SCALAR, .help = "The total of flux, spread evenly."},
    {"distribution", SCALAR, .help = "Spreads power in proportion to this expression."},
    {"convection", SECTION, "Adds the flux coefficient (ambient - u).", .keys = convection_keys},
    {"radiation", SECTION, "Exchanges heat with surroundings that are large and uniform.", .keys = radiation_keys},
    {0}};
/* clang-format on */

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
  material->law = value->kind == VALUE_LIST ? LAW_FOURIER_TENSOR : LAW_FOURIER;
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

/* With the axes a and b, and b' for the part of b that is at right angles to a, the tensor is
 *   k3 I + (k1 - k3) a a^T / |a|^2 + (k2 - k3) b' b'^T / |b'|^2. */
static PetscErrorCode turn_conductivity(const ProblemReader *reader, const Value *diagonal, const AxesTexts *axes,
                                        Entry *entry) {
  PetscFunctionBeginUser;
  if (diagonal->first->kind == VALUE_LIST)
    RefuseValue(diagonal, " %s", "must be a list of the values along the axes, since the material has axes");
  const char *const *a = axes->texts[0], *const *b = axes->texts[1], *last = diagonal->last->text;
  json_t *square = json_sprintf("((%s)^2 + (%s)^2 + (%s)^2)", a[0], a[1], a[2]), *across[3];
  const char *aa = json_string_value(square), *c[3];
  for (int d = 0; d < 3; d++) {
    across[d] = json_sprintf("((%s) - (%s)*((%s)*(%s) + (%s)*(%s) + (%s)*(%s))/%s)", b[d], a[d], a[0], b[0], a[1], b[1],
                             a[2], b[2], aa);
    c[d] = json_string_value(across[d]);
  }
  PetscErrorCode code = PETSC_SUCCESS;
  for (int i = 0; i < reader->dim; i++)
    for (int j = 0; j <= i && !code; j++)
      code = read_formula(reader, axes->origin, CONDUCTIVITY + symmetric_index(i, j), entry,
                          "%d*(%s) + ((%s) - (%s))*(%s)*(%s)/%s + ((%s) - (%s))*%s*%s/(%s^2 + %s^2 + %s^2)", i == j,
                          last, diagonal->first->text, last, a[i], a[j], aa, diagonal->first->next->text, last, c[i],
                          c[j], c[0], c[1], c[2]);
  entry->property_origins[CONDUCTIVITY] = diagonal;
  for (int d = 0; d < 3; d++) json_decref(across[d]);
  json_decref(square);
  PetscFunctionReturn(code);
}

static void note_timed_load(Material *material) {
  const Expression *properties = material->properties;
  material->has_timed_load =
      expression_uses(&properties[SOURCE], OP_TIME) || expression_uses(&properties[AMBIENT], OP_TIME) ||
      (!expression_is_zero(&properties[AMBIENT]) && expression_uses(&properties[REACTION], OP_TIME));
}

static PetscErrorCode read_heat_load(const ProblemReader *reader, const char *density_key, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *distribution = entry->distribution_origin = value_find(entry->origin, "distribution");
  PetscCall(read_load(reader, density_key, "power", entry));
  if (!distribution) PetscFunctionReturn(PETSC_SUCCESS);
  if (!entry->total) RefuseValue(distribution, " %s", "needs a power to distribute");
  PetscCall(read_expression(reader->compiler, distribution, &entry->distribution));
  PetscCall(read_product(reader, entry->total, distribution, SOURCE, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_capacity(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *origin = entry->origin;
  PetscCall(refuse_together(origin, "capacity", "specific_heat"));
  PetscCall(read_property(reader->compiler, value_find(origin, "density"), DENSITY, entry));
  const Value *density = own_or_inherited(inherited, entry, "density"),
              *heat = own_or_inherited(inherited, entry, "specific_heat");
  if (value_find(origin, "capacity") ||
      (!heat && (!density || !reader->is_transient || entry->property_origins[CAPACITY])))
    PetscFunctionReturn(read_property(reader->compiler, value_find(origin, "capacity"), CAPACITY, entry));
  if (!density || !heat) RefuseValue(origin, " needs the key \"%s\" too", density ? "specific_heat" : "density");
  PetscCall(read_product(reader, heat, density, CAPACITY, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_latent_heat(Compiler *compiler, const Value *section, LatentHeat *latent) {
  PetscFunctionBeginUser;
  Value *amount, *from, *to;
  PetscCall(require_key(section, "amount", &amount));
  PetscCall(read_number(compiler, amount, &latent->amount));
  if (latent->amount == 0 && !value_find(section, "from") && !value_find(section, "to"))
    PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(require_key(section, "from", &from));
  PetscCall(require_key(section, "to", &to));
  PetscCall(read_number(compiler, from, &latent->from));
  PetscCall(read_number(compiler, to, &latent->to));
  if (latent->amount < 0) RefuseValue(amount, " %s", "cannot be negative");
  if (!(latent->to - latent->from > 1e-9 * fabs(latent->to)))
    RefuseValue(to, " must be above from, which is %g; give a pure substance a small range", latent->from);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_material(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  if (inherited && inherited->total && !value_find(entry->origin, "source") && !value_find(entry->origin, "power"))
    RefuseValue(entry->origin, " %s",
                "needs a source or power of its own: the default's power is a total, which cannot be inherited");
  const Value *conductivity = own_or_inherited(inherited, entry, "conductivity");
  AxesTexts axes;
  PetscCall(read_axes(reader, inherited, entry, &axes));
  if (conductivity && (value_find(entry->origin, "conductivity") || value_find(entry->origin, "axes"))) {
    PetscCall(read_conductivity(reader->compiler, conductivity, reader->dim, entry));
    if (axes.origin && conductivity->kind == VALUE_LIST)
      PetscCall(turn_conductivity(reader, conductivity, &axes, entry));
  }
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "reaction"), REACTION, entry));
  PetscCall(read_capacity(reader, inherited, entry));
  const Value *latent_heat = value_find(entry->origin, "latent_heat");
  if (latent_heat) PetscCall(read_latent_heat(reader->compiler, latent_heat, &entry->material.latent_heat));
  if (!latent_heat && entry->material.latent_heat.amount != 0 &&
      (value_find(entry->origin, "capacity") || value_find(entry->origin, "specific_heat")))
    RefuseValue(entry->origin, " %s",
                "stores heat otherwise than the default, so it needs a latent_heat of its own; for none, write "
                "\"latent_heat: {amount: 0}\"");
  PetscCall(read_heat_load(reader, "source", entry));
  note_timed_load(&entry->material);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_defaults(const ProblemReader *reader, Value *material) {
  PetscFunctionBeginUser;
  Document *document = reader->document;
  Value *added;
  PetscCall(key_or_default(document, material, "conductivity", "1", &added));
  PetscCall(key_or_default(document, material, "reaction", "0", &added));
  if (reader->is_transient && !value_find(material, "density") && !value_find(material, "specific_heat"))
    PetscCall(key_or_default(document, material, "capacity", "1", &added));
  if (!value_find(material, "power")) PetscCall(key_or_default(document, material, "source", "0", &added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_radiation(const ProblemReader *reader, const Value *radiation, Entry *entry) {
  PetscFunctionBeginUser;
  static const double absolute_zeros[] = {-273.15, 0};
  Value *root = reader->document->root, *unit = value_find(root, "temperature_unit"), *emissivity, *ambient, *constant;
  int choice = 0;
  if (!unit)
    RefuseValue(radiation, " %s",
                "needs \"temperature_unit: celsius\" or \"temperature_unit: kelvin\" at the top level");
  PetscCall(read_choice(unit, unit_choices, &choice));
  entry->material.absolute_zero = absolute_zeros[choice];
  PetscCall(key_or_default(reader->document, root, "stefan_boltzmann", "5.670374419e-8", &constant));
  PetscCall(read_positive(reader->compiler, constant, &entry->material.stefan_boltzmann));
  PetscCall(require_key(radiation, "emissivity", &emissivity));
  PetscCall(require_key(radiation, "ambient", &ambient));
  PetscCall(read_property(reader->compiler, emissivity, EMISSIVITY, entry));
  PetscCall(read_property(reader->compiler, ambient, SURROUNDINGS, entry));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *origin = entry->origin, *convection = value_find(origin, "convection");
  PetscCall(refuse_together(origin, "value", "flux"));
  PetscCall(refuse_together(origin, "value", "power"));
  PetscCall(refuse_together(origin, "value", "convection"));
  PetscCall(refuse_together(origin, "value", "radiation"));
  PetscCall(read_heat_load(reader, "flux", entry));
  if (value_find(origin, "radiation")) PetscCall(read_radiation(reader, value_find(origin, "radiation"), entry));
  if (convection) {
    Value *coefficient, *ambient;
    PetscCall(require_key(convection, "coefficient", &coefficient));
    PetscCall(require_key(convection, "ambient", &ambient));
    PetscCall(read_property(reader->compiler, coefficient, REACTION, entry));
    PetscCall(read_property(reader->compiler, ambient, AMBIENT, entry));
  }
  note_timed_load(&entry->material);
  entry->value_origins[0] = value_find(origin, "value");
  if (entry->value_origins[0])
    PetscCall(read_timed_expression(reader->compiler, entry->value_origins[0], entry->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_settings(ProblemReader *reader) {
  PetscFunctionBeginUser;
  const Value *plane = value_find(reader->document->root, "plane"),
              *unit = value_find(reader->document->root, "temperature_unit");
  int choice = 0;
  reader->law = LAW_FOURIER;
  if (unit) PetscCall(read_choice(unit, unit_choices, &choice));
  if (!plane) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(read_choice(plane, plane_choices, &choice));
  if (choice != PLANE_AXISYMMETRIC && reader->is_coupled) PetscFunctionReturn(PETSC_SUCCESS);
  if (choice != PLANE_AXISYMMETRIC)
    RefuseValue(plane, " is for elasticity in 2D only, unless it is %s", plane_choices[PLANE_AXISYMMETRIC]);
  if (reader->dim != 2) RefuseValue(plane, " %s", "is for a 2D mesh, in which x is the radius and y the axis");
  reader->is_axisymmetric = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char *const result_keys[] = {"flux", "gradient", NULL};

const Equation diffusion_equation = {.name = "diffusion",
                                     .is_solved_in_time = true,

                                     .is_solved_nonlinear = true,
                                     .problem_keys = problem_keys,
                                     .material_keys = material_keys,
                                     .boundary_keys = boundary_keys,
                                     .read_settings = read_settings,
                                     .fill_defaults = fill_defaults,
                                     .read_material = read_material,
                                     .read_boundary = read_boundary,
                                     .result_keys = result_keys,
                                     .boundary_loads = "flux, power and convection",
                                     .unjoined = "insulated from",
                                     .transmitted = "heat"};
