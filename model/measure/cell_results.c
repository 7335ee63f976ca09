#include "model/measure/cell_results.h"
#include "model/measure/peaks.h"
#include "operator/laws/law.h"
#include "operator/sampling.h"

enum { VOLUME, INTEGRAL, SQUARE = INTEGRAL + 3, ENERGY, ERROR_SQUARE, GRADIENT_ERROR_SQUARE, INTEGRAL_COUNT };
/* The minimum is negated. */
enum { MINIMUM, MAXIMUM, LARGEST_INTENSITY, PEAK_COUNT };
/* Threads fill in a chunk of cells, and one adds them up, so that the sums do not depend on the threads. */
enum { CHUNK = 8192 };

typedef struct {
  double integrals[INTEGRAL_COUNT];
  Peak intensity;
  bool exact_is_finite;
  double bad_point[3];
} CellResults;

static void add_errors(const Model *model, const Sample *sample, CellResults *result) {
  const Problem *problem = model->problem;
  for (int k = 0; k < problem->components; k++) {
    double slope[3] = {0};
    const double error = expression_gradient(&model->exact[k], sample->x, slope) - sample->value[k];
    for (int c = 0; c < 3; c++) slope[c] = c < problem->mesh.dim ? slope[c] - sample->gradient[k][c] : 0;
    result->integrals[ERROR_SQUARE] += sample->volume * error * error;
    result->integrals[GRADIENT_ERROR_SQUARE] += sample->volume * dot_product(slope, slope);
    if (isfinite(error) || !result->exact_is_finite) continue;
    result->exact_is_finite = false;
    memcpy(result->bad_point, sample->x, sizeof sample->x);
  }
}

static void integrate_cell(const Solution *solution, const Basis *basis, int32_t cell, CellResults *result) {
  const Problem *problem = solution->model->problem;
  const Region *region = &solution->model->regions[CELLS];
  const Material *material = &region->materials[region->elements.materials[cell]];
  const bool varies = stiffness_varies(material);
  const int components = problem->components;
  Sample samples[MAX_SAMPLES];
  Response response = {0};
  double *sums = result->integrals, flux[3][3] = {{0}};
  *result = (CellResults){.intensity.value = -INFINITY, .exact_is_finite = true};
  const int count = sample_element(&region->elements, basis, cell, solution->values.values, samples);
  for (const Sample *s = samples; s < samples + count; s++) {
    if (varies || s == samples) response = response_at(material, s->x);
    linear_flux(&response, s->gradient, flux);
    sums[VOLUME] += s->volume;
    for (int k = 0; k < components; k++) {
      const double square = s->value[k] * s->value[k];
      sums[INTEGRAL + k] += s->volume * s->value[k];
      sums[SQUARE] += s->volume * square;
      sums[ENERGY] +=
          s->volume * (dot_product(flux[k], s->gradient[k]) + property_at(material, REACTION, s->x) * square);
    }
    if (problem->exact_origin) add_errors(solution->model, s, result);
  }
}

/* A node at which the cell shrinks to nothing has no gradient. */
static void find_largest_intensity(const Solution *solution, const Basis *at_nodes, int32_t cell, CellResults *result) {
  const Region *region = &solution->model->regions[CELLS];
  Sample samples[MAX_SAMPLES];
  double fluxes[MAX_SAMPLES][3][3];
  const int count = sample_fluxes(region, at_nodes, cell, solution->values.values, samples, fluxes);
  for (int node = 0; node < count; node++) {
    const double intensity = solution->quantities->flux_intensity(fluxes[node]);
    if (!(intensity > result->intensity.value && samples[node].volume > 1e-13 * result->integrals[VOLUME])) continue;
    result->intensity.value = intensity;
    memcpy(result->intensity.at, samples[node].x, sizeof result->intensity.at);
  }
}

static PetscErrorCode integrate_materials(const Solution *solution, double (*integrals)[INTEGRAL_COUNT],
                                          Peak (*peaks)[PEAK_COUNT]) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Problem *problem = model->problem;
  const Elements *cells = &model->regions[CELLS].elements;
  /* The errors need one more point, because their leading term nearly vanishes at the Gauss points of a lower rule. */
  const Basis basis = model_basis(model, gauss_rule(problem->degree + (problem->exact_origin ? 3 : 2))),
              at_nodes = model_basis(model, lobatto_rule(problem->degree + 1));
  char message[MESSAGE_BYTES] = "";
  CellResults *chunk;
  PetscCall(PetscMalloc1(CHUNK, &chunk));
  for (int32_t first = 0; first < cells->count; first += CHUNK) {
    const int32_t count = PetscMin(CHUNK, cells->count - first);
#pragma omp parallel for
    for (int32_t i = 0; i < count; i++) {
      integrate_cell(solution, &basis, first + i, &chunk[i]);
      if (solution->quantities->flux_intensity) find_largest_intensity(solution, &at_nodes, first + i, &chunk[i]);
    }
    for (int32_t i = 0; i < count; i++) {
      const int32_t material = cells->materials[first + i];
      for (int k = 0; k < INTEGRAL_COUNT; k++) integrals[material][k] += chunk[i].integrals[k];
      if (chunk[i].intensity.value > peaks[material][LARGEST_INTENSITY].value)
        peaks[material][LARGEST_INTENSITY] = chunk[i].intensity;
      for (int side = MINIMUM; side <= MAXIMUM; side++)
        raise_peak(cells, &at_nodes, first + i, solution->values.values, side == MINIMUM ? -1 : 1,
                   &peaks[material][side]);
      if (!chunk[i].exact_is_finite && !*message)
        snprintf(message, sizeof message, "%s is not finite at %s", value_label(problem->exact_origin).text,
                 point_phrase(problem->mesh.dim, chunk[i].bad_point).text);
    }
  }
  PetscCall(PetscFree(chunk));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, integrals, problem->materials.count * INTEGRAL_COUNT, MPI_DOUBLE, MPI_SUM,
                             model->mesh->comm));
  PetscCall(reduce_peaks(model->mesh->comm, PEAK_COUNT * problem->materials.count, peaks[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void add_peaks(const Solution *solution, const Peak peaks[PEAK_COUNT], json_t *object) {
  const Problem *problem = solution->model->problem;
  json_object_set_new(object, "min", json_peak(problem->mesh.dim, &peaks[MINIMUM], -1));
  json_object_set_new(object, "max", json_peak(problem->mesh.dim, &peaks[MAXIMUM], 1));
  if (solution->quantities->flux_intensity)
    json_object_set_new(object, solution->quantities->largest_intensity_key,
                        json_peak(problem->mesh.dim, &peaks[LARGEST_INTENSITY], 1));
}

static json_t *describe_material(const Solution *solution, const double *integrals, const Peak peaks[PEAK_COUNT]) {
  double mean[3];
  for (int k = 0; k < 3; k++) mean[k] = integrals[INTEGRAL + k] / integrals[VOLUME];
  json_t *material = json_pack("{so so}", "volume", json_number(integrals[VOLUME]), "mean",
                               json_components(solution->model->problem, mean));
  add_peaks(solution, peaks, material);
  return material;
}

PetscErrorCode add_cell_results(const Solution *solution, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = solution->model->problem;
  const int count = problem->materials.count;
  double(*integrals)[INTEGRAL_COUNT], totals[INTEGRAL_COUNT] = {0};
  Peak(*peaks)[PEAK_COUNT]; /* by material, then over all */
  PetscCall(PetscCalloc2(count, &integrals, count + 1, &peaks));
  for (int k = 0; k < PEAK_COUNT * (count + 1); k++) peaks[k / PEAK_COUNT][k % PEAK_COUNT].value = -INFINITY;
  PetscCall(integrate_materials(solution, integrals, peaks));

  json_t *materials = json_object();
  for (int m = 0; m < count; m++) {
    if (integrals[m][VOLUME] == 0) continue; /* a default that is only inherited from */
    for (int k = 0; k < INTEGRAL_COUNT; k++) totals[k] += integrals[m][k];
    for (int k = 0; k < PEAK_COUNT; k++)
      if (peaks[m][k].value > peaks[count][k].value) peaks[count][k] = peaks[m][k];
    json_object_set_new(materials, problem->materials.entries[m].name,
                        describe_material(solution, integrals[m], peaks[m]));
  }
  json_object_update_new(summary, json_pack("{so so so so}", "volume", json_number(totals[VOLUME]), "integral",
                                            json_components(problem, &totals[INTEGRAL]), "l2_norm",
                                            json_number(sqrt(totals[SQUARE])), "energy", json_number(totals[ENERGY])));
  add_peaks(solution, peaks[count], summary);
  json_object_set_new(summary, "materials", materials);
  if (problem->exact_origin) {
    json_object_set_new(summary, "l2_error", json_number(sqrt(totals[ERROR_SQUARE])));
    json_object_set_new(summary, "h1_error", json_number(sqrt(totals[GRADIENT_ERROR_SQUARE])));
  }
  PetscCall(PetscFree2(integrals, peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
