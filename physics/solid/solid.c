#include "physics/solid/solid.h"
#include "model/measure/peaks.h"
#include "model/measure/probes.h"
#include "operator/laws/law.h"
#include "physics/solid/keys.h"
#include "physics/solid/limits/theory.h"
#include "physics/solid/loads/accelerations.h"
#include "physics/solid/stress_peaks.h"
#include "physics/solid/supports.h"

static double stress_component(const double stress[3][3], int k) {
  const char *name = component_name(SYMMETRIC_ENTRIES, k);
  return stress[name[0] - 'x'][name[1] - 'x'];
}

static json_t *describe_components(int dim, const double stress[3][3]) {
  json_t *components = json_object();
  for (int k = 0; k < components_in_use(SYMMETRIC_ENTRIES, dim); k++)
    json_object_set_new(components, component_name(SYMMETRIC_ENTRIES, k), json_number(stress_component(stress, k)));
  return components;
}

static void describe_probe(int dim, const ProbeReading *reading, json_t *probe) {
  json_object_set_new(probe, "stress", describe_components(dim, reading->flux));
  if (reading->has_axes > 0) json_object_set_new(probe, "stress_in_axes", describe_components(dim, reading->in_axes));
  json_object_set_new(probe, "von_mises", json_number(von_mises(reading->flux)));
}

/* `position` runs from -1 to 1 along the line. */
static json_t *linear_von_mises(const LinearFlux *linear, double position) {
  double stress[3][3];
  for (int k = 0; k < 9; k++)
    stress[k / 3][k % 3] = linear->mean[k / 3][k % 3] + position * linear->slope[k / 3][k % 3];
  return json_number(von_mises(stress));
}

static void describe_line(int dim, const LinearFlux *linear, json_t *line, json_t *rows) {
  json_t *membrane = describe_components(dim, linear->mean), *bending = describe_components(dim, linear->slope);
  json_object_set_new(membrane, "von_mises", json_number(von_mises(linear->mean)));
  json_object_set_new(bending, "von_mises", json_number(von_mises(linear->slope)));
  json_object_update_new(line, json_pack("{so so s{so so}}", "membrane", membrane, "bending", bending,
                                         "membrane_plus_bending", "from", linear_von_mises(linear, -1), "to",
                                         linear_von_mises(linear, 1)));
  for (size_t r = 0, count = json_array_size(rows); r < count; r++)
    json_object_update_new(json_array_get(rows, r),
                           json_pack("{so so}", "membrane", linear_von_mises(linear, 0), "membrane_plus_bending",
                                     linear_von_mises(linear, 2 * (double)r / (double)(count - 1) - 1)));
}

static void evaluate_field(const double value[3], const double stress[3][3], double values[MAX_FIELD_VALUES]) {
  for (int c = 0; c < 3; c++) *values++ = value[c];
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) *values++ = finite_or_nan(stress_component(stress, k));
  *values = finite_or_nan(von_mises(stress));
}

/* Load steps warn of all their steps at once. Under buckling, the size of the loads does not matter. */
static PetscErrorCode assess(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = solution->model->problem;
  PetscCall(assess_stresses(solution, visitor, summary));
  if (!problem->loading.origin && !problem->modes.is_buckling) PetscCall(warn_of_extremes(solution->model, summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void print_recovered_peaks(const json_t *summary) {
  const json_t *peak = json_object_get(summary, "peak_stress");
  print_peak(summary, "peak_stress", "peak stress");
  if (json_is_true(json_object_get(peak, "singular")))
    say("    singular: the exact stress is infinite there, so this figure grows with every refinement");
  if (json_object_get(peak, "away")) print_peak(peak, "away", "  away from those");
  print_peak(summary, "max_principal", "max principal");
  print_peak(summary, "min_principal", "min principal");
}

static void print_material(const char *name, const json_t *material) {
  const json_t *peak = json_object_get(material, "peak_stress");
  say("  material %-9s peak stress %.6g%s, max von Mises %.6g", name, number_at(peak, "value"),
      json_is_true(json_object_get(peak, "singular")) ? " (singular)" : "",
      number_at(json_object_get(material, "max_von_mises"), "value"));
}

static void print_results(const json_t *summary) {
  const char *name;
  json_t *entry, *materials = json_object_get(summary, "materials");
  print_peak(summary, "max", "max displacement");
  print_recovered_peaks(summary);
  print_peak(summary, "max_von_mises", "max von Mises");
  if (number_at(json_object_get(summary, "max_von_mises"), "value") >
      1.1 * number_at(json_object_get(summary, "peak_stress"), "value"))
    say("    raw: it is of a single cell, with no averaging; go by the peak stress");
  if (json_object_get(summary, "max_plastic_strain")) print_peak(summary, "max_plastic_strain", "max plastic strain");
  json_object_foreach (json_object_size(materials) > 1 ? materials : NULL, name, entry) print_material(name, entry);
  json_object_foreach (json_object_get(summary, "boundaries"), name, entry)
    say("  boundary %-9s force %s, moment %s", name, number_phrase(entry, "force").text,
        number_phrase(entry, "moment").text);
  json_object_foreach (json_object_get(summary, "joints"), name, entry)
    say("  joint %-12s area %.6g, force %s, moment %s", name, number_at(entry, "area"),
        number_phrase(entry, "force").text, number_phrase(entry, "moment").text);
  json_object_foreach (json_object_get(summary, "probes"), name, entry)
    say("  probe %-12s %s, von Mises %.6g%s", name, number_phrase(entry, "value").text, number_at(entry, "von_mises"),
        probe_material_phrase(summary, entry, "von_mises").text);
  json_object_foreach (json_object_get(summary, "lines"), name, entry) {
    const json_t *both = json_object_get(entry, "membrane_plus_bending");
    if (both)
      say("  line %-13s membrane %.6g, with bending %.6g at its start and %.6g at its end", name,
          number_at(json_object_get(entry, "membrane"), "von_mises"), number_at(both, "from"), number_at(both, "to"));
    else
      say("  line %-13s leaves the body, so it has no membrane or bending stress", name);
  }
}

static const Headline headlines[] = {
    {"peak_stress.value", "Peak stress", "von_mises"},
    {"peak_stress.away.value", "Peak stress away from singular places", "von_mises"},
    {"highest_peak.value", "Peak stress under the highest load", NULL},
    {"max.value", "Largest displacement", "displacement"},
    {"max_plastic_strain.value", "Largest plastic strain", "plastic_strain"},
    {"max_principal.value", "Largest principal stress", "stress"},
    {"min_principal.value", "Smallest principal stress", "stress"},
    {"materials.*.peak_stress.value", "Peak stress in", NULL},
    {"mass", "Mass", NULL},
    {"probes.*.value", "Displacement at", NULL},
    {"probes.*.von_mises", "Von Mises stress at", NULL},
    {"lines.*.membrane.von_mises", "Membrane stress along", NULL},
    {"lines.*.membrane_plus_bending.from", "Membrane plus bending at the start of", NULL},
    {"lines.*.membrane_plus_bending.to", "Membrane plus bending at the end of", NULL},
    {"boundaries.*.force", "Force on", NULL},
    {"joints.*.force", "Force through the joint", NULL},
    {0}};

static Starter starter(int dim, double millimeters) {
  Starter text = {.degree = 4,
                  .units = "millimeters, newtons and megapascals",
                  .settings = dim == 2 ? "plane: stress   # a thin plate; strain is a long body\n" : "",
                  .material = "{youngs_modulus: 210000, poisson_ratio: 0.3}   # steel",
                  .support = dim == 2 ? "displacement: [0, 0]" : "displacement: [0, 0, 0]",
                  .load = dim == 2 ? "force: [0, -100]" : "force: [0, 0, -100]"};
  if (millimeters == 25.4) {
    text.units = "inches, pounds of force and psi";
    text.material = "{youngs_modulus: 30e6, poisson_ratio: 0.3}   # steel";
  } else if (millimeters != 0 && millimeters != 1) {
    text.is_in_meters = true;
    text.units = "meters, newtons and pascals";
    text.material = "{youngs_modulus: 210e9, poisson_ratio: 0.3}   # steel";
  }
  return text;
}

#define BENCH_MATERIAL "materials: {default: {youngs_modulus: 1, poisson_ratio: 0.3}}, "

static Benchmark benchmark(int bake_off_problem, int dim) {
  (void)bake_off_problem;
  return (Benchmark){.title = "Elasticity",
                     .quadrature = "gauss",
                     .settings = dim == 2 ? BENCH_MATERIAL
                                     "plane: strain, boundaries: {default: {displacement: [0, 0]}}"
                                          : BENCH_MATERIAL "boundaries: {default: {displacement: [0, 0, 0]}}"};
}

const Physics solid_physics = {.equation = &elasticity_equation,
                               .null_space = {.refuse = require_support, .count = count_free_motions},
                               .inertia = DENSITY,
                               .spin_softening = find_spin_softening,
                               .quantities = {.inflow_key = "force",
                                              .moment_key = "moment",

                                              .largest_intensity_key = "max_von_mises",
                                              .describe_probe = describe_probe,
                                              .add_kinematics = add_kinematics},
                               .field = {3,
                                         {{"displacement", 3}, {"stress", SYMMETRIC_ENTRIES}, {"von_mises", 1}},
                                         .scalars = "von_mises",
                                         .vectors = "displacement",
                                         .motion = "displacement",
                                         .evaluate = evaluate_field},
                               .assess = assess,
                               .keep_extremes = keep_extremes,
                               .warn_of_extremes = warn_of_extremes,
                               .print_results = print_results,
                               .headlines = headlines,
                               .describe_line = describe_line,
                               .starter = starter,
                               .benchmark = benchmark};
