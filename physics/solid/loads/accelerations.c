#include "physics/solid/loads/accelerations.h"
#include "problem/entries/ramp.h"
#include "problem/values.h"

/* gravity + slopes (x - through) */
typedef struct {
  double gravity[3], slopes[3][3], through[3];
} Acceleration;

bool has_acceleration(const ProblemReader *reader) {
  return value_find(reader->document->root, "gravity") || value_find(reader->document->root, "rotation");
}

/* A plane body turns about z, and a body of revolution about its own axis. */
static PetscErrorCode read_axis(const ProblemReader *reader, const Value *rotation, double axis[3]) {
  PetscFunctionBeginUser;
  Value *given = value_find(rotation, "axis");
  if (given && reader->dim == 2)
    RefuseValue(given, " is for 3D only; this body turns about %s", reader->is_axisymmetric ? "y" : "z");
  axis[reader->is_axisymmetric ? 1 : 2] = 1;
  if (reader->dim == 2) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(require_key(rotation, "axis", &given));
  PetscCall(read_point(reader->compiler, given, 3, axis));
  const double length = hypot(hypot(axis[0], axis[1]), axis[2]);
  if (length == 0) RefuseValue(given, " %s", "is a direction, so it cannot be zero");
  for (int c = 0; c < 3; c++) axis[c] /= length;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_rotation(const ProblemReader *reader, const Value *rotation, Acceleration *acceleration) {
  PetscFunctionBeginUser;
  const Value *through = value_find(rotation, "through");
  Value *speed;
  double rpm, axis[3] = {0};
  PetscCall(require_key(rotation, "rpm", &speed));
  PetscCall(read_number(reader->compiler, speed, &rpm));
  PetscCall(read_axis(reader, rotation, axis));
  if (through) PetscCall(read_point(reader->compiler, through, reader->dim, acceleration->through));
  if (reader->is_axisymmetric && acceleration->through[0] != 0)
    RefuseValue(through, " %s", "must lie on the axis of an axisymmetric body");
  const double square = pow(rpm * PETSC_PI / 30, 2);
  if (!isfinite(square)) RefuseValue(speed, " %s", "is too large");
  for (int a = 0; a < 3; a++)
    for (int b = 0; b < 3; b++) acceleration->slopes[a][b] = square * ((a == b) - axis[a] * axis[b]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_acceleration(const ProblemReader *reader, Acceleration *acceleration) {
  PetscFunctionBeginUser;
  const Value *root = reader->document->root, *gravity = value_find(root, "gravity"),
              *rotation = value_find(root, "rotation");
  *acceleration = (Acceleration){0};
  if (gravity) PetscCall(read_point(reader->compiler, gravity, reader->dim, acceleration->gravity));
  if (reader->is_axisymmetric && acceleration->gravity[0] != 0)
    RefuseValue(gravity, " %s", "must act along y in an axisymmetric body");
  if (rotation) PetscCall(read_rotation(reader, rotation, acceleration));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_inertial_force(const ProblemReader *reader, const Value *body_force, Entry *entry) {
  PetscFunctionBeginUser;
  const Value *density = entry->property_origins[DENSITY], *own = body_force ? body_force->first : NULL;
  if (!density || !has_acceleration(reader)) PetscFunctionReturn(PETSC_SUCCESS);
  if (entry->material.properties[DENSITY].uses_field && !reader->loading)
    RefuseValue(density, " %s", "cannot depend on T under gravity or rotation, since the mass does not change");
  Acceleration acceleration;
  PetscCall(read_acceleration(reader, &acceleration));
  for (int c = 0; c < reader->dim; c++, own = own ? own->next : NULL) {
    char text[256];
    int length = snprintf(text, sizeof text, "%.17g", acceleration.gravity[c]);
    for (int d = 0; d < reader->dim; d++)
      if (acceleration.slopes[c][d] != 0)
        length += snprintf(text + length, sizeof text - (size_t)length, " + (%.17g)*(%c - (%.17g))",
                           acceleration.slopes[c][d], "xyz"[d], acceleration.through[d]);
    Phrase own_ramp = {""}, ramp;
    if (own) PetscCall(find_ramp(reader, own, &own_ramp));
    PetscCall(find_ramp(reader, NULL, &ramp));
    PetscCall(read_formula(reader, own ? own : density, SOURCE + c, entry, "(%s)%s + (%s)*(%s)%s",
                           own ? own->text : "0", own_ramp.text, density->text, text, ramp.text));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode acceleration_of(const Problem *problem, Acceleration *acceleration) {
  const ProblemReader reader = {.document = (Document *)&problem->document,
                                .compiler = problem->compiler,
                                .dim = problem->mesh.dim,
                                .is_axisymmetric = problem->mesh.transform.is_axisymmetric};
  return read_acceleration(&reader, acceleration);
}

PetscErrorCode find_spin_softening(const Problem *problem, double factors[3][3]) {
  PetscFunctionBeginUser;
  Acceleration acceleration;
  PetscCall(acceleration_of(problem, &acceleration));
  for (int k = 0; k < 9; k++) factors[k / 3][k % 3] = -acceleration.slopes[k / 3][k % 3];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void evaluate(const Acceleration *acceleration, bool of_rotation, const double x[3], double value[3]) {
  const double *through = acceleration->through, arm[3] = {x[0] - through[0], x[1] - through[1], x[2] - through[2]};
  for (int c = 0; c < 3; c++)
    value[c] = of_rotation ? dot_product(acceleration->slopes[c], arm) : acceleration->gravity[c];
}

PetscErrorCode require_repeating_acceleration(const Problem *problem, const RigidMap *map, const double on_side[3]) {
  PetscFunctionBeginUser;
  static const double TOLERANCE = 1e-3;
  Acceleration acceleration;
  double opposite[3], own[3], there[3], turned[3];
  PetscCall(acceleration_of(problem, &acceleration));
  map_forth(map, on_side, opposite);
  for (int of_rotation = 0; of_rotation < 2; of_rotation++) {
    evaluate(&acceleration, of_rotation, on_side, own);
    evaluate(&acceleration, of_rotation, opposite, there);
    for (int c = 0; c < 3; c++) turned[c] = dot_product(map->turn[c], own);
    if (distance_between(turned, there) > TOLERANCE * sqrt(dot_product(own, own)))
      RefuseValue(value_find(problem->document.root, of_rotation ? "rotation" : "gravity"), " %s",
                  "does not repeat from one periodic side to the other; it must be along the sector's axis, or the "
                  "whole body be solved");
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
