#include "physics/solid/limits/theory.h"
#include "operator/laws/nonlinear.h"
#include "problem/warnings.h"

/* From each of these on, the theory of small deformations is off by several percent. */
static const double LARGE_STRAIN = 0.1, LARGE_PLASTIC_STRAIN = 0.05, LARGE_ROTATION = 0.25, LARGE_STIFFENING = 0.1;
/* From here on, Green's strain differs from the true one by a tenth, and the stress of a plastic body by 1%. */
static const double LARGE_GREEN_STRAIN = 0.1;
/* The cosine of this angle is 1% short of 1. */
static const double TURN_OF_MOMENT = 0.14;
/* Below this, it does not matter which axes are held. */
static const double NEGLIGIBLE_STIFFENING = 1e-3;

/* The body cannot shorten along an axis if that component is fixed far apart, on both sides of the point that moves
 * most. A support counts if it lies within 45 degrees of the axis from there, or at that point, as a plane of symmetry.
 */
static PetscErrorCode find_held_axes(const Model *model, const double peak[3], bool is_held[3]) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const int corners = corners_per_element(cells);
  double reach = 0, furthest[3][2]; /* the supports on each side */
  for (size_t k = 0; k < (size_t)cells->count * corners; k++)
    reach = PetscMax(reach, distance_between(&cells->corners[3 * k], peak));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &reach, 1, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  for (int k = 0; k < 6; k++) furthest[k / 2][k % 2] = -INFINITY;
  for (size_t k = 0; k < (size_t)cells->count * corners; k++)
    for (int d = 0; d < cells->dim; d++) {
      if (!model->constrained[(size_t)corner_dof(cells, (int32_t)(k / corners), (int)(k % corners)) * cells->dim + d])
        continue;
      const double *x = &cells->corners[3 * k], along = x[d] - peak[d];
      const double across = hypot(x[(d + 1) % 3] - peak[(d + 1) % 3], x[(d + 2) % 3] - peak[(d + 2) % 3]);
      for (int side = 0; side < 2; side++)
        if (across <= (side ? along : -along) + 0.02 * reach)
          furthest[d][side] = fmax(furthest[d][side], side ? along : -along);
    }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, furthest, 6, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  for (int d = 0; d < 3; d++) is_held[d] = furthest[d][0] + furthest[d][1] > 0.4 * reach;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void read_place(const json_t *peak, double x[3]) {
  for (size_t d = 0; d < 3; d++) x[d] = json_number_value(json_array_get(json_object_get(peak, "at"), d));
}

PetscErrorCode add_kinematics(const Model *model, const Kinematics *kinematics, json_t *summary) {
  PetscFunctionBeginUser;
  const double *by_axis = kinematics->stiffening;
  bool is_held[3] = {false};
  double stiffening = 0, peak[3];
  read_place(json_object_get(summary, "max"), peak);
  json_object_set_new(summary, "max_strain", json_peak(model->mesh->dim, &kinematics->strain, 1));
  json_object_set_new(summary, "max_rotation", json_peak(model->mesh->dim, &kinematics->rotation, 1));
  if (deforms_much(model)) PetscFunctionReturn(PETSC_SUCCESS);
  if (by_axis[0] + by_axis[1] + by_axis[2] > NEGLIGIBLE_STIFFENING) PetscCall(find_held_axes(model, peak, is_held));
  for (int d = 0; d < model->mesh->dim; d++) stiffening += is_held[d] ? by_axis[d] : 0;
  json_object_set_new(summary, "stiffening", json_number(stiffening));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double value_of(const json_t *summary, const char *key) {
  const json_t *result = json_object_get(summary, key);
  return json_is_object(result) ? number_at(result, "value") : number_at(summary, key);
}

void keep_extremes(const json_t *summary, json_t *extremes) {
  static const char *const keys[] = {"max_strain", "max_rotation", "stiffening", "max_plastic_strain"};
  for (size_t k = 0; k < PETSC_STATIC_ARRAY_LENGTH(keys); k++)
    if (value_of(summary, keys[k]) > fmax(0, value_of(extremes, keys[k])))
      json_object_set(extremes, keys[k], json_object_get(summary, keys[k]));
  json_object_set(extremes, "materials", json_object_get(summary, "materials")); /* plastic strains only grow */
}

static Phrase place_of(const json_t *extremes, const char *key) {
  return number_phrase(json_object_get(extremes, key), "at");
}

static void warn_of_small_theory(const Model *model, const json_t *extremes) {
  const double strain = value_of(extremes, "max_strain"), rotation = value_of(extremes, "max_rotation"),
               stiffening = value_of(extremes, "stiffening");
  const char *remedy = model->regions[CELLS].materials->law == LAW_HOOKE_PLANE_STRESS
                           ? "solve it in 3D, with deformation: large"
                           : "solve it with deformation: large";
  if (rotation > LARGE_ROTATION)
    warn(WARNING_LARGE_DEFORMATION,
         "the body turns by %.3g degrees at %s, too far for the theory of small deformations; %s",
         rotation * 180 / PETSC_PI, place_of(extremes, "max_rotation").text, remedy);
  else if (strain > (value_of(extremes, "max_plastic_strain") > 0 ? LARGE_PLASTIC_STRAIN : LARGE_STRAIN))
    warn(WARNING_LARGE_DEFORMATION, "the strain is %.3g%% at %s, too much for the theory of small deformations; %s",
         100 * strain, place_of(extremes, "max_strain").text, remedy);
  else if (stiffening > LARGE_STIFFENING)
    warn(WARNING_LARGE_DEFORMATION,
         "the body is held at both ends, so it must stretch to deflect this far. That makes it about %.0f%% stiffer "
         "than "
         "the theory of small deformations says; %s",
         100 * stiffening, remedy);
}

static void warn_of_large_theory(const Model *model, const json_t *extremes) {
  const Entries *materials = &model->problem->materials;
  for (const Entry *entry = materials->entries; entry < materials->entries + materials->count; entry++) {
    const json_t *results = json_object_get(json_object_get(extremes, "materials"), entry->name);
    if (entry->material.is_neo_hookean || !(value_of(results, "max_strain") > LARGE_GREEN_STRAIN)) continue;
    warn(WARNING_LARGE_DEFORMATION, "%s has a strain of %.3g%% at %s, but its law is meant for small strains%s",
         value_label(entry->origin).text, 100 * value_of(results, "max_strain"), place_of(results, "max_strain").text,
         may_yield(&entry->material) ? "" : "; for rubber, use model: neo_hooke");
  }
}

static void warn_of_turned_moments(const Model *model, const json_t *extremes) {
  const Entries *boundaries = &model->problem->boundaries;
  const double rotation = value_of(extremes, "max_rotation");
  for (const Entry *entry = boundaries->entries; entry < boundaries->entries + boundaries->count; entry++)
    if (entry->is_remote && rotation > TURN_OF_MOMENT)
      warn(WARNING_FIXED_DIRECTION,
           "%s gets its moment from a traction of fixed direction, so that moment falls as its face turns. The body "
           "turns by up to %.3g degrees; the summary has the moment that acts",
           value_label(entry->origin).text, rotation * 180 / PETSC_PI);
}

/* A falling curve concentrates the flow in a band that is as thin as the cells allow. */
static void warn_of_softening(const Entry *entry, const json_t *peak) {
  enum { SAMPLES = 256 };
  const double reached = number_at(peak, "value");
  double x[3], highest = 0;
  read_place(peak, x);
  for (int k = 0; k <= SAMPLES && reached > 0; k++) {
    const double strength = property_tangent(&entry->material, YIELD_STRESS, x, reached * k / SAMPLES).value;
    highest = fmax(highest, strength);
    if (strength >= 0.999 * highest) continue;
    warn(WARNING_SOFTENING,
         "%s falls from a plastic strain of %.3g on, and the body reaches %.3g; the result then depends "
         "on the mesh. If the curve is from a tensile test, give true stresses",
         value_label(entry->property_origins[YIELD_STRESS]).text, reached * (k - 1) / SAMPLES, reached);
    return;
  }
}

static PetscErrorCode warn_of_curved_slides(const Model *model) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const Basis at_nodes = basis_at_nodes(faces);
  Kink kink;
  PetscCall(find_largest_kink(model->mesh->comm, &model->regions[FACES], ghost_pattern_of(&model->dofs), &kink));
  Peak bend = {kink.angle, {kink.at[0], kink.at[1], kink.at[2]}};
  for (int32_t face = 0; face < faces->count; face++) {
    if (!is_sliding(model, face)) continue;
    const MappedPoint first = map_element_point(faces, &at_nodes, face, 0);
    for (int node = 1; node < dofs_per_element(faces); node++) {
      const MappedPoint point = map_element_point(faces, &at_nodes, face, node);
      const double angle = distance_between(first.normal, point.normal);
      if (angle > bend.value && angle < 1) bend = (Peak){angle, {point.x[0], point.x[1], point.x[2]}};
    }
  }
  PetscCall(reduce_peaks(model->mesh->comm, 1, &bend));
  if (bend.value > 1e-3)
    warn(WARNING_FIXED_DIRECTION,
         "a face that slides is curved at %s, but each of its points moves in the plane that "
         "touches it at the start; that is right only while they slide little",
         point_phrase(model->mesh->dim, bend.at).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_extremes(const Model *model, const json_t *extremes) {
  PetscFunctionBeginUser;
  const Entries *materials = &model->problem->materials;
  (deforms_much(model) ? warn_of_large_theory : warn_of_small_theory)(model, extremes);
  for (const Entry *entry = materials->entries; entry < materials->entries + materials->count; entry++)
    warn_of_softening(entry, json_object_get(json_object_get(json_object_get(extremes, "materials"), entry->name),
                                             "max_plastic_strain"));
  if (deforms_much(model)) warn_of_turned_moments(model, extremes);
  if (deforms_much(model) && model->slides.has_any) PetscCall(warn_of_curved_slides(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
