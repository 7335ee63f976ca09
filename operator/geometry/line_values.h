/* Takes a scalar field from an element's nodes to one line of points, and back. */
#pragma once
#include "operator/geometry/basis.h"
#include "partition/simplex/lagrange.h"

/* The values of all of a simplex's basis functions at one point. */
PORTABLE void simplex_functions_at(const Elements *elements, const double at[3], double values[MAX_SIMPLEX_NODES]) {
  SimplexFactors factors;
  double gradient[3];
  simplex_factors(elements->dim, elements->degree, at, &factors);
  for (int node = 0, steps[3] = {0}; node < dofs_per_element(elements);
       node++, next_node(type_of(elements), elements->degree, steps))
    values[node] = simplex_function(&factors, steps, gradient);
}

/* On a cube: the factor that the functions of a row of nodes have on a line of points. */
PORTABLE double across_line(const Elements *elements, const Basis *basis, int line, int row) {
  const Table *table = &basis->field;
  return (elements->dim > 1 ? table->value[line % basis->per_line][row % table->nodes] : 1) *
         (elements->dim > 2 ? table->value[line / basis->per_line][row / table->nodes] : 1);
}

/* A field's values at the points of a line, from its values at the element's nodes. */
PORTABLE void values_on_line(const Elements *elements, const Basis *basis, int line, const double *nodal,
                             double values[MAX_POINTS]) {
  if (elements->is_simplex) {
    double functions[MAX_SIMPLEX_NODES];
    simplex_functions_at(elements, basis->listed.at[line], functions);
    values[0] = 0;
    for (int node = 0; node < dofs_per_element(elements); node++) values[0] += functions[node] * nodal[node];
    return;
  }
  const Table *table = &basis->field;
  const int nodes = table->nodes, points = basis->per_line;
  const int rows = elements->dim > 1 ? nodes : 1, planes = elements->dim > 2 ? nodes : 1;
  const double *of_y = table->value[line % points], *of_z = table->value[line / points];
  double along[MAX_NODES];
  /* With fixed bounds, the sums stay in a GPU's registers. */
  UNROLLED_FOR (i, MAX_NODES) along[i] = 0;
  for (int k = 0; k < planes; k++)
    for (int j = 0; j < rows; j++, nodal += nodes) {
      const double across = (rows > 1 ? of_y[j] : 1) * (planes > 1 ? of_z[k] : 1);
      UNROLLED_FOR (i, MAX_NODES)
        if (i < nodes) along[i] += across * nodal[i];
    }
  for (int q = 0; q < points; q++) {
    double sum = 0;
    UNROLLED_FOR (i, MAX_NODES)
      if (i < nodes) sum += table->value[q][i] * along[i];
    values[q] = sum;
  }
}

/* On a cube, [node along the line]: a field's value, and its slopes along the other two directions. */
PORTABLE_INLINE void sum_across_line(const Elements *cells, const Basis *basis, int line, const double *nodal,
                                     double along[MAX_NODES][3]) {
  const Table *table = &basis->field;
  const int n = table->nodes, y = line % basis->per_line, z = line / basis->per_line;
  for (int i = 0; i < n; i++) {
    double sums[3] = {0};
    for (int k = 0; k < (cells->dim == 3 ? n : 1); k++) {
      double value = 0, slope = 0;
      for (int j = 0; j < n; j++) {
        value += table->value[y][j] * nodal[(k * n + j) * n + i];
        slope += table->derivative[y][j] * nodal[(k * n + j) * n + i];
      }
      const double weight = cells->dim == 3 ? table->value[z][k] : 1;
      sums[0] += weight * value;
      sums[1] += weight * slope;
      if (cells->dim == 3) sums[2] += table->derivative[z][k] * value;
    }
    UNROLLED_FOR (a, 3) along[i][a] = sums[a];
  }
}

/* A field's value at point q of a line in a cube, and its reference gradient, from what sum_across_line has found. */
PORTABLE_INLINE double finish_along_line(const Basis *basis, int q, const double along[MAX_NODES][3],
                                         double slopes[3]) {
  double value = 0;
  slopes[0] = slopes[1] = slopes[2] = 0;
  for (int i = 0; i < basis->field.nodes; i++) {
    const double weight = basis->field.value[q][i];
    value += weight * along[i][0];
    slopes[0] += basis->field.derivative[q][i] * along[i][0];
    slopes[1] += weight * along[i][1];
    slopes[2] += weight * along[i][2];
  }
  return value;
}

/* The transpose of values_on_line: adds to each node the sum of its function times the values. */
PORTABLE void test_on_line(const Elements *elements, const Basis *basis, int line, const double values[MAX_POINTS],
                           double *nodal) {
  if (elements->is_simplex) {
    double functions[MAX_SIMPLEX_NODES];
    simplex_functions_at(elements, basis->listed.at[line], functions);
    for (int node = 0; node < dofs_per_element(elements); node++) nodal[node] += functions[node] * values[0];
    return;
  }
  const Table *table = &basis->field;
  const int nodes = table->nodes;
  double along[MAX_NODES] = {0};
  for (int q = 0; q < basis->per_line; q++)
    for (int i = 0; i < nodes; i++) along[i] += values[q] * table->value[q][i];
  for (int row = 0; row < lines_per_element(elements, nodes); row++) {
    const double across = across_line(elements, basis, line, row);
    for (int i = 0; i < nodes; i++) nodal[row * nodes + i] += across * along[i];
  }
}
