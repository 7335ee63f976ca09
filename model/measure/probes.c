#include "model/measure/probes.h"
#include "model/measure/json.h"

PetscErrorCode probes_locate(const Model *model, Probes *probes) {
  PetscFunctionBeginUser;
  const OutputSettings *output = &model->problem->output;
  double(*points)[3];
  PetscCall(PetscMalloc1(output->probe_count, &points));
  for (int p = 0; p < output->probe_count; p++) memcpy(points[p], output->probes[p].point, sizeof points[p]);
  PetscCall(locate_points(model, output->probe_count, (const double(*)[3])points, probes));
  PetscCall(PetscFree(points));
  for (int p = 0; p < output->probe_count; p++) {
    Label extent;
    if (!probes->is_outside[p]) continue;
    PetscCall(describe_extent(model, &extent));
    RefuseValue(output->probes[p].origin, ": the probe at %s is outside the mesh, which spans %s",
                point_phrase(model->mesh->dim, output->probes[p].point).text, extent.text);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *describe_side(const Solution *solution, const ProbeReading *reading) {
  const Problem *problem = solution->model->problem;
  json_t *probe = json_pack("{so}", "value", json_components(problem, reading->value));
  solution->quantities->describe_probe(problem->mesh.dim, reading, probe);
  return probe;
}

/* `readings` is [side][probe]. */
static json_t *describe_probe(const Solution *solution, const Probes *probes, const ProbeReading *readings, int p) {
  const Entry *materials = solution->model->problem->materials.entries;
  const int count = probes->probe_count;
  json_t *probe = describe_side(solution, &readings[p]);
  json_object_set_new(probe, "material", json_string(materials[probes->materials[p]].name));
  if (probes->most_sides == 1 || probes->materials[count + p] == NO_SIDE) return probe;
  json_t *sides = json_object();
  for (int at = p; at < probes->most_sides * count && probes->materials[at] != NO_SIDE; at += count)
    json_object_set_new(sides, materials[probes->materials[at]].name, describe_side(solution, &readings[at]));
  json_object_set_new(probe, "materials", sides);
  return probe;
}

PetscErrorCode add_probe_results(const Solution *solution, const Probes *probes, json_t *summary) {
  PetscFunctionBeginUser;
  const Probe *named = solution->model->problem->output.probes;
  ProbeReading *readings;
  PetscCall(read_points(solution, probes, &readings));
  json_t *results = json_object();
  json_object_set_new(summary, "probes", results);
  for (int p = 0; p < probes->probe_count; p++)
    json_object_set_new(results, named[p].origin->key, describe_probe(solution, probes, readings, p));
  PetscCall(PetscFree(readings));
  PetscFunctionReturn(PETSC_SUCCESS);
}

Label probe_material_phrase(const json_t *summary, const json_t *probe, const char *key) {
  Label phrase = {""};
  const char *own = json_string_value(json_object_get(probe, "material")), *name;
  json_t *side, *sides = json_object_get(probe, "materials");
  if (json_object_size(json_object_get(summary, "materials")) < 2) return phrase;
  snprintf(phrase.text, sizeof phrase.text, " in %.80s", own);
  json_object_foreach (sides, name, side) {
    const size_t length = strlen(phrase.text);
    if (strcmp(name, own) == 0) continue;
    snprintf(phrase.text + length, sizeof phrase.text - length, ", %s in %.80s",
             key ? number_phrase(side, key).text : "and", name);
  }
  return phrase;
}
