/* The loop bodies of operator_integrate on simplices. The first fills the slots of some clusters, as the kernel does,
 * and the second adds them to the vector. */
#pragma once
#include "device/loop.h"
#include "operator/integrals/integrands.h"
#include "operator/simplex/args.h"

typedef struct {
  Elements elements;
  const Material *materials;
  const Basis *basis;
  ElementStates states;
  Integrand integrand;
  bool has_derivatives;

  Clusters clusters;
  int cells_per_cluster;
  const int32_t *members; /* [cluster][cell] */
  size_t first_filled;    /* the first cluster in `slots` */
  size_t first_added;
  double *slots, *dst;
} SimplexIntegralArgs;

PORTABLE double *slots_of(const SimplexIntegralArgs *args, size_t cluster) {
  return &args->slots[(cluster - args->first_filled) * args->cells_per_cluster * dofs_per_element(&args->elements) *
                      components_of(&args->elements)];
}

PORTABLE_INLINE double weigh_function(bool is_squared, double value, const double gradient[3], double plain,
                                      const double factors[SYMMETRIC_ENTRIES]) {
  if (!is_squared) return plain * value + dot_product(factors, gradient);
  double sum = plain * value * value;
  UNROLLED_FOR (b, 3)
    UNROLLED_FOR (a, b + 1) sum += factors[symmetric_index(a, b)] * gradient[a] * gradient[b];
  return sum;
}

PORTABLE void add_point_to_sums(const SimplexIntegralArgs *args, int32_t element, int q, double sums[][3]) {
  const Elements *elements = &args->elements;
  const Material *material = &args->materials[elements->materials[element]];
  const int components = components_of(elements), nodes = dofs_per_element(elements);
  MappedPoint point = map_element_point(elements, args->basis, element, q);
  move_off_border(elements, element, material, &args->basis->rule, point.x);
  double plain[3], factors[3][SYMMETRIC_ENTRIES] = {{0}};
  LineStates states;
  if (args->states.values) states_on_line(elements, args->basis, args->states, element, q, &states);
  KEEP_ROLLED for (int c = 0; c < components; c++) {
    plain[c] =
        point.volume * plain_integrand(args->integrand, c, material, &point, args->states.values ? &states : NULL, 0);
    if (args->has_derivatives)
      factors_of_terms(args->integrand, c, material, &point, args->states.values ? states.values[0] : 0, factors[c]);
  }
  SimplexFactors functions;
  simplex_factors(elements->dim, elements->degree, args->basis->listed.at[q], &functions);
  for (int node = 0, steps[3] = {0}; node < nodes; node++, next_node(type_of(elements), elements->degree, steps)) {
    double gradient[3];
    const double value = simplex_function(&functions, steps, gradient);
    for (int c = 0; c < components; c++)
      sums[node][c] += weigh_function(args->integrand == INTEGRAND_DIAGONAL, value, gradient, plain[c], factors[c]);
  }
}

/* One item for each cell of each cluster. */
PORTABLE void fill_slots(const SimplexIntegralArgs *args, size_t item) {
  const Elements *elements = &args->elements;
  const size_t width = (size_t)args->cells_per_cluster, cluster = args->first_filled + item / width,
               cell = item % width;
  const int32_t element = args->members[cluster * width + cell];
  if (element < 0) return;
  const int components = components_of(elements), nodes = dofs_per_element(elements);
  const bool contributes = contributes_to(&args->materials[elements->materials[element]], args->integrand);
  double sums[MAX_SIMPLEX_NODES][3];
  for (int node = 0; node < nodes; node++) sums[node][0] = sums[node][1] = sums[node][2] = 0;
  for (int q = 0; contributes && q < args->basis->lines; q++) add_point_to_sums(args, element, q, sums);
  for (int node = 0; node < nodes; node++) {
    const size_t slot = linked_slot(args->clusters.links[(cluster * nodes + node) * width + cell]);
    for (int c = 0; c < components; c++) slots_of(args, cluster)[slot * components + c] = sums[node][c];
  }
}
DECLARE_LOOP(fill_slots);

/* For each cluster, one item for each entry that the largest cluster has. */
PORTABLE void add_slots_to_vector(const SimplexIntegralArgs *args, size_t item) {
  const int components = components_of(&args->elements), most = args->clusters.most_nodes * components,
            entry = (int)(item % most);
  const size_t number = args->first_added + item / most;
  const Cluster cluster = args->clusters.list[number];
  if (entry >= cluster.node_count * components) return;
  const double *slots = slots_of(args, number);
  const uint16_t *layer_starts = &args->clusters.layer_starts[cluster.first_layer];
  double sum = 0;
  ADD_SLOTS(sum, slots, layer_starts, cluster.layer_count, entry, components);
  add_in_place(&args->dst[args->clusters.indices[(size_t)cluster.first_node * components + entry] & INDEX_ENTRY], sum);
}
DECLARE_LOOP(add_slots_to_vector);
