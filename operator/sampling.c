#include "operator/sampling.h"
#include "operator/laws/deformation.h"
#include <string.h>

void element_values(const Elements *elements, int32_t element, const double *u, int component, double *values) {
  const int count = dofs_per_element(elements), components = components_of(elements);
  for (int i = 0; i < count; i++) values[i] = u[elements->dofs[(size_t)element * count + i] * components + component];
  resolve_hanging(halving_of_degree(elements->degree), mask_of(elements, element), elements->dim, false, 1, values);
}

/* Takes the slowest index of `in` from the nodes to the points, and makes it the fastest of `out`. */
static void contract(const double matrix[][MAX_NODES], int points, int nodes, int others, const double *restrict in,
                     double *restrict out) {
  for (int other = 0; other < others; other++) {
    double line[MAX_NODES];
    for (int i = 0; i < nodes; i++) line[i] = in[i * others + other];
    for (int q = 0; q < points; q++) {
      double sum = 0;
      for (int i = 0; i < nodes; i++) sum += matrix[q][i] * line[i];
      out[other * points + q] = sum;
    }
  }
}

/* The value, then the derivative along each reference direction. */
typedef double Fields[4][MAX_SAMPLES];

/* Starts from buffers[0][0], and returns the buffer that holds the result. */
static int evaluate_fields(const Table *table, int dim, int points, Fields buffers[2]) {
  int count = integer_power(table->nodes, dim), from = 0;
  for (int d = dim - 1; d >= 0; d--, from = 1 - from) {
    const int others = count / table->nodes;
    contract(table->derivative, points, table->nodes, others, buffers[from][0], buffers[1 - from][1 + d]);
    contract(table->value, points, table->nodes, others, buffers[from][0], buffers[1 - from][0]);
    for (int done = d + 1; done < dim; done++)
      contract(table->value, points, table->nodes, others, buffers[from][1 + done], buffers[1 - from][1 + done]);
    count = others * points;
  }
  return from;
}

/* Moves `point` to the quadrature point `at`. It keeps its Jacobian, which is constant in an affine element. */
static void move_affine_point(const Elements *elements, const Rule *rule, int32_t element, const int at[3],
                              MappedPoint *point) {
  const double *corners = shape_nodes(elements, element);
  point->volume = fabs(point->determinant);
  for (int c = 0; c < 3; c++) point->x[c] = corners[c];
  for (int d = 0; d < elements->dim; d++) {
    point->volume *= rule->weights[at[d]];
    for (int c = 0; c < 3; c++) point->x[c] += rule->points[at[d]] * (corners[(3 << d) + c] - corners[c]);
  }
  point->volume *= revolution_at(elements->is_axisymmetric, point->x);
}

static void sample_cube(const Elements *elements, const Basis *basis, int32_t element, const double *u,
                        Sample *samples) {
  const int dim = elements->dim, points = basis->rule.count, lines = lines_per_element(elements, points);
  const bool affine = elements->shapes[element] <= SHAPE_AFFINE;
  const int components = components_of(elements);
  Fields buffers[3][2];
  double(*fields[3])[MAX_SAMPLES];
  for (int k = 0; k < components; k++) {
    element_values(elements, element, u, k, buffers[k][0][0]);
    fields[k] = buffers[k][evaluate_fields(&basis->field, dim, points, buffers[k])];
  }
  MappedLine mapped;
  MappedPoint point = map_element_point(elements, basis, element, 0);
  for (int line = 0; line < lines; line++) {
    if (!affine) map_line(elements, basis, element, line, &mapped);
    int at[3] = {0, line % points, line / points};
    for (; at[0] < points; at[0]++) {
      if (affine) move_affine_point(elements, &basis->rule, element, at, &point);
      if (!affine) point = map_point(&mapped, at[0]);
      const int i = line * points + at[0];
      samples[i] = (Sample){{point.x[0], point.x[1], point.x[2]}, point.volume, {0}, {{0}}, 0, {0}};
      for (int k = 0; k < components; k++) {
        samples[i].value[k] = fields[k][0][i];
        for (int d = 0; d < dim; d++)
          for (int c = 0; c < 3; c++) samples[i].gradient[k][c] += point.inverse[d][c] * fields[k][1 + d][i];
      }
    }
  }
}

static void sample_simplex(const Elements *elements, const Basis *basis, int32_t element, const double *u,
                           Sample *samples) {
  const int count = dofs_per_element(elements), components = components_of(elements);
  double nodal[3 * MAX_SIMPLEX_NODES];
  for (int i = 0; i < count; i++)
    for (int k = 0; k < 3; k++)
      nodal[3 * i + k] = k < components ? u[elements->dofs[(size_t)element * count + i] * components + k] : 0;
  MappedPoint point;
  for (int q = 0; q < basis->lines; q++) {
    Sample *sample = &samples[q];
    double slopes[3][3];
    if (q == 0 || elements->shapes[element] == SHAPE_CURVED)
      point = map_element_point(elements, basis, element, q);
    else
      simplex_interpolate(elements->dim, 1, element_corners(elements, element), basis->listed.at[q], point.x, slopes);
    memcpy(sample->x, point.x, sizeof point.x);
    sample->volume =
        fabs(point.determinant) * basis->listed.weights[q] * revolution_at(elements->is_axisymmetric, point.x);
    simplex_interpolate(elements->dim, elements->degree, nodal, basis->listed.at[q], sample->value, slopes);
    for (int k = 0; k < 3; k++)
      for (int c = 0; c < 3; c++)
        sample->gradient[k][c] = point.inverse[0][c] * slopes[0][k] + point.inverse[1][c] * slopes[1][k] +
                                 point.inverse[2][c] * slopes[2][k];
  }
}

int sample_element(const Elements *elements, const Basis *basis, int32_t element, const double *u, Sample *samples) {
  (elements->is_simplex ? sample_simplex : sample_cube)(elements, basis, element, u, samples);
  for (int i = 0; has_hoop_strain(elements) && elements->dim == 2 && i < point_count(basis); i++)
    complete_gradient(elements, element, samples[i].x, samples[i].value[0], samples[i].gradient);
  return point_count(basis);
}

int sample_region(const Region *region, const Basis *basis, int32_t element, const double *u, Sample *samples) {
  const Elements *elements = &region->elements;
  const int count = sample_element(elements, basis, element, u, samples);
  for (int i = 0; i < count; i++) samples[i].temperature = samples[i].value[0];
  for (int line = 0; region->temperatures && line < basis->lines; line++) {
    double on_line[MAX_POINTS];
    values_on_line(elements, basis, line, &region->temperatures[(size_t)element * dofs_per_element(elements)], on_line);
    for (int q = 0; q < basis->per_line; q++) samples[line * basis->per_line + q].temperature = on_line[q];
  }
  for (int line = 0; region->plastic_strains && line < basis->lines; line++)
    for (int k = 0; k < PLASTIC_ENTRIES; k++) {
      double on_line[MAX_POINTS];
      values_on_line(elements, basis, line, plastic_strains_of(elements, region->plastic_strains, element, k), on_line);
      for (int q = 0; q < basis->per_line; q++) samples[line * basis->per_line + q].plastic[k] = on_line[q];
    }
  return count;
}

int sample_fluxes(const Region *cells, const Basis *basis, int32_t cell, const double *u, Sample *samples,
                  double (*fluxes)[3][3]) {
  const Material *material = &cells->materials[cells->elements.materials[cell]];
  const bool varies = response_varies(material);
  const int count = sample_region(cells, basis, cell, u, samples);
  Response response = {0};
  for (int i = 0; i < count; i++) {
    double inside[3] = {samples[i].x[0], samples[i].x[1], samples[i].x[2]};
    if (varies) move_off_border(&cells->elements, cell, material, &basis->rule, inside);
    if (varies || i == 0) response = response_at(material, inside, samples[i].temperature);
    reported_flux(material, &response, inside, samples[i].plastic, samples[i].gradient, fluxes[i]);
  }
  return count;
}

Sample sample_at(const Region *region, int32_t element, const double reference[3], const double *u) {
  int index;
  const Basis basis = basis_through(&region->elements, reference, &index);
  Sample samples[27];
  sample_region(region, &basis, element, u, samples);
  return samples[index];
}

MappedPoint map_reference_point(const Elements *elements, int32_t element, const double reference[3]) {
  int index;
  const Basis basis = basis_through(elements, reference, &index);
  return map_element_point(elements, &basis, element, index);
}
