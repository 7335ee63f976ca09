#include "physics/solid/solid.h"
#include "model/measure/peaks.h"
#include "model/measure/probes.h"
#include "operator/laws/law.h"
#include "physics/solid/keys.h"
#include "physics/solid/stress_peaks.h"
#include "physics/solid/supports.h"

/* In the order in which VTK keeps a symmetric tensor. */
static const char stress_names[SYMMETRIC_ENTRIES][3] = {"xx", "yy", "zz", "xy", "yz", "xz"};

static double stress_component(const double stress[3][3], int k) {
  return stress[stress_names[k][0] - 'x'][stress_names[k][1] - 'x'];
}

static void describe_probe(int dim, const ProbeReading *reading, json_t *probe) {
  json_t *stress = json_object();
  for (int k = 0; k < (dim == 2 ? 4 : SYMMETRIC_ENTRIES); k++)
    json_object_set_new(stress, stress_names[k], json_number(stress_component(reading->flux, k)));
  json_object_set_new(probe, "stress", stress);
  json_object_set_new(probe, "von_mises", json_number(von_mises(reading->flux)));
}

static void evaluate_field(const double value[3], const double stress[3][3], double values[MAX_FIELD_VALUES]) {
  for (int c = 0; c < 3; c++) *values++ = value[c];
  for (int k = 0; k < SYMMETRIC_ENTRIES; k++) *values++ = finite_or_nan(stress_component(stress, k));
  *values = finite_or_nan(von_mises(stress));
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
  json_object_foreach (json_object_size(materials) > 1 ? materials : NULL, name, entry) print_material(name, entry);
  json_object_foreach (json_object_get(summary, "boundaries"), name, entry)
    say("  boundary %-9s force %s, moment %s", name, number_phrase(entry, "force").text,
        number_phrase(entry, "moment").text);
  json_object_foreach (json_object_get(summary, "probes"), name, entry)
    say("  probe %-12s %s, von Mises %.6g%s", name, number_phrase(entry, "value").text, number_at(entry, "von_mises"),
        probe_material_phrase(summary, entry, "von_mises").text);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the NullSpace sets the signature. */
static PetscErrorCode forbid_rigid_motions(const Model *model, GhostedVector *load, double removed[3], void **state) {
  (void)load, (void)removed, (void)state;
  return require_support(model);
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
                               .null_space = {.prepare = forbid_rigid_motions},
                               .quantities = {.inflow_key = "force",
                                              .moment_key = "moment",

                                              .largest_intensity_key = "max_von_mises",
                                              .describe_probe = describe_probe},
                               .field = {3,
                                         {{"displacement", 3}, {"stress", SYMMETRIC_ENTRIES}, {"von_mises", 1}},
                                         .scalars = "von_mises",
                                         .vectors = "displacement",
                                         .evaluate = evaluate_field},
                               .assess = assess_stresses,
                               .print_results = print_results,
                               .benchmark = benchmark};
