/* The loop bodies of operator_integrate. Three loops sum over the points, one direction each, and a fourth adds the
 * results to the vector.
 *
 * An integrand is a sum of terms. Along each direction, a term weights a point with a 1D function:
 *
 *   most integrands             one term, with the values of the basis functions
 *   a load with thermal strain  a term for each direction, with the derivative along it
 *   the diagonal                a term for each entry of the metric, with products of two values or derivatives
 *
 * The items of one loop fit in the scratch arrays, so their numbers fit in 32 bits. */
#pragma once
#include "device/loop.h"
#include "operator/integrals/integrands.h"
#include "operator/kernels/args.h"

typedef struct {
  double weights[3][MAX_POINTS][MAX_NODES]; /* by the number of derivatives */
  double absent[MAX_POINTS][MAX_NODES];     /* 1, for a direction that the element lacks */
  Halving halving;
} TestFunctions;

typedef struct {
  Elements elements;
  const Material *materials;
  const Basis *basis;
  const TestFunctions *tests;
  ElementStates states;
  Integrand integrand;
  int component, terms, points[3], nodes[3];
  const int32_t *slots;
  size_t first_slot;
  double *after_x; /* [slot][term][point z][point y][node x] */
  double *after_y; /* [slot][term][point z][node y][node x] */
  double *after_z; /* [slot][node z][node y][node x] */
  BatchLayout index_layout;
  const uint32_t *indices;
  int nodes_per_item;
  bool leaves_out_affine; /* sum_along_x leaves the affine cubes to a faster loop */
  double *dst;
} IntegralArgs;

PORTABLE bool is_integrated(const IntegralArgs *args, int32_t element) {
  return element >= 0 && contributes_to(&args->materials[args->elements.materials[element]], args->integrand);
}

PORTABLE const double *test_weights(const IntegralArgs *args, int term, int direction, int point) {
  if (direction >= args->elements.dim) return args->tests->absent[point];
  if (args->integrand != INTEGRAND_DIAGONAL) return args->tests->weights[args->terms > 1 && term == direction][point];
  const int b = term < 1 ? 0 : term < 3 ? 1 : 2, a = term - symmetric_entries(b);
  return args->tests->weights[(a == direction) + (b == direction)][point];
}

/* One item for each line of points. The part of the integrand without derivatives is added to term 0, because that
 * term has no derivatives along y and z either. */
PORTABLE void sum_along_x(const IntegralArgs *args, size_t item) {
  const int lines = args->points[1] * args->points[2], line = (int)(item % lines), nodes = args->nodes[0];
  const size_t slot = item / lines;
  const int32_t element = args->slots[args->first_slot + slot];
  if (!is_integrated(args, element)) return;
  if (args->leaves_out_affine && is_affine_cube(&args->elements, args->basis, element)) return;
  const Material *material = &args->materials[args->elements.materials[element]];
  double sums[SYMMETRIC_ENTRIES][MAX_NODES] = {{0}};
  MappedLine mapped;
  LineStates states;
  map_line(&args->elements, args->basis, element, line, &mapped);
  if (args->states.values) states_on_line(&args->elements, args->basis, args->states, element, line, &states);
  for (int q = 0; q < args->points[0]; q++) {
    MappedPoint point = map_point(&mapped, q);
    move_off_border(&args->elements, element, material, &args->basis->rule, point.x);
    const double plain = point.volume * plain_integrand(args->integrand, args->component, material, &point,
                                                        args->states.values ? &states : NULL, q);
    for (int i = 0; i < nodes; i++) sums[0][i] += plain * args->tests->weights[0][q][i];
    if (args->terms == 1) continue;
    double factors[SYMMETRIC_ENTRIES] = {0};
    factors_of_terms(args->integrand, args->component, material, &point, args->states.values ? states.values[q] : 0,
                     factors);
    for (int term = 0; term < args->terms; term++) {
      const double *weights = test_weights(args, term, 0, q);
      for (int i = 0; i < nodes; i++) sums[term][i] += factors[term] * weights[i];
    }
  }
  for (int term = 0; term < args->terms; term++)
    for (int i = 0; i < nodes; i++)
      args->after_x[((slot * args->terms + term) * lines + line) * nodes + i] = sums[term][i];
}
DECLARE_LOOP(sum_along_x);

/* The next loops are faster forms of sum_along_x on affine cubes, for what a run in time needs at every step. They do
 * not call sum_along_x for other cells: that would take so many registers that too few threads run at once. */

/* Of an integrand without derivatives. */
PORTABLE_INLINE void sum_values_along_x(const IntegralArgs *args, bool has_state, size_t item) {
  const Basis *basis = args->basis;
  const unsigned lines = args->points[1] * args->points[2], line = (unsigned)item % lines;
  const int32_t element = args->slots[args->first_slot + (unsigned)item / lines];
  if (!is_integrated(args, element) || !is_affine_cube(&args->elements, basis, element)) return;
  const Material *material = &args->materials[args->elements.materials[element]];
  const AffineLine affine = map_affine_line(&args->elements, basis, element, line, NULL);
  double sums[MAX_NODES] = {0};
  LineStates states;
  if (has_state) states_on_line(&args->elements, basis, args->states, element, (int)line, &states);
  for (int q = 0; q < basis->per_line; q++) {
    MappedPoint point; /* a cell has no pressure, which would need more than its position */
    const double volume = map_affine_point(&args->elements, basis, &affine, q, point.x);
    const double value =
        volume * (has_state ? state_integrand(args->integrand, material, &point, states.earlier[q], states.values[q])
                            : source_at(material, args->component, point.x));
    UNROLLED_FOR (i, MAX_NODES) sums[i] += value * args->tests->weights[0][q][i];
  }
  UNROLLED_FOR (i, MAX_NODES)
    if (i < args->nodes[0]) args->after_x[item * args->nodes[0] + i] = sums[i];
}

PORTABLE void sum_load_along_x(const IntegralArgs *args, size_t item) { sum_values_along_x(args, false, item); }
DECLARE_LOOP(sum_load_along_x);

/* Of a scalar field. */
PORTABLE void sum_state_along_x(const IntegralArgs *args, size_t item) { sum_values_along_x(args, true, item); }
DECLARE_LOOP(sum_state_along_x);

/* Of a scalar field without a state. It goes term by term, so that the sums stay in registers. */
PORTABLE void sum_diagonal_along_x(const IntegralArgs *args, size_t item) {
  const Basis *basis = args->basis;
  const unsigned lines = args->points[1] * args->points[2], line = (unsigned)item % lines,
                 slot = (unsigned)item / lines;
  const int32_t element = args->slots[args->first_slot + slot];
  if (element < 0 || !is_affine_cube(&args->elements, basis, element)) return;
  const Material *material = &args->materials[args->elements.materials[element]];
  const int points = basis->per_line;
  MappedPoint point;
  const AffineLine affine = map_affine_line(&args->elements, basis, element, line, point.inverse);
  double reactions[MAX_POINTS], factors[MAX_POINTS][SYMMETRIC_ENTRIES];
  KEEP_ROLLED for (int q = 0; q < points; q++) {
    double conductivity[SYMMETRIC_ENTRIES];
    point.volume = map_affine_point(&args->elements, basis, &affine, q, point.x);
    reactions[q] = point.volume * reaction_at(material, point.x);
    conductivity_at(material, point.x, conductivity);
    diagonal_factors(&point, conductivity, factors[q]);
  }
  KEEP_ROLLED for (int term = 0; term < args->terms; term++) {
    double sums[MAX_NODES] = {0};
    KEEP_ROLLED for (int q = 0; q < points; q++) {
      const double *weights = test_weights(args, term, 0, q);
      UNROLLED_FOR (i, MAX_NODES) sums[i] += factors[q][term] * weights[i];
      if (term > 0) continue;
      UNROLLED_FOR (i, MAX_NODES) sums[i] += reactions[q] * args->tests->weights[0][q][i];
    }
    double *after_x = &args->after_x[(((size_t)slot * args->terms + term) * lines + line) * args->nodes[0]];
    UNROLLED_FOR (i, MAX_NODES)
      if (i < args->nodes[0]) after_x[i] = sums[i];
  }
}
DECLARE_LOOP(sum_diagonal_along_x);

/* One item for each slot, term, point in z and node in x. */
PORTABLE void sum_along_y(const IntegralArgs *args, size_t item) {
  const int width = args->nodes[0], i = (int)item % width;
  const size_t plane = (int)item / width;
  const int term = (int)plane / args->points[2] % args->terms;
  double sums[MAX_NODES] = {0};
  for (int q = 0; q < args->points[1]; q++) {
    const double value = args->after_x[(plane * args->points[1] + q) * width + i],
                 *weights = test_weights(args, term, 1, q);
    for (int j = 0; j < MAX_NODES; j++) sums[j] += value * weights[j];
  }
  for (int j = 0; j < MAX_NODES; j++)
    if (j < args->nodes[1]) args->after_y[(plane * args->nodes[1] + j) * width + i] = sums[j];
}
DECLARE_LOOP(sum_along_y);

/* One item for each slot, node in y and node in x. */
PORTABLE void sum_along_z(const IntegralArgs *args, size_t item) {
  const int area = args->nodes[0] * args->nodes[1], at = (int)item % area;
  const size_t slot = (int)item / area;
  double sums[MAX_NODES] = {0};
  for (int term = 0; term < args->terms; term++)
    for (int q = 0; q < args->points[2]; q++) {
      const double value = args->after_y[((slot * args->terms + term) * args->points[2] + q) * area + at];
      const double *weights = test_weights(args, term, 2, q);
      for (int k = 0; k < MAX_NODES; k++) sums[k] += value * weights[k];
    }
  for (int k = 0; k < MAX_NODES; k++)
    if (k < args->nodes[2]) args->after_z[(slot * args->nodes[2] + k) * area + at] = sums[k];
}
DECLARE_LOOP(sum_along_z);

/* One item for each nodes_per_item nodes. */
PORTABLE void add_to_vector(const IntegralArgs *args, size_t item) {
  const BatchLayout layout = args->index_layout;
  const int lines = layout.lines / components_of(&args->elements), per_element = lines * layout.items;
  const int first = (int)item * args->nodes_per_item, slot = (int)args->first_slot + first / per_element;
  if (!is_integrated(args, args->slots[slot])) return;
  const uint32_t *indices = args->indices + (size_t)(slot / layout.cells) * batch_size(layout);
  for (int k = 0; k < args->nodes_per_item; k++) {
    const int node = first % per_element + k;
    const uint32_t index =
        indices[offset_in_batch(layout, slot % layout.cells, args->component * lines + node % lines, node / lines)];
    add_in_place(&args->dst[index & INDEX_ENTRY], args->after_z[first + k]);
  }
}
DECLARE_LOOP(add_to_vector);
