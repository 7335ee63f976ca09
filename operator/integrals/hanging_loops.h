/* The loop bodies for elements with hanging nodes. They turn integrals against the element's own basis functions
 * into integrals against the functions of the DoFs that it names. */
#pragma once
#include "operator/integrals/integral_loops.h"
#include <stdlib.h>

enum { FORM_ENTRIES = 1 + SYMMETRIC_ENTRIES };

/* One item for each slot. */
PORTABLE void resolve_integrals(const IntegralArgs *args, size_t slot) {
  const int32_t element = args->slots[args->first_slot + slot];
  if (element < 0) return;
  resolve_hanging(&args->tests->halving, mask_of(&args->elements, element), args->elements.dim, true, 1,
                  &args->after_z[slot * dofs_per_element(&args->elements)]);
}
DECLARE_LOOP(resolve_integrals);

/* The diagonal is quadratic in the basis functions, so interpolation cannot give its entries at hanging nodes. They
 * are integrated separately. This loop stores the coefficients for that in after_y, indexed [slot][point][reaction,
 * then the metric]. One item for each line of points. */
PORTABLE void store_hanging_form(const IntegralArgs *args, size_t item) {
  const int lines = args->points[1] * args->points[2];
  const int32_t element = args->slots[args->first_slot + item / lines];
  if (element < 0 || !mask_of(&args->elements, element)) return;
  const Material *material = &args->materials[args->elements.materials[element]];
  MappedLine mapped;
  map_line(&args->elements, args->basis, element, (int)(item % lines), &mapped);
  for (int q = 0; q < args->points[0]; q++) {
    MappedPoint point = map_point(&mapped, q);
    move_off_border(&args->elements, element, material, &args->basis->rule, point.x);
    double *form = &args->after_y[(item * args->points[0] + q) * FORM_ENTRIES], tensor[SYMMETRIC_ENTRIES];
    form[0] = point.volume * value_integrand(INTEGRAND_DIAGONAL, args->component, material, &point, 0);
    own_tensor_at(material, args->component, point.x, tensor);
    pull_back(&point, tensor, point.volume, &form[1]);
  }
}
DECLARE_LOOP(store_hanging_form);

/* A node's 1D functions along one direction, indexed [kind][value or derivative][point]. Kind 0 is the element's own
 * function. Kind 1 is the correction: the parent's function minus the element's own. */
typedef double NodeFunctions[2][2][MAX_POINTS];

PORTABLE void tabulate_node(const IntegralArgs *args, unsigned mask, int d, int at, NodeFunctions functions) {
  const Table *table = &args->basis->field;
  const int last = table->nodes - 1, mirror = is_upper_half(mask, d) ? last : 0;
  for (int q = 0; q < args->points[d]; q++)
    for (int order = 0; order < 2; order++) {
      const double *row = order ? table->derivative[q] : table->value[q];
      double parents = 0;
      for (int i = 0; i <= last; i++)
        parents += row[i] * args->tests->halving.weights[abs(mirror - i)][abs(mirror - at)];
      functions[0][order][q] = d < args->elements.dim ? row[at] : order == 0;
      functions[1][order][q] = parents - row[at];
    }
}

/* The basis function of a DoF is a sum of products of 1D functions. One is the node's own. Each hanging line or face
 * through the node adds another, which has the correction in the directions that it spans. The result has bit s set
 * if there is a product whose corrections are in the directions of the bit mask s. */
PORTABLE unsigned products_of_node(unsigned mask, int dim, int nodes, int node, const int at[3]) {
  const int lines = hanging_directions(mask, dim, nodes, node);
  unsigned products = 1;
  for (int d = 0; d < dim; d++) {
    products |= (unsigned)(lines >> d & 1) << (1 << d);
    products |= (unsigned)(face_hangs(mask, d) && on_corner_side(mask, nodes, d, at[d])) << (7 ^ 1 << d);
  }
  return products;
}

PORTABLE double integrate_line(const IntegralArgs *args, NodeFunctions functions[3], unsigned products, int y, int z,
                               const double *form) {
  /* `factors` multiply each kind of function of x in the value, and in the derivatives along y and z. */
  double factors[2][3] = {{0}}, sum = 0;
  for (int set = 0; set < 8; set++) {
    if (!(products >> set & 1)) continue;
    for (int k = 0; k < 3; k++)
      factors[set & 1][k] += functions[1][set >> 1 & 1][k == 1][y] * functions[2][set >> 2][k == 2][z];
  }
  for (int q = 0; q < args->points[0]; q++, form += FORM_ENTRIES) {
    double value = 0, gradient[3] = {0}, flux[3];
    for (int kind = 0; kind < 2; kind++) {
      value += factors[kind][0] * functions[0][kind][0][q];
      for (int d = 0; d < 3; d++) gradient[d] += factors[kind][d] * functions[0][kind][d == 0][q];
    }
    apply_symmetric(&form[1], gradient, flux);
    sum += form[0] * value * value + dot_product(flux, gradient);
  }
  return sum;
}

/* One item for each node of each slot. */
PORTABLE void integrate_hanging_diagonal(const IntegralArgs *args, size_t item) {
  const int n = args->nodes[0], count = dofs_per_element(&args->elements), node = (int)(item % count);
  const int32_t element = args->slots[args->first_slot + item / count];
  const unsigned mask = element < 0 ? 0 : mask_of(&args->elements, element);
  if (!mask) return;
  const int at[3] = {node % n, node / n % n, node / n / n}, *points = args->points;
  const unsigned products = products_of_node(mask, args->elements.dim, n, node, at);
  if (products == 1) return;
  NodeFunctions functions[3];
  for (int d = 0; d < 3; d++) tabulate_node(args, mask, d, at[d], functions[d]);
  const double *form = &args->after_y[item / count * points[0] * points[1] * points[2] * FORM_ENTRIES];
  double sum = 0;
  for (int z = 0; z < points[2]; z++)
    for (int y = 0; y < points[1]; y++, form += points[0] * FORM_ENTRIES)
      sum += integrate_line(args, functions, products, y, z, form);
  args->after_z[item] = sum;
}
DECLARE_LOOP(integrate_hanging_diagonal);
