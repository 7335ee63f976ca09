#include "model/measure/inner_results.h"

#include "operator/sampling.h"

/* The ratio of the part's size to that in the reference cell. */
static double stretch_along(CellType type, TreePart part, const MappedPoint *point) {
  int corners[8] = {0}, count = 0;
  const CellType own = part_corners(type, part, corners);
  double across[3][3] = {{0}}, normal[3];
  if (own.dim == 0) return 1;
  for (int face = 0; face < face_count(type); face++) {
    bool has_part = true;
    for (int k = 0; k < corner_count(own); k++) has_part &= part_has_corner(type, face_part(type, 0, face), corners[k]);
    if (has_part) face_conormal(type, face, point->inverse, across[count++]);
  }
  memcpy(normal, across[0], sizeof normal);
  if (count == 2) cross_product(across[0], across[1], normal);
  return fabs(point->determinant) * sqrt(dot_product(normal, normal));
}

static void integrate_part(const Solution *solution, const InnerPart *inner, InnerSums *sums) {
  const Elements *cells = &solution->model->regions[CELLS].elements;
  const int dim = part_corners(type_of(cells), inner->part, (int[8]){0}).dim;
  PartBasis on_part;
  Sample samples[MAX_SAMPLES];
  basis_on_parts(cells, 1, &inner->part, gauss_rule(cells->degree + 2), &on_part);
  sample_element(cells, &on_part.basis, inner->cell, solution->values.values, samples);
  for (int k = 0; k < on_part.per_part; k++) {
    const int i = on_part.points[0][k];
    const MappedPoint point = map_element_point(cells, &on_part.basis, inner->cell, i);
    const double weight = on_part.weights[k] * stretch_along(type_of(cells), inner->part, &point) *
                          (dim > 0 ? revolution_at(cells->is_axisymmetric, point.x) : 1);
    sums->sizes[dim] += weight;
    for (int c = 0; c < 3; c++) sums->integrals[dim][c] += weight * samples[i].value[c];
  }
}

static void raise_on_part(const Solution *solution, const Basis *at_nodes, const InnerPart *inner, Peak *peak) {
  const Elements *cells = &solution->model->regions[CELLS].elements;
  double values[MAX_SAMPLES];
  nodal_levels(cells, inner->cell, solution->values.values, values);
  for (int node = 0; node < dofs_per_element(cells); node++) {
    if (!is_on_part(type_of(cells), cells->degree, inner->part, node) || !(values[node] > peak->value)) continue;
    peak->value = values[node];
    memcpy(peak->at, map_element_point(cells, at_nodes, inner->cell, node).x, sizeof peak->at);
  }
}

PetscErrorCode measure_inner_parts(const Solution *solution, InnerSums *sums, Peak *peaks) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const Basis at_nodes = basis_at_nodes(&model->regions[CELLS].elements);
  for (size_t p = 0; p < model->inner_count; p++) {
    const InnerPart *inner = &model->inner_parts[p];
    integrate_part(solution, inner, &sums[inner->entry]);
    raise_on_part(solution, &at_nodes, inner, &peaks[inner->entry]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums,
                             model->problem->boundaries.count * (int)(sizeof *sums / sizeof(double)), MPI_DOUBLE,
                             MPI_SUM, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
