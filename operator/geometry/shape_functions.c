#include "operator/geometry/shape_functions.h"
#include "partition/simplex/lagrange.h"

static void tabulate_simplex(CellType type, int degree, const double at[3], ShapeFunctions *functions) {
  SimplexFactors factors;
  simplex_factors(type.dim, degree, at, &factors);
  functions->count = node_count(type, degree);
  for (int i = 0, steps[3] = {0}; i < functions->count; i++, next_node(type, degree, steps))
    functions->value[i] = simplex_function(&factors, steps, functions->gradient[i]);
}

static void tabulate_cube(const Table *table, int dim, const int at[3], ShapeFunctions *functions) {
  functions->count = integer_power(table->nodes, dim);
  for (int i = 0; i < functions->count; i++) {
    double value[3] = {1, 1, 1}, slope[3] = {0, 0, 0};
    for (int d = 0, rest = i; d < dim; d++, rest /= table->nodes) {
      value[d] = table->value[at[d]][rest % table->nodes];
      slope[d] = table->derivative[at[d]][rest % table->nodes];
    }
    functions->value[i] = value[0] * value[1] * value[2];
    for (int d = 0; d < 3; d++) functions->gradient[i][d] = slope[d] * value[(d + 1) % 3] * value[(d + 2) % 3];
  }
}

void shape_functions_at(const Elements *elements, const Basis *basis, int degree, int point,
                        ShapeFunctions *functions) {
  if (elements->is_simplex) {
    tabulate_simplex(type_of(elements), degree, basis->listed.at[point], functions);
    return;
  }
  const int n = basis->rule.count;
  const Table *table = degree == elements->degree ? &basis->field : degree == 1 ? &basis->straight : &basis->curved;
  tabulate_cube(table, elements->dim, (int[]){point % n, point / n % n, point / n / n}, functions);
}

void shape_functions_through(CellType type, int degree, const double at[3], ShapeFunctions *functions) {
  if (type.is_simplex) {
    tabulate_simplex(type, degree, at, functions);
    return;
  }
  const Table table = lagrange_table(degree, &(Rule){.count = type.dim, .points = {at[0], at[1], at[2]}});
  tabulate_cube(&table, type.dim, (int[]){0, 1, 2}, functions);
}

void shape_through(const Elements *elements, int32_t element, const double at[3], double x[3], double tangents[3][3]) {
  const double *nodes = shape_nodes(elements, element);
  if (elements->is_simplex) {
    simplex_interpolate(elements->dim, shape_degree(elements, element), nodes, at, x, tangents);
    return;
  }
  ShapeFunctions functions;
  shape_functions_through(type_of(elements), shape_degree(elements, element), at, &functions);
  for (int c = 0; c < 3; c++) {
    x[c] = tangents[0][c] = tangents[1][c] = tangents[2][c] = 0;
    for (int i = 1; i < functions.count; i++) {
      const double offset = nodes[3 * i + c] - nodes[c];
      x[c] += functions.value[i] * offset;
      for (int d = 0; d < 3; d++) tangents[d][c] += functions.gradient[i][d] * offset;
    }
    x[c] += nodes[c];
  }
}

void constrain_shape_functions(const Elements *elements, int32_t element, ShapeFunctions *functions) {
  const unsigned mask = mask_of(elements, element);
  if (!mask) return;
  const Halving *halving = halving_of_degree(elements->degree);
  resolve_hanging(halving, mask, elements->dim, true, 1, functions->value);
  for (int d = 0; d < 3; d++) resolve_hanging(halving, mask, elements->dim, true, 3, (double *)functions->gradient + d);
}
