/* The loop bodies of the recovery. An item is one cell.
 *
 * A node's recovered flux is the mean of the raw fluxes of the cells around it. A cell's weight is the volume that the
 * node stands for in that cell. Where a cell is nearly flat its raw flux is poor, and there its weight is small. */
#pragma once
#include "device/loop.h"
#include "model/recovery/surface.h"

/* The cells of a batch share no node, so the sums need no atomics, and their order is fixed. */
PORTABLE void add_raw_fluxes(const RecoveryArgs *args, size_t thread) {
  if (thread % args->spacing) return;
  const size_t item = thread / args->spacing;
  const Elements *cells = &args->cells;
  const int32_t cell = args->batch[item];
  const int count = dofs_per_element(cells), averaged = averaged_count(cells);
  const unsigned mask = mask_of(cells, cell);
  RecoveryNode *nodes = &args->nodes[item * count];
  double mean[SYMMETRIC_ENTRIES];
  /* With a constant for the kind of field, the compiler unrolls the loops over its entries. */
  if (cells->is_vector)
    evaluate_cell(args, true, cell, nodes, mean);
  else
    evaluate_cell(args, false, cell, nodes, mean);
  if (cells->is_simplex && cells->is_vector) fit_surface_nodes(args, cell, nodes);
  for (int i = 0; i < count; i++) {
    if (mask && hanging_directions(mask, cells->dim, cells->degree + 1, i)) continue;
    const int32_t dof = cells->dofs[(size_t)cell * count + i];
    args->weights[dof] += nodes[i].weight;
    for (int k = 0; k < averaged; k++) args->sums[k][dof] += nodes[i].weight * nodes[i].raw[k];
  }
}
DECLARE_LOOP(add_raw_fluxes);

/* A hanging node interpolates its larger neighbor's means. If that is of another material, it keeps its raw values. */
PORTABLE_CALLED void gather_means(const RecoveryArgs *args, int32_t cell, RecoveryNode *nodes) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), averaged = averaged_count(cells);
  for (int i = 0; i < count; i++) {
    const int32_t dof = cells->dofs[(size_t)cell * count + i];
    const double factor = args->weights[dof] > 0 ? 1 / args->weights[dof] : NAN;
    for (int k = 0; k < averaged; k++) nodes[i].recovered[k] = factor * args->sums[k][dof];
  }
  for (int k = 0; k < averaged && mask_of(cells, cell); k++)
    resolve_hanging(args->halving, mask_of(cells, cell), cells->dim, false, NODE_STRIDE, &nodes->recovered[k]);
  for (int i = 0; i < count; i++)
    if (isnan(nodes[i].recovered[0]))
      for (int k = 0; k < averaged; k++) nodes[i].recovered[k] = nodes[i].raw[k];
}

/* Along a line through a cell of degree p, the flux's error is mostly a multiple of the Legendre polynomial P_p. For an
 * odd p that has opposite signs at the two ends, so the mean with the neighbor removes it, and the difference shows it.
 * For an even p only its slope has opposite signs. The difference in the divergence then shows it, divided by that
 * slope, p (p + 1) / thickness. */
PORTABLE_INLINE double error_at_node(const Elements *cells, bool is_vector, const int at[3], const RecoveryNode *node,
                                     const Response *response, const Compliance *compliance) {
  const int entries = flux_entries(is_vector), slope = cells->degree * (cells->degree + 1);
  double difference[SYMMETRIC_ENTRIES] = {0}, stiffness = 0, square = 0;
  int borders = 0;
  UNROLLED_FOR (k, entries) difference[k] = node->recovered[k] - node->raw[k];
  const double of_flux = flux_energy(compliance, difference);
  if (!needs_divergence(cells)) return of_flux;
  UNROLLED_FOR (d, 3)
    if (is_on_border(cells, at, d)) borders++, stiffness += stiffness_along(response, node->inverse[d]);
  for (int k = entries; k < averaged_count(cells); k++)
    square += (node->recovered[k] - node->raw[k]) * (node->recovered[k] - node->raw[k]);
  return of_flux + borders * square / (stiffness * slope * slope);
}

/* On the boundary there is no neighbor to compare with, but where the flux is prescribed, that is the exact one. */
PORTABLE_CALLED double error_on_boundary(const RecoveryArgs *args, bool is_vector, int32_t cell, int i, const int at[3],
                                         const RecoveryNode *node, const Response *response) {
  double error = 0, normal[3], misfit[3];
  KEEP_ROLLED for (int face = 0; face < face_count(type_of(&args->cells)); face++) {
    const unsigned loaded = loaded_components(args, cell, face, at);
    if (!loaded || is_fitted(&args->cells, loaded)) continue;
    find_misfit(args, is_vector, cell, face, i, at, node, normal, misfit);
    UNROLLED_FOR (c, 3) error += misfit[c] * misfit[c] / stiffness_along(response, normal);
  }
  return error;
}

/* The error is largest at the nodes on a cell's border, so its mean square is only a part of their sum.
 *
 * On a cube, the sum gives the two ends a weight of 2 / (p (p + 1)), and the mean square of P_p is 1 / (2 p + 1). On a
 * simplex the factors are fitted to problems with known solutions. */
PORTABLE_INLINE double nodal_error_factor(const Elements *cells) {
  const int p = cells->degree;
  const double of_simplex[2][MAX_SIMPLEX_DEGREE] = {{0.4, 1, 0.2, 0.5}, {0.45, 0.45, 0.18, 0.16}};
  return cells->is_simplex ? of_simplex[cells->dim - 2][p - 1] : p * (p + 1) / (2.0 * (2 * p + 1));
}

PORTABLE_INLINE CellEnergies compare_in_cell(const RecoveryArgs *args, bool is_vector, int32_t cell,
                                             RecoveryNode *nodes) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), p = cells->degree;
  const bool varies = response_varies(&args->materials[cells->materials[cell]]);
  double mean[SYMMETRIC_ENTRIES] = {0}, square = 0;
  CellEnergies energies = evaluate_cell(args, is_vector, cell, nodes, mean);
  gather_means(args, cell, nodes);
  Response response = response_at_node(args, cell, nodes);
  Compliance compliance = compliance_of(&response, cells->dim);
  for (int i = 0, at[3] = {0}; i < count; i++, next_node(type_of(cells), p, at)) {
    const RecoveryNode *node = &nodes[i];
    if (node->weight == 0) continue;
    for (int c = 0; c < components_of(cells); c++) square += node->weight * node->value[c] * node->value[c];
    if (!is_on_any_border(cells, at)) continue;
    if (varies) response = response_at_node(args, cell, node), compliance = compliance_of(&response, cells->dim);
    const double error = error_at_node(cells, is_vector, at, node, &response, &compliance) +
                         error_on_boundary(args, is_vector, cell, i, at, node, &response);
    if (isfinite(error) && error > 0) energies.error += node->weight * error;
  }
  energies.error *= nodal_error_factor(cells);
  const double along_x[3] = {1, 0, 0}, stiffness = stiffness_along(&response, along_x);
  const double of_mean = flux_energy(&compliance, mean);
  const bool is_sound = isfinite(of_mean) && stiffness > 0;
  energies.mean_flux = is_sound ? energies.volume * of_mean : 0;
  energies.unit_strain = is_sound ? stiffness * square : 0;
  energies.gradient *= is_sound ? stiffness : 0;
  if (!cells->is_axisymmetric) return energies;
  double revolution = 0;
  for (int i = 0; i < count; i++) revolution += revolution_at(true, nodes[i].x) / count;
  energies.error *= revolution, energies.mean_flux *= revolution, energies.unit_strain *= revolution,
      energies.gradient *= revolution;
  return energies;
}

PORTABLE void compare_fluxes(const RecoveryArgs *args, size_t thread) {
  if (thread % args->spacing) return;
  const size_t item = thread / args->spacing;
  const int32_t cell = args->batch[item];
  RecoveryNode *nodes = &args->nodes[item * dofs_per_element(&args->cells)];
  args->energies[cell] =
      args->cells.is_vector ? compare_in_cell(args, true, cell, nodes) : compare_in_cell(args, false, cell, nodes);
}
DECLARE_LOOP(compare_fluxes);
