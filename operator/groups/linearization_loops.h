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

PORTABLE_INLINE void store_numbers(void *data, const SlotLine *own, int q, int count, int most, const double *numbers) {
  double *first = (double *)data + place_of_point(own, q, count);
  UNROLLED_FOR (k, most)
    if (k < count) first[k * own->stride] = numbers[k];
}

/* The conductivity in reference coordinates, and its derivative by u. `plain` is that of a conductivity of 1, for each
 * volume. */
PORTABLE_INLINE void conduct_at(const Material *material, int dim, const MappedPoint *point,
                                const double plain[SYMMETRIC_ENTRIES], double u, double metric[SYMMETRIC_ENTRIES],
                                double slopes[SYMMETRIC_ENTRIES]) {
  double x[3] = {point->x[0], point->x[1], point->x[2]};
  if (material->law != LAW_FOURIER_TENSOR) {
    const Tangent conductivity = property_tangent(material, CONDUCTIVITY, x, u);
    UNROLLED_FOR (k, SYMMETRIC_ENTRIES) {
      metric[k] = (conductivity.value > 0 ? conductivity.value * point->volume : NAN) * plain[k];
      slopes[k] = conductivity.slope * point->volume * plain[k];
    }
    return;
  }
  double tensor[SYMMETRIC_ENTRIES], tensor_slopes[SYMMETRIC_ENTRIES];
  conductivity_tangent(material, x, u, tensor, tensor_slopes);
  pull_back(point, tensor, is_valid_conductivity(dim, tensor) ? point->volume : NAN, metric);
  pull_back(point, tensor_slopes, point->volume, slopes);
}

PORTABLE_INLINE void store_uptake(const CoefficientArgs *args, const SlotLine *own, int q, const Material *material,
                                  const MappedPoint *point, double u) {
  double x[3] = {point->x[0], point->x[1], point->x[2]};
  const double slope = uptake_is_nonlinear(material) ? uptake_at(material, x, u, u).slope : reaction_at(material, x);
  ((double *)args->mass)[place_of_point(own, q, 1)] = point->volume * slope;
}

/* In these two, an item is one line of one slot. An idle slot keeps the zeros that it starts with. */
PORTABLE void linearize_face_line(const LinearizationArgs *linearization, size_t item) {
  const CoefficientArgs *args = &linearization->coefficients;
  const Elements *faces = &args->elements;
  const SlotLine own = line_of_item(args, item);
  const int32_t face = args->slots[own.slot];
  if (face < 0) return;
  const Material *material = &args->materials[faces->materials[face]];
  MappedLine mapped;
  double values[MAX_POINTS];
  map_line(faces, args->basis, face, own.line, &mapped);
  values_on_line(faces, args->basis, own.line, &args->states.values[(size_t)face * dofs_per_element(faces)], values);
  for (int q = 0; q < own.points; q++) {
    MappedPoint point = map_point(&mapped, q);
    move_off_border(faces, face, material, &args->basis->rule, point.x);
    store_uptake(args, &own, q, material, &point, values[q]);
  }
}
DECLARE_LOOP(linearize_face_line);

/* A change of u changes the flux by its own gradient, and through the conductivity. The second part is the drift. */
PORTABLE void linearize_line(const LinearizationArgs *linearization, size_t item) {
  const CoefficientArgs *args = &linearization->coefficients;
  const Elements *cells = &args->elements;
  const Basis *basis = args->basis;
  const SlotLine own = line_of_item(args, item);
  const int32_t cell = args->slots[own.slot];
  if (cell < 0) return;
  const Material *material = &args->materials[cells->materials[cell]];
  const double *nodal = &args->states.values[(size_t)cell * dofs_per_element(cells)];
  const double identity[SYMMETRIC_ENTRIES] = {1, 0, 1, 0, 0, 1};
  const bool is_affine = is_affine_cube(cells, basis, cell);
  MappedLine mapped;
  AffineLine affine;
  MappedPoint point;
  double along[MAX_NODES][3], plain[SYMMETRIC_ENTRIES];
  if (is_affine) affine = map_affine_line(cells, basis, cell, own.line, point.inverse);
  if (!is_affine) map_line(cells, basis, cell, own.line, &mapped);
  if (!cells->is_simplex) sum_across_line(cells, basis, own.line, nodal, along);

  KEEP_ROLLED for (int q = 0; q < own.points; q++) {
    double u[3], gradient[3], metric[SYMMETRIC_ENTRIES], slopes[SYMMETRIC_ENTRIES], drift[3];
    if (is_affine) {
      point.volume = map_affine_point(cells, basis, &affine, q, point.x);
    } else {
      point = map_point(&mapped, q);
      move_off_border(cells, cell, material, &basis->rule, point.x);
    }
    if (q == 0 || !is_affine) pull_back(&point, identity, 1, plain);
    if (cells->is_simplex) {
      double of_components[3][3];
      interpolate_on_simplex(cells->dim, cells->degree, 1, nodal, 0, 1, basis->listed.at[own.line], u, of_components);
      UNROLLED_FOR (d, 3) gradient[d] = of_components[d][0];
    } else {
      *u = finish_along_line(basis, q, along, gradient);
    }
    if (args->mass) store_uptake(args, &own, q, material, &point, *u);
    conduct_at(material, cells->dim, &point, plain, *u, metric, slopes);
    store_numbers(args->stiffness, &own, q, symmetric_entries(cells->dim), SYMMETRIC_ENTRIES, metric);
    if (!linearization->drift) continue;
    apply_symmetric(slopes, gradient, drift);
    store_numbers(linearization->drift, &own, q, cells->dim, 3, drift);
  }
}
DECLARE_LOOP(linearize_line);
