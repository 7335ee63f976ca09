/* Each shape is integrated against some fixed, lopsided fields. The shapes of one value are then turned until the first
 * alone meets the first field, and so on: a QR factorization by Givens's rotations. */
#include "study/modes/shapes.h"
#include "operator/sampling.h"

static const double SAME_VALUE = 1e-6;

/* `x` runs from 0 to 1 over the mesh. The first fields are translations for the free motions, so that those move along
 * the axes. */
static double test_field(int index, int component, int components, bool is_free, const double x[3]) {
  if (is_free && index < components) return index == component;
  const double phase = 1.7 * index + 2.3 * component;
  return cos(phase + 0.4 + (2.1 + 0.31 * index) * (x[0] + 0.71 * cos(phase) * x[1] + 0.53 * sin(1 + phase) * x[2])) *
         exp(x[0] * x[1] + x[2]);
}

/* overlaps[shape][field] */
static PetscErrorCode integrate(const Model *model, int count, bool is_free, const GhostedVector *shapes,
                                double *overlaps) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis at_center = basis_of(cells, gauss_rule(1));
  const int components = model->problem->components;
  double reach[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
  for (size_t k = 0; k < (size_t)3 * cells->count * corners_per_element(cells); k++)
    reach[k % 3] = PetscMax(reach[k % 3], cells->corners[k]),
              reach[3 + k % 3] = PetscMax(reach[3 + k % 3], -cells->corners[k]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, reach, 6, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  /* An even sample of the cells is enough, since any fixed field will do. */
  const int64_t spacing = is_free ? 1 : 1 + model->mesh->global_cell_count / 5000;
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int shape = 0; shape < count && (model->mesh->first_cell + cell) % spacing == 0; shape++) {
      Sample center;
      double x[3] = {0};
      sample_element(cells, &at_center, cell, shapes[shape].values, &center);
      for (int d = 0; d < cells->dim; d++) x[d] = (center.x[d] + reach[3 + d]) / (reach[d] + reach[3 + d]);
      for (int k = 0; k < count * components; k++)
        overlaps[shape * count + k / components] += center.volume * center.value[k % components] *
                                                    test_field(k / components, k % components, components, is_free, x);
    }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, overlaps, count * count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void rotate(size_t length, double angle, double *first, double *second) {
  const double cosine = cos(angle), sine = sin(angle);
  for (size_t i = 0; i < length; i++) {
    const double old = first[i];
    first[i] = cosine * old + sine * second[i];
    second[i] = cosine * second[i] - sine * old;
  }
}

static void scale(GhostedVector *shape, double factor) {
  for (size_t i = 0; i < local_length(shape->layout); i++) shape->values[i] *= factor;
}

PetscErrorCode standardize_shapes(const Model *model, int count, const double *values, GhostedVector *shapes) {
  PetscFunctionBeginUser;
  for (int first = 0, size; first < count; first += size) {
    double *overlaps;
    for (size = 1;
         first + size < count && fabs(values[first + size] - values[first]) <= SAME_VALUE * fabs(values[first]);)
      size++;
    PetscCall(PetscCalloc1(size * size, &overlaps));
    PetscCall(integrate(model, size, values[first] == 0, &shapes[first], overlaps));
    for (size_t k = 0; k < (size_t)size; k++) {
      for (size_t other = k + 1; other < (size_t)size; other++) {
        const double angle = atan2(overlaps[other * size + k], overlaps[k * size + k]);
        rotate((size_t)size, angle, &overlaps[k * size], &overlaps[other * size]);
        rotate(local_length(&model->host_layout), angle, shapes[first + k].values, shapes[first + other].values);
      }
      if (overlaps[k * size + k] < 0) scale(&shapes[first + k], -1);
    }
    PetscCall(PetscFree(overlaps));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode scale_to_unit_peak(const Model *model, GhostedVector *shape) {
  PetscFunctionBeginUser;
  const size_t components = (size_t)model->problem->components;
  double longest = 0;
  for (size_t node = 0; node < (size_t)model->dofs.owned_count; node++) {
    double length = 0;
    for (size_t c = 0; c < components; c++) length = hypot(length, shape->values[node * components + c]);
    longest = fmax(longest, length);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &longest, 1, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  scale(shape, 1 / longest);
  PetscFunctionReturn(PETSC_SUCCESS);
}
