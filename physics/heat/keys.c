#include "physics/heat/keys.h"
#include "problem/values.h"

/* clang-format off */
static const Key material_keys[] = {
    {"conductivity", TENSOR, .help = "A scalar, a diagonal, or the rows of a symmetric matrix."},
    {"reaction", SCALAR, .help = "The factor of u in the equation."},
    {"capacity", SCALAR, .help = "Density times specific heat, in a problem with time."},
    {"source", SCALAR, .help = "Heat for each volume."},
    {"power", SCALAR, .help = "A total, spread evenly, in place of source."},
    {0}};
static const Key convection_keys[] = {
    {"coefficient", SCALAR, .help = "The heat transfer coefficient."},
    {"ambient", SCALAR, .help = "The temperature of the surroundings."},
    {0}};
static const Key boundary_keys[] = {
    {"value", SCALAR, .help = "Fixes u."},
    {"flux", SCALAR, .help = "Heat for each area, positive into the body."},
    {"power", SCALAR, .help = "The total of flux, spread evenly."},
    {"convection", SECTION, "Adds the flux coefficient (ambient - u).", .keys = convection_keys},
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

static void note_timed_load(Material *material) {
  const Expression *properties = material->properties;
  material->has_timed_load =
      expression_uses(&properties[SOURCE], OP_TIME) || expression_uses(&properties[AMBIENT], OP_TIME) ||
      (!expression_is_zero(&properties[AMBIENT]) && expression_uses(&properties[REACTION], OP_TIME));
}

static PetscErrorCode read_material(const ProblemReader *reader, const Entry *inherited, Entry *entry) {
  PetscFunctionBeginUser;
  if (inherited && inherited->total && !value_find(entry->origin, "source") && !value_find(entry->origin, "power"))
    RefuseValue(entry->origin, " %s",
                "needs a source or power of its own: the default's power is a total, which cannot be inherited");
  const Value *conductivity = value_find(entry->origin, "conductivity");
  if (conductivity) PetscCall(read_conductivity(reader->compiler, conductivity, reader->dim, entry));
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "reaction"), REACTION, entry));
  PetscCall(read_property(reader->compiler, value_find(entry->origin, "capacity"), CAPACITY, entry));
  PetscCall(read_load(reader, "source", "power", entry));
  note_timed_load(&entry->material);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_defaults(const ProblemReader *reader, Value *material) {
  PetscFunctionBeginUser;
  Document *document = reader->document;
  Value *added;
  PetscCall(key_or_default(document, material, "conductivity", "1", &added));
  PetscCall(key_or_default(document, material, "reaction", "0", &added));
  if (reader->is_transient) PetscCall(key_or_default(document, material, "capacity", "1", &added));
  if (!value_find(material, "power")) PetscCall(key_or_default(document, material, "source", "0", &added));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_boundary(const ProblemReader *reader, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *origin = entry->origin, *convection = value_find(origin, "convection");
  PetscCall(refuse_together(origin, "value", "flux"));
  PetscCall(refuse_together(origin, "value", "power"));
  PetscCall(refuse_together(origin, "value", "convection"));
  PetscCall(read_load(reader, "flux", "power", entry));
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
  reader->law = LAW_FOURIER;
  return PETSC_SUCCESS;
}

static const char *const result_keys[] = {"flux", "gradient", NULL};

const Equation diffusion_equation = {.name = "diffusion",
                                     .is_solved_in_time = true,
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
