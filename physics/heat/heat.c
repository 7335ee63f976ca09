#include "physics/heat/heat.h"
#include "model/measure/peaks.h"
#include "model/measure/probes.h"
#include "model/recovery/recovery.h"
#include "physics/heat/defaults.h"
#include "physics/heat/floating.h"
#include "physics/heat/keys.h"
#include "problem/warnings.h"

static void describe_probe(int dim, const ProbeReading *reading, json_t *probe) {
  json_object_set_new(probe, "gradient", json_point(dim, reading->gradient[0]));
}

/* The law gives conductivity times gradient, and heat flows the other way. */
static void evaluate_field(const double value[3], const double flux[3][3], double values[MAX_FIELD_VALUES]) {
  values[0] = value[0];
  for (int c = 0; c < 3; c++) values[1 + c] = finite_or_nan(-flux[0][c]);
}

static void warn_of_absolute_zero(const Entries *boundaries, const json_t *lowest) {
  for (int b = 0; b < boundaries->count; b++) {
    const Entry *entry = &boundaries->entries[b];
    if (!entry->property_origins[EMISSIVITY] || !(number_at(lowest, "value") < entry->material.absolute_zero)) continue;
    warn(WARNING_OUT_OF_RANGE,
         "the temperature is %g at %s, which is below absolute zero; check temperature_unit and the loads, or refine "
         "there",
         number_at(lowest, "value"), number_phrase(lowest, "at").text);
    return;
  }
}

static PetscErrorCode assess(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary) {
  PetscFunctionBeginUser;
  ErrorEstimate estimate;
  warn_of_absolute_zero(&solution->model->problem->boundaries, json_object_get(summary, "min"));
  PetscCall(recover_fluxes(solution, visitor, summary, &estimate));
  if (is_mesh_too_coarse(solution->model, &estimate)) warn_of_coarse_mesh(solution->model, &estimate);
  PetscCall(error_estimate_destroy(&estimate));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void print_results(const json_t *summary) {
  print_peak(summary, "min", "min");
  print_peak(summary, "max", "max");
  const char *name;
  json_t *entry, *materials = json_object_get(summary, "materials");
  json_object_foreach (json_object_size(materials) > 1 ? materials : NULL, name, entry)
    say("  material %-9s mean %-13.6g max %.6g", name, number_at(entry, "mean"),
        number_at(json_object_get(entry, "max"), "value"));
  json_object_foreach (json_object_get(summary, "boundaries"), name, entry)
    say("  boundary %-9s mean %-13s flux %s", name, number_phrase(entry, "mean").text,
        number_phrase(entry, "flux").text);
  json_object_foreach (json_object_get(summary, "joints"), name, entry)
    say("  joint %-12s area %-13.6g flux %s", name, number_at(entry, "area"), number_phrase(entry, "flux").text);
  json_object_foreach (json_object_get(summary, "probes"), name, entry)
    say("  probe %-12s %.6g%s", name, number_at(entry, "value"), probe_material_phrase(summary, entry, NULL).text);
}

static const Headline headlines[] = {{"max.value", "Highest temperature", "u"},
                                     {"min.value", "Lowest temperature", "u"},
                                     {"materials.*.max.value", "Highest temperature in", NULL},
                                     {"probes.*.value", "Temperature at", NULL},
                                     {"boundaries.*.mean", "Mean temperature of", NULL},
                                     {"boundaries.*.flux", "Heat into the body through", NULL},
                                     {"joints.*.flux", "Heat through the joint", NULL},
                                     {0}};

static Starter starter(int dim, double millimeters) {
  (void)dim, (void)millimeters;
  return (Starter){.is_in_meters = true,
                   .degree = 3,
                   .units = "meters, watts and degrees Celsius",
                   .settings = "",
                   .material = "{conductivity: 200}   # aluminum, in W/(m K)",
                   .support = "convection: {coefficient: 10, ambient: 25}",
                   .load = "power: 5"};
}

/* BP1 is the mass operator. BP3 is the Laplacian, and BP5 is the Laplacian with quadrature at the nodes. */
static Benchmark benchmark(int bake_off_problem, int dim) {
  (void)dim;
  const bool is_mass = bake_off_problem == 1;
  return (Benchmark){.title = {'B', 'P', (char)('0' + bake_off_problem)},
                     .bake_off_problem = bake_off_problem,
                     .quadrature = bake_off_problem == 5 ? "lobatto" : "gauss_extra",
                     .settings = is_mass ? "materials: {default: {reaction: 1}}" : "boundaries: {default: {value: 0}}",
                     .is_mass_only = is_mass};
}

const Physics heat_physics = {
    .equation = &diffusion_equation,
    .null_space = {NULL, floating_bodies_create, floating_bodies_remove_means, floating_bodies_destroy, NULL},
    .inertia = CAPACITY,
    .quantities = {.inflow_key = "flux", .describe_probe = describe_probe},
    .field = {2, {{"u", 1}, {"heat_flux", 3}}, .scalars = "u", .vectors = "heat_flux", .evaluate = evaluate_field},
    .warn_of_defaults = warn_of_heat_defaults,
    .assess = assess,
    .print_results = print_results,
    .headlines = headlines,
    .starter = starter,
    .benchmark = benchmark};
