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

void constrain_shape_functions(const Elements *elements, int32_t element, ShapeFunctions *functions) {
  const unsigned mask = mask_of(elements, element);
  if (!mask) return;
  const Halving *halving = halving_of_degree(elements->degree);
  resolve_hanging(halving, mask, elements->dim, true, 1, functions->value);
  for (int d = 0; d < 3; d++) resolve_hanging(halving, mask, elements->dim, true, 3, (double *)functions->gradient + d);
}
