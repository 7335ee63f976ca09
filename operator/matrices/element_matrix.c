/* The sum over the points is a product of two dense matrices. It takes a few points at a time, so that each entry is
 * loaded once for many multiplications. Until the end, a row is ordered by component and then by node, and it has only
 * the nodes from its own on. */
#include "operator/matrices/element_matrix.h"
#include "host/wide_vectors.h"
#include "operator/geometry/shape_functions.h"
#include "operator/laws/law.h"

/* At each point, a basis function has three derivatives in space, and then its value. */
enum { BATCH = 4, VALUE = 3, TERMS = 4 };

typedef struct {
  double terms[BATCH * TERMS][MAX_ELEMENT_NODES];
  Response responses[BATCH];
  double volumes[BATCH], reactions[BATCH][3][3], hoops[BATCH];
} PointBatch;

/* A point past the last one repeats it with no weight. */
static void evaluate_batch(const Region *region, const Basis *basis, int32_t element, int first, PointBatch *batch) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  for (int k = 0; k < BATCH; k++) {
    const int q = PetscMin(first + k, point_count(basis) - 1);
    MappedPoint point = map_element_point(elements, basis, element, q);
    ShapeFunctions functions;
    move_off_border(elements, element, material, &basis->rule, point.x);
    shape_functions_at(elements, basis, elements->degree, q, &functions);
    constrain_shape_functions(elements, element, &functions);
    batch->responses[k] = linear_response_at(material, point.x);
    batch->volumes[k] = q == first + k ? point.volume : 0;
    const double reaction = reaction_at(material, point.x);
    for (int c = 0; c < 3; c++)
      for (int d = 0; d < 3; d++)
        batch->reactions[k][c][d] =
            (c == d) * reaction + (material->has_springs ? normal_spring_at(material, &point, c, d) : 0);
    batch->hoops[k] = hoop_factor_at(material, point.x);
    for (int i = 0; i < functions.count; i++) {
      const double *along = functions.gradient[i];
      batch->terms[k * TERMS + VALUE][i] = functions.value[i];
      for (int d = 0; d < 3; d++)
        batch->terms[k * TERMS + d][i] =
            along[0] * point.inverse[0][d] + along[1] * point.inverse[1][d] + along[2] * point.inverse[2][d];
    }
  }
}

/* The row of one component of a node: its flux and its reaction, tested with the other functions. */
WIDE_VECTORS static void add_row(const PointBatch *batch, int nodes, int components, int node, int component,
                                 double *restrict row) {
  double factors[3][BATCH * TERMS];
  for (int k = 0; k < BATCH; k++) {
    double gradient[3][3] = {{0}}, flux[3][3] = {{0}};
    for (int d = 0; d < 3; d++) gradient[component][d] = batch->volumes[k] * batch->terms[k * TERMS + d][node];
    if (component == 0) gradient[2][2] = batch->volumes[k] * batch->hoops[k] * batch->terms[k * TERMS + VALUE][node];
    linear_flux(&batch->responses[k], gradient, flux);
    for (int c = 0; c < 3; c++) {
      for (int d = 0; d < 3; d++) factors[c][k * TERMS + d] = flux[c][d];
      factors[c][k * TERMS + VALUE] =
          batch->volumes[k] * batch->reactions[k][c][component] * batch->terms[k * TERMS + VALUE][node];
    }
    factors[0][k * TERMS + VALUE] += batch->hoops[k] * flux[2][2];
  }
  for (int c = 0; c < components; c++)
#pragma omp simd
    for (int i = node; i < nodes; i++) {
      double sum = row[c * nodes + i];
      UNROLLED_FOR (t, BATCH * TERMS) sum += factors[c][t] * batch->terms[t][i];
      row[c * nodes + i] = sum;
    }
}

static void order_by_nodes(int nodes, int components, int width, double *matrix) {
  const int size = nodes * components;
  for (int i = 0; i < size; i++) {
    double by_components[3 * MAX_ELEMENT_NODES], *row = &matrix[(size_t)i * width];
    memcpy(by_components, row, size * sizeof *row);
    for (int node = 0; node < nodes; node++)
      for (int c = 0; c < components; c++) row[node * components + c] = by_components[c * nodes + node];
    for (int j = 0; j < i; j++) row[j] = matrix[(size_t)j * width + i];
  }
}

void element_matrix(const Region *region, const Basis *basis, int32_t element, double *matrix) {
  const Elements *elements = &region->elements;
  const Material *material = &region->materials[elements->materials[element]];
  const int nodes = dofs_per_element(elements), components = components_of(elements), width = matrix_width(elements);
  memset(matrix, 0, sizeof(double) * width * width);
  if (material->law == LAW_NONE && !has_reaction(material)) return;
  if (elements->degree == 1 && basis->rule.is_gauss && basis->rule.count == 2 && !has_hoop_strain(elements) &&
      !material->has_springs) {
    linear_element_matrix(region, basis, element, matrix);
    return;
  }
  for (int first = 0; first < point_count(basis); first += BATCH) {
    PointBatch batch;
    evaluate_batch(region, basis, element, first, &batch);
    for (int i = 0; i < nodes * components; i++)
      add_row(&batch, nodes, components, i / components, i % components, &matrix[(size_t)i * width]);
  }
  order_by_nodes(nodes, components, width, matrix);
}
