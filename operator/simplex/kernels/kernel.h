/* The simplex kernel: applies the operator to one cell. It is written once for the CPU and the GPU.
 *
 * A simplex has no tensor product to factorize, so the basis is a dense table. The kernel takes its rows a chunk at a
 * time: it streams the nodes into the chunk's gradients, applies the law there, and streams the fluxes back out. Every
 * number of the table is then used for all components, and the chunk stays in registers.
 *
 * Before it includes this header, a backend defines:
 *
 *   Number     One Real on the GPU, and on the CPU a SIMD vector with a Real for each of several cells.
 *   CellWork   The cell that is worked on. Beside the backend's own members, it has `args` and the constant `form`. */
#pragma once
#include "operator/simplex/kernels/sizes.h"

#define LAW_NUMBER Number
#define LAW_DIM KERNEL_DIM
#include "operator/laws/fourier.h"
#include "operator/laws/hooke.h"
#include "operator/laws/orthotropic.h"
#include "operator/laws/stored_tangent.h"

/* The backend defines these three. */
PORTABLE_INLINE void read_node(const CellWork *cell, int node, Number values[DIM]);
/* A node's first sums take the place of what its slot held. */
PORTABLE_INLINE void add_to_node(const CellWork *cell, int node, bool is_first, const Number sums[DIM]);
/* One item of an array that has `items` for each cell. */
PORTABLE_INLINE Number cell_datum(const CellWork *cell, const void *data, int items, int item);

/* Number k of `per_point` at point q. A row that only fills up a chunk is zero, so any finite number will do for it. */
PORTABLE_INLINE Number point_datum(const CellWork *cell, const void *data, int per_point, int q, int k) {
  return cell_datum(cell, data, POINTS * per_point, (q < POINTS ? q : POINTS - 1) * per_point + k);
}

PORTABLE_INLINE Number cell_constant(const CellWork *cell, int item) {
  const Form geometry = IS_AFFINE(cell->form) ? FORM_AFFINE : FORM_STORED;
  const Form form = cell->form >= COUPLED_AFFINE ? FORM_COUPLED : geometry;
  return cell_datum(cell, cell->args->constants, CONSTANTS_IN_USE(form, geometry, DIM), item);
}

/* This many nodes are unrolled at a time. With all of them unrolled, the compiler keeps the table's entries from the
 * first pass for the second. On a GPU they then spill from the registers, which makes degree 3 twenty times slower. */
enum { NODE_RUN = NODES % 5 == 0 ? 5 : NODES % 3 == 0 ? 3 : NODES };

/* These two work on the first component. */
PORTABLE_INLINE void gather_values(const CellWork *cell, int first, Number at_points[POINT_CHUNK]) {
  KEEP_ROLLED for (int node = 0; node < NODES; node += NODE_RUN) {
    UNROLLED_FOR (n, NODE_RUN) {
      Number values[DIM];
      read_node(cell, node + n, values);
      UNROLLED_FOR (q, POINT_CHUNK) at_points[q] += point_values[first + q][node + n] * values[0];
    }
  }
}

PORTABLE_INLINE void scatter_values(const CellWork *cell, int first, bool is_first,
                                    const Number at_points[POINT_CHUNK]) {
  KEEP_ROLLED for (int node = 0; node < NODES; node += NODE_RUN) {
    UNROLLED_FOR (n, NODE_RUN) {
      Number sums[DIM] = {0};
      UNROLLED_FOR (q, POINT_CHUNK) sums[0] += point_values[first + q][node + n] * at_points[q];
      add_to_node(cell, node + n, is_first, sums);
    }
  }
}

#if KERNEL_DIM > 1
enum { CHUNK = (int)POINT_CHUNK > (int)MODE_CHUNK ? (int)POINT_CHUNK : (int)MODE_CHUNK };

/* These two turn the reference gradient of row q into the weighted flux. */
PORTABLE_INLINE void conduct(const CellWork *cell, int q, Number gradient[DIM]) {
  Number metric[METRIC_ENTRIES], flux[DIM];
  UNROLLED_FOR (k, METRIC_ENTRIES)
    metric[k] = IS_AFFINE(cell->form) ? cell_constant(cell, FIRST_STIFFNESS_CONSTANT + k)
                                      : point_datum(cell, cell->args->stiffness, METRIC_ENTRIES, q, k);
  fourier_flux(metric, gradient, flux);
  UNROLLED_FOR (d, DIM) gradient[d] = flux[d];
}

/* `radial` is as in kernels/coupled.h. */
PORTABLE_INLINE void find_stress(const CellWork *cell, int q, Number gradient[DIM][DIM], Number *radial,
                                 Number stress[DIM][DIM]) {
  const SimplexArgs *args = cell->args;
  Number parameters[ORTHOTROPIC_COUNT];
  if (radial) *radial *= point_datum(cell, args->hoop, 1, q, 0);
  if (cell->form == ORTHOTROPIC_AFFINE || cell->form == ANISOTROPIC_STORED) {
    const Number zero = {0};
    if (!IS_AFFINE(cell->form) && args->parameters)
      UNROLLED_FOR (k, ORTHOTROPIC_COUNT) parameters[k] = point_datum(cell, args->parameters, ORTHOTROPIC_COUNT, q, k);
    else
      UNROLLED_FOR (k, ORTHOTROPIC_COUNT) parameters[k] = args->law.IN_PRECISION[k] - zero;
    orthotropic_stress(parameters, gradient, radial, stress);
  } else {
    UNROLLED_FOR (k, PARAMETER_COUNT)
      parameters[k] = !IS_AFFINE(cell->form) && args->parameters
                          ? point_datum(cell, args->parameters, PARAMETER_COUNT, q, k)
                          : cell_constant(cell, k);
    hooke_stress(parameters, gradient, stress);
    if (radial) *radial = add_hoop_strain(parameters, gradient, *radial, stress);
  }
  if (radial) *radial *= point_datum(cell, args->hoop, 1, q, 0);
}

PORTABLE_INLINE void strain_by_tangent(const CellWork *cell, int q, Number gradient[DIM][DIM], Number *radial) {
  const AnisotropicLaw *law = &cell->args->law;
  const int terms = tangent_terms(DIM, radial);
  Number tangent[MOST_TANGENT_ENTRIES], changes[MOST_TERMS], forces[MOST_TERMS];
  if (law->forces) {
    UNROLLED_FOR (k, terms) forces[k] = point_datum(cell, law->forces, terms, q, k);
  } else {
    UNROLLED_FOR (b, terms) {
      changes[b] = radial && b == DIM * DIM ? *radial : gradient[b / DIM][b % DIM];
      UNROLLED_FOR (a, b + 1)
        tangent[symmetric_index(a, b)] =
            point_datum(cell, law->tangents, symmetric_entries(terms), q, symmetric_index(a, b));
    }
    apply_tangent(terms, tangent, changes, forces);
  }
  UNROLLED_FOR (k, DIM * DIM) gradient[k / DIM][k % DIM] = forces[k];
  if (radial) *radial = forces[terms - 1];
}

PORTABLE_INLINE void strain(const CellWork *cell, int q, Number gradient[DIM][DIM], Number *radial) {
  const SimplexArgs *args = cell->args;
  if (sizeof(Real) == sizeof(double) && cell->form == ANISOTROPIC_STORED && args->law.tangents) {
    strain_by_tangent(cell, q, gradient, radial);
    return;
  }
  Number inverse[DIM][DIM], in_space[DIM][DIM], stress[DIM][DIM];
  UNROLLED_FOR (k, DIM * DIM)
    inverse[k / DIM][k % DIM] = IS_AFFINE(cell->form) ? cell_constant(cell, FIRST_MAP_CONSTANT + k)
                                                      : point_datum(cell, args->stiffness, DIM * DIM, q, k);
  UNROLLED_FOR (c, DIM)
    UNROLLED_FOR (d, DIM) {
      in_space[c][d] = gradient[c][0] * inverse[0][d];
      UNROLLED_FOR (a, DIM - 1) in_space[c][d] += gradient[c][a + 1] * inverse[a + 1][d];
    }
  find_stress(cell, q, in_space, radial, stress);
  UNROLLED_FOR (c, DIM)
    UNROLLED_FOR (a, DIM) {
      gradient[c][a] = stress[c][0] * inverse[a][0];
      UNROLLED_FOR (d, DIM - 1) gradient[c][a] += stress[c][d + 1] * inverse[a][d + 1];
    }
}

PORTABLE_INLINE Real table_entry(const CellWork *cell, int row, int node, int d) {
  return IS_AFFINE(cell->form) ? mode_gradients[row][node][d] : point_gradients[row][node][d];
}

PORTABLE_INLINE void gather_gradients(const CellWork *cell, int node, int first, int chunk,
                                      Number gradients[CHUNK][DIM][DIM]) {
  const int components = COMPONENTS_IN(cell->form);
  Number values[DIM];
  read_node(cell, node, values);
  UNROLLED_FOR (k, chunk * DIM)
    UNROLLED_FOR (c, components)
      gradients[k / DIM][c][k % DIM] += table_entry(cell, first + k / DIM, node, k % DIM) * values[c];
}

PORTABLE_INLINE void scatter_fluxes(const CellWork *cell, int node, int first, int chunk, bool is_first,
                                    Number fluxes[CHUNK][DIM][DIM]) {
  const int components = COMPONENTS_IN(cell->form);
  Number sums[DIM] = {0};
  UNROLLED_FOR (k, chunk * DIM)
    UNROLLED_FOR (c, components)
      sums[c] += table_entry(cell, first + k / DIM, node, k % DIM) * fluxes[k / DIM][c][k % DIM];
  add_to_node(cell, node, is_first, sums);
}

PORTABLE_INLINE void apply_stiffness(const CellWork *cell, bool has_hoop) {
  const int components = COMPONENTS_IN(cell->form);
  const int rows = IS_AFFINE(cell->form) ? MODES : POINTS, chunk = IS_AFFINE(cell->form) ? MODE_CHUNK : POINT_CHUNK;
  /* The entries of a single chunk are constants in the code. */
  const int run = rows == chunk ? (int)NODES : (int)NODE_RUN;
  KEEP_ROLLED for (int first = 0; first < rows; first += chunk) {
    Number gradients[CHUNK][DIM][DIM]; /* [row][component][direction] */
    UNROLLED_FOR (k, chunk * DIM)
      UNROLLED_FOR (c, components) gradients[k / DIM][c][k % DIM] = (Number){0};
    KEEP_ROLLED for (int node = 0; node < NODES; node += run) {
      UNROLLED_FOR (n, run) gather_gradients(cell, node + n, first, chunk, gradients);
    }
    Number radial[CHUNK] = {0};
    if (has_hoop) gather_values(cell, first, radial);
    UNROLLED_FOR (q, chunk) {
      if (components == 1) conduct(cell, first + q, gradients[q][0]);
      if (components > 1) strain(cell, first + q, gradients[q], has_hoop ? &radial[q] : NULL);
    }
    KEEP_ROLLED for (int node = 0; node < NODES; node += run) {
      UNROLLED_FOR (n, run) scatter_fluxes(cell, node + n, first, chunk, first == 0, gradients);
    }
    if (has_hoop) scatter_values(cell, first, false, radial);
  }
}
#endif

PORTABLE_INLINE Number reaction_weight(const CellWork *cell, int q) {
  if (!IS_AFFINE(cell->form) || cell->args->mass) return point_datum(cell, cell->args->mass, 1, q, 0);
  return cell_constant(cell, MASS_CONSTANT) * point_weights[q < POINTS ? q : POINTS - 1];
}

#if KERNEL_DIM > 1
PORTABLE_INLINE void apply_drift(const CellWork *cell) {
  KEEP_ROLLED for (int first = 0; first < POINTS; first += POINT_CHUNK) {
    Number at_points[POINT_CHUNK] = {0}, fluxes[CHUNK][DIM][DIM];
    gather_values(cell, first, at_points);
    UNROLLED_FOR (q, POINT_CHUNK)
      UNROLLED_FOR (d, DIM) fluxes[q][0][d] = at_points[q] * point_datum(cell, cell->args->drift, DIM, first + q, d);
    KEEP_ROLLED for (int node = 0; node < NODES; node++) scatter_fluxes(cell, node, first, POINT_CHUNK, false, fluxes);
  }
}
#endif

PORTABLE_INLINE void apply_reaction(const CellWork *cell) {
  KEEP_ROLLED for (int first = 0; first < POINTS; first += POINT_CHUNK) {
    Number at_points[POINT_CHUNK] = {0};
    gather_values(cell, first, at_points);
    UNROLLED_FOR (q, POINT_CHUNK) at_points[q] *= reaction_weight(cell, first + q);
    scatter_values(cell, first, cell->form == SCALAR_MASS && first == 0, at_points);
  }
}

PORTABLE_INLINE void apply_cell(const CellWork *cell) {
#if KERNEL_DIM > 1
  if (DIM == 2 && cell->form >= COUPLED_STORED && cell->args->hoop)
    apply_stiffness(cell, true);
  else if (cell->form != SCALAR_MASS)
    apply_stiffness(cell, false);
  if (sizeof(Real) == sizeof(double) && cell->form == SCALAR_STORED && cell->args->drift) apply_drift(cell);
#endif
  if (cell->form == SCALAR_MASS || (COMPONENTS_IN(cell->form) == 1 && cell->args->has_mass)) apply_reaction(cell);
}
