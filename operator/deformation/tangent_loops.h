/* The loop bodies that evaluate a solid's law at a displacement. At each point they store the forces on the terms of
 * laws/stored_tangent.h, and the tangent. The kernels then integrate the first, and apply the second. */
#pragma once
#include "operator/groups/coefficient_loops.h"
#include "operator/laws/deformation.h"
#include "operator/laws/stored_tangent.h"

typedef struct {
  CoefficientArgs group;       /* only its cells and their layout */
  const double *displacements; /* [cell][component][node] */
  /* [cell][entry][point], at the start of the step and now. They are NULL if no material may yield. */
  const double *earlier_plastic;
  double *plastic;
  bool yields;
  double *tangents, *forces;
  unsigned long long *first_inverted; /* the first cell that is turned inside out */
} TangentArgs;

typedef struct {
  SlotLine place;
  int32_t cell;
  const Material *material;
  bool varies;
  Response response;
} DeformedLine;

PORTABLE_INLINE DeformedLine begin_line(const TangentArgs *args, size_t item) {
  DeformedLine own;
  own.place = line_of_item(&args->group, item);
  own.cell = args->group.slots[own.place.slot];
  return own;
}

/* The component and the reference direction of a term. The hoop's term has z for both. */
PORTABLE_INLINE int component_of_term(int dim, int term) { return term < dim * dim ? term / dim : 2; }
PORTABLE_INLINE int direction_of_term(int dim, int term) { return term < dim * dim ? term % dim : 2; }

/* `directions` are the gradients in space of the reference coordinates. With a large deformation, the stress stiffens
 * the body too. */
PORTABLE_INLINE void store_tangent(const TangentArgs *args, int dim, const DeformedLine *own, int q, double volume,
                                   const double directions[3][3], const StressState *state) {
  const CoefficientArgs *group = &args->group;
  const int terms = tangent_terms(dim, dim == 2 && group->elements.is_axisymmetric);
  const int stride = own->place.stride;
  double *tangent = &args->tangents[place_of_point(&own->place, q, symmetric_entries(terms))],
         *forces = &args->forces[place_of_point(&own->place, q, terms)];
  const double stiffening = own->material->is_large ? volume : 0;
  double tractions[3][3]; /* on the planes across each direction */
  UNROLLED_FOR (k, 9) tractions[k / 3][k % 3] = dot_product(state->stress[k % 3], directions[k / 3]);

  UNROLLED_FOR (column, tangent_terms(dim, dim == 2)) {
    if (column == terms) break;
    const int e = component_of_term(dim, column), b = direction_of_term(dim, column);
    const double *along = state->deformation[e], *across = directions[b];
    double strain[SYMMETRIC_ENTRIES], stress[3][3], changes[3][3];
    forces[column * stride] = volume * dot_product(along, tractions[b]);
    FOR_EACH_PAIR (i, j)
      strain[symmetric_index(i, j)] =
          volume * (i == j ? along[i] * across[i] : along[i] * across[j] + along[j] * across[i]);
    FOR_EACH_PAIR (i, j) {
      const double *row = state->moduli[symmetric_index(i, j)];
      stress[i][j] = stress[j][i] = dot_product(row, strain) + dot_product(row + 3, strain + 3);
    }
    UNROLLED_FOR (k, 9) changes[k / 3][k % 3] = dot_product(stress[k % 3], state->deformation[k / 3]);
    UNROLLED_FOR (row, column + 1) {
      const int c = component_of_term(dim, row), a = direction_of_term(dim, row);
      tangent[symmetric_index(row, column) * stride] =
          dot_product(changes[c], directions[a]) + (c == e ? stiffening * dot_product(tractions[b], directions[a]) : 0);
    }
  }
}

/* `slopes` are those of the displacement, indexed [reference direction][component]. */
PORTABLE_INLINE void deform_point(const TangentArgs *args, DeformedLine *own, int q, const MappedPoint *point,
                                  double radial, const double slopes[3][3]) {
  const Elements *cells = &args->group.elements;
  const Basis *basis = args->group.basis;
  double x[3] = {point->x[0], point->x[1], point->x[2]}, directions[3][3], gradient[3][3];
  if (q == 0) {
    own->material = &args->group.materials[cells->materials[own->cell]];
    own->varies = response_varies(own->material);
  }
  if (touches_border(&basis->rule)) move_off_border(cells, own->cell, own->material, &basis->rule, x);
  if (q == 0 || own->varies) own->response = response_at(own->material, x, 0);
  UNROLLED_FOR (k, 9) directions[k / 3][k % 3] = point->inverse[k / 3][k % 3];
  UNROLLED_FOR (k, 9)
    gradient[k / 3][k % 3] = slopes[0][k / 3] * directions[0][k % 3] + slopes[1][k / 3] * directions[1][k % 3] +
                             slopes[2][k / 3] * directions[2][k % 3];
  if (cells->is_axisymmetric) {
    directions[2][2] = hoop_factor_at(own->material, point->x);
    gradient[2][2] = directions[2][2] * radial;
  }

  const size_t points = (size_t)point_count(basis),
               first = (size_t)own->cell * PLASTIC_ENTRIES * points + (size_t)own->place.line * basis->per_line + q;
  const bool has_memory = may_yield(own->material);
  double plastic[PLASTIC_ENTRIES];
  StressState state;
  UNROLLED_FOR (k, PLASTIC_ENTRIES) plastic[k] = has_memory ? args->earlier_plastic[first + k * points] : 0;
  find_stress_state(own->material, &own->response, x, gradient, args->yields, plastic, &state, NULL);
  if (has_memory)
    UNROLLED_FOR (k, PLASTIC_ENTRIES) args->plastic[first + k * points] = plastic[k];
  /* A ring that has passed through its axis has two wrong signs. */
  const bool is_inverted = state.volume_ratio <= 0 || (cells->dim == 2 && state.deformation[2][2] <= 0);
  if (is_inverted) shared_minimum(args->first_inverted, (unsigned long long)own->cell);
  if (cells->dim == 3)
    store_tangent(args, 3, own, q, is_inverted ? NAN : point->volume, directions, &state);
  else
    store_tangent(args, 2, own, q, is_inverted ? NAN : point->volume, directions, &state);
}

/* In these two, an item is one line of one slot. An idle slot keeps the zeros that it starts with. */
PORTABLE void deform_cube_line(const TangentArgs *args, size_t item) {
  const Elements *cells = &args->group.elements;
  const Basis *basis = args->group.basis;
  DeformedLine own = begin_line(args, item);
  if (own.cell < 0) return;
  MappedLine mapped;
  double along[3][MAX_NODES][3];
  map_line(cells, basis, own.cell, own.place.line, &mapped);
  for (int c = 0; c < cells->dim; c++)
    sum_across_line(cells, basis, own.place.line,
                    &args->displacements[((size_t)own.cell * cells->dim + c) * dofs_per_element(cells)], along[c]);
  KEEP_ROLLED for (int q = 0; q < basis->per_line; q++) {
    double radial = 0, slopes[3][3];
    UNROLLED_FOR (c, 3) {
      double of_component[3] = {0};
      const double value = c < cells->dim ? finish_along_line(basis, q, along[c], of_component) : 0;
      if (c == 0) radial = value;
      UNROLLED_FOR (d, 3) slopes[d][c] = of_component[d];
    }
    const MappedPoint point = map_point(&mapped, q);
    deform_point(args, &own, q, &point, radial, slopes);
  }
}
DECLARE_LOOP(deform_cube_line);

PORTABLE void deform_simplex_point(const TangentArgs *args, size_t item) {
  const Elements *cells = &args->group.elements;
  const size_t nodes = (size_t)dofs_per_element(cells);
  DeformedLine own = begin_line(args, item);
  if (own.cell < 0) return;
  double value[3] = {0}, slopes[3][3];
  interpolate_on_simplex(cells->dim, cells->degree, cells->dim, &args->displacements[nodes * cells->dim * own.cell],
                         nodes, 1, args->group.basis->listed.at[own.place.line], value, slopes);
  const MappedPoint point = map_element_point(cells, args->group.basis, own.cell, own.place.line);
  deform_point(args, &own, 0, &point, value[0], slopes);
}
DECLARE_LOOP(deform_simplex_point);
