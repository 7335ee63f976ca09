/* The loop bodies that linearize nonlinear materials about a state. They store the result at the points, in the stored
 * form and the mass form, so the usual kernels apply it. */
#pragma once
#include "operator/geometry/state.h"
#include "operator/groups/coefficient_loops.h"

typedef struct {
  Elements elements;
  const int32_t *dofs;
  const Halving *halving;
  const double *values;
  double *state;
} GatherStateArgs;

/* One item for each entry of the state, which is indexed [element][component][node]. */
PORTABLE void gather_state(const GatherStateArgs *args, size_t item) {
  const size_t count = (size_t)dofs_per_element(&args->elements), components = (size_t)components_of(&args->elements);
  const size_t part = item / count, dof = (size_t)args->dofs[part / components * count + item % count];
  args->state[item] = args->values[dof * components + part % components];
}
DECLARE_LOOP(gather_state);

/* One item for each component of each element. */
PORTABLE void resolve_state(const GatherStateArgs *args, size_t item) {
  const Elements *elements = &args->elements;
  resolve_hanging(args->halving, mask_of(elements, (int32_t)(item / components_of(elements))), elements->dim, false, 1,
                  &args->state[item * dofs_per_element(elements)]);
}
DECLARE_LOOP(resolve_state);

typedef struct {
  CoefficientArgs coefficients;

  void *drift;
} LinearizationArgs;

/* A state may make the data NaN. An idle slot must not pass that on to the vectors' spare entry. */
PORTABLE void store_linearized(const CoefficientArgs *args, void *data, int lines, int items, size_t slot, int line,
                               int item, double value) {
  store_item(args, data, lines, items, slot, line, item, args->slots[slot] >= 0 ? value : 0);
}

/* One item for each line of each slot. A change of u changes the flux by its own gradient, and through the
 * conductivity. The second part is the drift. */
PORTABLE void linearize_line(const LinearizationArgs *linearization, size_t item) {
  const CoefficientArgs *args = &linearization->coefficients;
  const Elements *elements = &args->elements;
  const int points = args->basis->per_line, lines = args->basis->lines, line = (int)(item % lines);
  const int dim = elements->dim, entries = symmetric_entries(dim);
  const size_t slot = item / lines;
  const int32_t element = element_in_slot(args, slot);
  const Material *material = &args->materials[elements->materials[element]];
  const ElementStates now = {args->states.values, NULL}; /* no slope depends on the earlier state */
  const bool has_linear_uptake = !uptake_is_nonlinear(material);
  MappedLine mapped;
  LineStates states;
  double gradients[MAX_POINTS][3];
  map_line(elements, args->basis, element, line, &mapped);
  states_on_line(elements, args->basis, now, element, line, &states);
  if (linearization->drift)
    slopes_on_line(elements, args->basis, line, &now.values[(size_t)element * dofs_per_element(elements)], gradients);
  for (int q = 0; q < points; q++) {
    MappedPoint point = map_point(&mapped, q);
    const double u = states.values[q];
    move_off_border(elements, element, material, &args->basis->rule, point.x);
    if (args->mass)
      store_linearized(args, args->mass, lines, points, slot, line, q,
                       point.volume * (has_linear_uptake ? reaction_at(material, point.x)
                                                         : uptake_at(material, point.x, u, u).slope));
    if (!args->stiffness) continue;
    double tensor[SYMMETRIC_ENTRIES], slopes[SYMMETRIC_ENTRIES], metric[SYMMETRIC_ENTRIES], drift[3];
    conductivity_tangent(material, point.x, u, tensor, slopes);
    const bool is_valid = is_valid_conductivity(material->law == LAW_FOURIER_TENSOR ? dim : 1, tensor);
    pull_back(&point, tensor, is_valid ? point.volume : NAN, metric);
    for (int k = 0; k < entries; k++)
      store_linearized(args, args->stiffness, lines, points * entries, slot, line, q * entries + k, metric[k]);
    if (!linearization->drift) continue;
    pull_back(&point, slopes, point.volume, metric);
    apply_symmetric(metric, gradients[q], drift);
    for (int d = 0; d < dim; d++)
      store_linearized(args, linearization->drift, lines, points * dim, slot, line, q * dim + d, drift[d]);
  }
}
DECLARE_LOOP(linearize_line);
