/* Integrals and extremes over the cells. */
#include "app/results.h"
#include "operator/sampling.h"

enum { VOLUME, INTEGRAL, SQUARE, ENERGY, ERROR_SQUARE, GRADIENT_ERROR_SQUARE, INTEGRAL_COUNT };
/* Threads fill in a chunk of cells, and one adds them up, so that the sums do not depend on the threads. */
enum { CHUNK = 8192 };

typedef struct {
  double integrals[INTEGRAL_COUNT];
  bool exact_is_finite;
  double bad_point[3];
} CellIntegrals;

static void integrate_cell(const Steady *steady, const Basis *basis, int32_t cell, CellIntegrals *result) {
  const Problem *problem = steady->model->problem;
  const Region *region = &steady->model->regions[CELLS];
  const Material *material = &region->materials[region->elements.materials[cell]];
  const bool varies = conductivity_varies(material);
  Sample samples[MAX_SAMPLES];
  double *sums = result->integrals, tensor[SYMMETRIC_ENTRIES] = {0}, flux[3];
  *result = (CellIntegrals){.exact_is_finite = true};
  const int count = sample_element(&region->elements, basis, cell, steady->solution.values, samples);
  for (const Sample *s = samples; s < samples + count; s++) {
    if (varies || s == samples) conductivity_at(material, s->x, tensor);
    apply_symmetric(tensor, s->gradient, flux);
    sums[VOLUME] += s->volume;
    sums[INTEGRAL] += s->volume * s->value;
    sums[SQUARE] += s->volume * s->value * s->value;
    sums[ENERGY] +=
        s->volume * (dot_product(flux, s->gradient) + property_at(material, REACTION, s->x) * s->value * s->value);
    if (!problem->exact_origin) continue;
    double slope[3] = {0};
    const double error = expression_gradient(&problem->exact, s->x, slope) - s->value;
    for (int c = 0; c < 3; c++) slope[c] = c < problem->dim ? slope[c] - s->gradient[c] : 0;
    sums[ERROR_SQUARE] += s->volume * error * error;
    sums[GRADIENT_ERROR_SQUARE] += s->volume * dot_product(slope, slope);
    if (isfinite(error) || !result->exact_is_finite) continue;
    result->exact_is_finite = false;
    memcpy(result->bad_point, s->x, sizeof s->x);
  }
}

static PetscErrorCode integrate_materials(const Steady *steady, double (*integrals)[INTEGRAL_COUNT]) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  const Problem *problem = model->problem;
  const Elements *cells = &model->regions[CELLS].elements;
  /* One more for the errors, whose leading term nearly vanishes at fewer Gauss points. */
  const Basis basis = model_basis(model, gauss_rule(problem->degree + (problem->exact_origin ? 3 : 2)));
  char message[MESSAGE_BYTES] = "";
  CellIntegrals *chunk;
  PetscCall(PetscMalloc1(CHUNK, &chunk));
  for (int32_t first = 0; first < cells->count; first += CHUNK) {
    const int32_t count = PetscMin(CHUNK, cells->count - first);
#pragma omp parallel for
    for (int32_t i = 0; i < count; i++) integrate_cell(steady, &basis, first + i, &chunk[i]);
    for (int32_t i = 0; i < count; i++) {
      for (int k = 0; k < INTEGRAL_COUNT; k++) integrals[cells->materials[first + i]][k] += chunk[i].integrals[k];
      if (!chunk[i].exact_is_finite && !*message)
        snprintf(message, sizeof message, "%s is not finite at %s", value_label(problem->exact_origin).text,
                 point_phrase(problem->dim, chunk[i].bad_point).text);
    }
  }
  PetscCall(PetscFree(chunk));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, integrals, problem->materials.count * INTEGRAL_COUNT, MPI_DOUBLE, MPI_SUM,
                             model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* peaks[material] is the minimum, negated, and the maximum. */
static PetscErrorCode find_extremes(const Steady *steady, Peak (*peaks)[2]) {
  PetscFunctionBeginUser;
  const Model *model = steady->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const int materials = model->problem->materials.count;
  const Basis at_nodes = model_basis(model, lobatto_rule(cells->degree + 1));
  for (int m = 0; m < materials; m++) peaks[m][0].value = peaks[m][1].value = -INFINITY;
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int side = 0; side < 2; side++)
      raise_peak(cells, &at_nodes, cell, steady->solution.values, side ? 1 : -1, &peaks[cells->materials[cell]][side]);
  PetscCall(reduce_peaks(model->mesh->comm, 2 * materials, peaks[0]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode add_cell_results(const Steady *steady, json_t *summary) {
  PetscFunctionBeginUser;
  const Problem *problem = steady->model->problem;
  const int count = problem->materials.count, dim = problem->dim;
  double(*integrals)[INTEGRAL_COUNT], totals[INTEGRAL_COUNT] = {0};
  Peak(*peaks)[2], overall[2] = {{.value = -INFINITY}, {.value = -INFINITY}};
  PetscCall(PetscCalloc2(count, &integrals, count, &peaks));
  PetscCall(integrate_materials(steady, integrals));
  PetscCall(find_extremes(steady, peaks));

  json_t *materials = json_object();
  for (int m = 0; m < count; m++) {
    if (integrals[m][VOLUME] == 0) continue; /* a default that is only inherited from */
    for (int k = 0; k < INTEGRAL_COUNT; k++) totals[k] += integrals[m][k];
    for (int side = 0; side < 2; side++)
      if (peaks[m][side].value > overall[side].value) overall[side] = peaks[m][side];
    json_object_set_new(materials, problem->materials.entries[m].name,
                        json_pack("{so so so so}", "volume", json_number(integrals[m][VOLUME]), "mean",
                                  json_number(integrals[m][INTEGRAL] / integrals[m][VOLUME]), "min",
                                  json_peak(dim, &peaks[m][0], -1), "max", json_peak(dim, &peaks[m][1], 1)));
  }
  json_object_update_new(summary,
                         json_pack("{so so so so so so so}", "volume", json_number(totals[VOLUME]), "integral",
                                   json_number(totals[INTEGRAL]), "l2_norm", json_number(sqrt(totals[SQUARE])),
                                   "energy", json_number(totals[ENERGY]), "min", json_peak(dim, &overall[0], -1), "max",
                                   json_peak(dim, &overall[1], 1), "materials", materials));
  if (problem->exact_origin) {
    json_object_set_new(summary, "l2_error", json_number(sqrt(totals[ERROR_SQUARE])));
    json_object_set_new(summary, "h1_error", json_number(sqrt(totals[GRADIENT_ERROR_SQUARE])));
  }
  PetscCall(PetscFree2(integrals, peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}
