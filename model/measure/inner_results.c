#include "model/measure/inner_results.h"
#include "model/inner_parts.h"
#include "operator/sampling.h"

/* The ratio of the part's size to that in the reference cell. */
static double stretch_along(int dim, int extent, const MappedPoint *point) {
  const double *across[3] = {point->inverse[0], point->inverse[0], point->inverse[0]};
  double normal[3];
  int count = 0;
  for (int d = 0; d < dim; d++)
    if (!(extent >> d & 1)) across[count++] = point->inverse[d];
  if (count == dim) return 1;
  memcpy(normal, across[0], sizeof normal);
  if (count == 2) cross_product(across[0], across[1], normal);
  return fabs(point->determinant) * sqrt(dot_product(normal, normal));
}

/* `basis` is at the two ends, with Gauss points between them. */
static void integrate_part(const Solution *solution, const Basis *basis, const InnerPart *inner, InnerSums *sums) {
  const Elements *cells = &solution->model->regions[CELLS].elements;
  const int n = basis->rule.count, extent = part_extent(inner->part), dim = __builtin_popcount((unsigned)extent);
  Sample samples[MAX_SAMPLES];
  const int count = sample_element(cells, basis, inner->cell, solution->values.values, samples);
  for (int i = 0; i < count; i++) {
    double weight = is_on_part(cells->dim, n, inner->part, i);
    for (int d = 0, rest = i; d < cells->dim; d++, rest /= n)
      weight *= extent >> d & 1 ? basis->rule.weights[rest % n] : 1;
    if (weight == 0) continue;
    const MappedPoint point = map_element_point(cells, basis, inner->cell, i);
    weight *= stretch_along(cells->dim, extent, &point);
    sums->sizes[dim] += weight;
    for (int c = 0; c < 3; c++) sums->integrals[dim][c] += weight * samples[i].value[c];
  }
}

static void raise_on_part(const Solution *solution, const Basis *at_nodes, const InnerPart *inner, Peak *peak) {
  const Elements *cells = &solution->model->regions[CELLS].elements;
  double values[MAX_SAMPLES];
  nodal_levels(cells, inner->cell, solution->values.values, values);
  for (int node = 0; node < dofs_per_element(cells); node++) {
    if (!is_on_part(cells->dim, cells->degree + 1, inner->part, node) || !(values[node] > peak->value)) continue;
    peak->value = values[node];
    memcpy(peak->at, map_element_point(cells, at_nodes, inner->cell, node).x, sizeof peak->at);
  }
}

PetscErrorCode measure_inner_parts(const Solution *solution, InnerSums *sums, Peak *peaks) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const int degree = model->problem->degree;
  const Basis with_ends = model_basis(model, rule_with_ends(gauss_rule(degree + 2))),
              at_nodes = model_basis(model, lobatto_rule(degree + 1));
  for (size_t p = 0; p < model->inner_count; p++) {
    const InnerPart *inner = &model->inner_parts[p];
    integrate_part(solution, &with_ends, inner, &sums[inner->entry]);
    raise_on_part(solution, &at_nodes, inner, &peaks[inner->entry]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums,
                             model->problem->boundaries.count * (int)(sizeof *sums / sizeof(double)), MPI_DOUBLE,
                             MPI_SUM, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
