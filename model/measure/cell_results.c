/* Integrals and extremes over the cells. */
#include "operator/laws/law.h"
#include "operator/sampling.h"
#include "study/summary.h"

enum { VOLUME, INTEGRAL, SQUARE = INTEGRAL + 3, ENERGY, ERROR_SQUARE, GRADIENT_ERROR_SQUARE, INTEGRAL_COUNT };
/* The minimum is negated. */
enum { MINIMUM, MAXIMUM, MAXIMUM_STRESS, PEAK_COUNT };
/* Threads fill in a chunk of cells, and one adds them up, so that the sums do not depend on the threads. */
enum { CHUNK = 8192 };

typedef struct {
  double integrals[INTEGRAL_COUNT];
  Peak stress;
  bool exact_is_finite;
  double bad_point[3];
} CellResults;

static void add_errors(const Problem *problem, const Sample *sample, CellResults *result) {
  for (int k = 0; k < component_count(problem); k++) {
    double slope[3] = {0};
    const double error = expression_gradient(&problem->exact[k], sample->x, slope) - sample->value[k];
    for (int c = 0; c < 3; c++) slope[c] = c < problem->dim ? slope[c] - sample->gradient[k][c] : 0;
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
  const int components = component_count(problem);
  Sample samples[MAX_SAMPLES];
  Response response = {0};
  double *sums = result->integrals, flux[3][3] = {{0}};
  *result = (CellResults){.stress.value = -INFINITY, .exact_is_finite = true};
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
    if (problem->exact_origin) add_errors(problem, s, result);
  }
}

/* A node at which the cell shrinks to nothing has no gradient. */
static void find_largest_stress(const Solution *solution, const Basis *at_nodes, int32_t cell, CellResults *result) {
  const Region *region = &solution->model->regions[CELLS];
  Sample samples[MAX_SAMPLES];
  double stresses[MAX_SAMPLES][3][3];
  const int count = sample_fluxes(region, at_nodes, cell, solution->values.values, samples, stresses);
  for (int node = 0; node < count; node++) {
    const double stress = von_mises(stresses[node]);
    if (!(stress > result->stress.value && samples[node].volume > 1e-13 * result->integrals[VOLUME])) continue;
    result->stress.value = stress;
    memcpy(result->stress.at, samples[node].x, sizeof result->stress.at);
  }
}

static PetscErrorCode integrate_materials(const Solution *solution, double (*integrals)[INTEGRAL_COUNT],
                                          Peak (*peaks)[PEAK_COUNT]) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Problem *problem = model->problem;
  const Elements *cells = &model->regions[CELLS].elements;
  /* One more for the errors, whose leading term nearly vanishes at fewer Gauss points. */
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
      if (is_elasticity(problem)) find_largest_stress(solution, &at_nodes, first + i, &chunk[i]);
    }
    for (int32_t i = 0; i < count; i++) {
      const int32_t material = cells->materials[first + i];
      for (int k = 0; k < INTEGRAL_COUNT; k++) integrals[material][k] += chunk[i].integrals[k];
      if (chunk[i].stress.value > peaks[material][MAXIMUM_STRESS].value)
        peaks[material][MAXIMUM_STRESS] = chunk[i].stress;
      for (int side = MINIMUM; side <= MAXIMUM; side++)
        raise_peak(cells, &at_nodes, first + i, solution->values.values, side == MINIMUM ? -1 : 1,
                   &peaks[material][side]);
      if (!chunk[i].exact_is_finite && !*message)
        snprintf(message, sizeof message, "%s is not finite at %s", value_label(problem->exact_origin).text,
                 point_phrase(problem->dim, chunk[i].bad_point).text);
    }
  }
  PetscCall(PetscFree(chunk));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, integrals, problem->materials.count * INTEGRAL_COUNT, MPI_DOUBLE, MPI_SUM,
                             model->mesh->comm));
  PetscCall(reduce_peaks(model->mesh->comm, PEAK_COUNT * problem->materials.count, peaks[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void add_peaks(const Problem *problem, const Peak peaks[PEAK_COUNT], json_t *object) {
  json_object_set_new(object, "min", json_peak(problem->dim, &peaks[MINIMUM], -1));
  json_object_set_new(object, "max", json_peak(problem->dim, &peaks[MAXIMUM], 1));
  if (is_elasticity(problem))
    json_object_set_new(object, "max_von_mises", json_peak(problem->dim, &peaks[MAXIMUM_STRESS], 1));
}

static json_t *describe_material(const Problem *problem, const double *integrals, const Peak peaks[PEAK_COUNT]) {
  double mean[3];
  for (int k = 0; k < 3; k++) mean[k] = integrals[INTEGRAL + k] / integrals[VOLUME];
  json_t *material =
      json_pack("{so so}", "volume", json_number(integrals[VOLUME]), "mean", json_components(problem, mean));
  add_peaks(problem, peaks, material);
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
                        describe_material(problem, integrals[m], peaks[m]));
  }
  json_object_update_new(summary, json_pack("{so so so so}", "volume", json_number(totals[VOLUME]), "integral",
                                            json_components(problem, &totals[INTEGRAL]), "l2_norm",
                                            json_number(sqrt(totals[SQUARE])), "energy", json_number(totals[ENERGY])));
  add_peaks(problem, peaks[count], summary);
  json_object_set_new(summary, "materials", materials);
  if (problem->exact_origin) {
    json_object_set_new(summary, "l2_error", json_number(sqrt(totals[ERROR_SQUARE])));
    json_object_set_new(summary, "h1_error", json_number(sqrt(totals[GRADIENT_ERROR_SQUARE])));
  }
  PetscCall(PetscFree2(integrals, peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
