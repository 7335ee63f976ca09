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
  double along[MAX_NODES] = {0};
  const double *of_y = table->value[line % points], *of_z = table->value[line / points];
  for (int k = 0; k < (elements->dim > 2 ? nodes : 1); k++)
    for (int j = 0; j < (elements->dim > 1 ? nodes : 1); j++, nodal += nodes) {
      const double across = (elements->dim > 1 ? of_y[j] : 1) * (elements->dim > 2 ? of_z[k] : 1);
      for (int i = 0; i < nodes; i++) along[i] += across * nodal[i];
    }
  for (int q = 0; q < points; q++) {
    values[q] = 0;
    for (int i = 0; i < nodes; i++) values[q] += table->value[q][i] * along[i];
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

/* The reference gradients of a field at the points of a line in a cell. */
PORTABLE void slopes_on_line(const Elements *cells, const Basis *basis, int line, const double *nodal,
                             double slopes[MAX_POINTS][3]) {
  if (cells->is_simplex) {
    double value[3], of_components[3][3] = {{0}};
    interpolate_on_simplex(cells->dim, cells->degree, 1, nodal, 0, 1, basis->listed.at[line], value, of_components);
    UNROLLED_FOR (d, 3) slopes[0][d] = of_components[d][0];
    return;
  }
  const Table *table = &basis->field;
  double along[MAX_NODES][3];
  sum_across_line(cells, basis, line, nodal, along);
  for (int q = 0; q < basis->per_line; q++)
    UNROLLED_FOR (d, 3) {
      slopes[q][d] = 0;
      for (int i = 0; i < table->nodes; i++) slopes[q][d] += (d ? table->value : table->derivative)[q][i] * along[i][d];
    }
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
