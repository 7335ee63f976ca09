/* The work of the coupled form at the quadrature points, where the law mixes the components of a vector field.
 *
 * The reference gradients of all components are in the workspace, and are replaced there by weighted fluxes. Each
 * component has its own line through the same points, and these lines divide the points among themselves. A thread
 * thus holds only one point at a time, which leaves enough registers to choose the kind of geometry at run time. */
#pragma once
#include "operator/kernels/line_geometry.h"
#include "operator/laws/hooke.h"
#include "operator/laws/orthotropic.h"
#include "operator/laws/stored_tangent.h"

static_assert((int)LAME_COUNT == (int)PARAMETER_COUNT, "the coupled form stores the parameters of its law");
static_assert((int)ORTHOTROPIC_COUNT == (int)UNIFORM_PARAMETERS, "the arguments hold those of a uniform law");

/* `inverse` is J^-1 times some factor. It is applied twice, to the gradient and to the flux, so `weight` is the
 * point's quadrature weight in space divided by the square of that factor. */
typedef struct {
  Number inverse[DIM][DIM], weight;
} PointGeometry;

PORTABLE_INLINE void invert_trilinear_map(const Tangents *tangents, Real x, PointGeometry *geometry) {
  Number along[DIM][DIM];
  UNROLLED_FOR (c, DIM) {
    along[X][c] = tangents->along_x[c];
    UNROLLED_FOR (a, DIM - 1) along[a + 1][c] = tangents->across[a][0][c] + tangents->across[a][1][c] * x;
  }
  Number determinant = {0};
  UNROLLED_FOR (c, DIM) {
    UNROLLED_FOR (a, DIM) geometry->inverse[a][c] = cofactor(along, a, c);
    determinant += along[X][c] * geometry->inverse[X][c];
  }
  geometry->weight = quotient(geometry->weight, determinant);
}

/* These two give the stress times the weight. `radial` is as in couple_point. */
PORTABLE_INLINE void weigh_isotropic_stress(const Batch *batch, Line line, int q, Number weight,
                                            Number gradient[DIM][DIM], Number *radial, Number flux[DIM][DIM]) {
  Number parameters[PARAMETER_COUNT];
  UNROLLED_FOR (k, PARAMETER_COUNT) {
    parameters[k] = weight * cell_constant(batch, line, k);
    if (batch->args->parameters)
      parameters[k] *= point_datum(batch, batch->args->parameters, PARAMETER_COUNT, line, q, k);
  }
  hooke_stress(parameters, gradient, flux);
  if (!radial) return;
  const Number hoop = point_datum(batch, batch->args->hoop, 1, line, q, 0);
  *radial = hoop * add_hoop_strain(parameters, gradient, hoop * *radial, flux);
}

PORTABLE_INLINE void weigh_orthotropic_stress(const Batch *batch, Line line, int q, Number weight,
                                              Number gradient[DIM][DIM], Number *radial, Number flux[DIM][DIM]) {
  Number parameters[ORTHOTROPIC_COUNT];
  if (batch->args->parameters)
    UNROLLED_FOR (k, ORTHOTROPIC_COUNT)
      parameters[k] = point_datum(batch, batch->args->parameters, ORTHOTROPIC_COUNT, line, q, k);
  else
    UNROLLED_FOR (k, ORTHOTROPIC_COUNT) parameters[k] = broadcast(batch->args->law.TABLES[k]);
  UNROLLED_FOR (k, MATERIAL_AXES) parameters[k] *= weight * cell_constant(batch, line, 0);
  if (radial) *radial *= point_datum(batch, batch->args->hoop, 1, line, q, 0);
  orthotropic_stress(parameters, gradient, radial, flux);
  if (radial) *radial *= point_datum(batch, batch->args->hoop, 1, line, q, 0);
}

/* `at` is the point's first derivative of the first component, and the strides lead to the others. `radial` is NULL,
 * or in a body of revolution the first component's value, which becomes the factor of a test function's value. */
PORTABLE_INLINE void couple_point(const Batch *batch, Line line, int q, const PointGeometry *geometry, Number *at,
                                  Strides strides, Number *radial, bool orthotropic) {
  Number gradient[DIM][DIM], flux[DIM][DIM];
  UNROLLED_FOR (c, DIM)
    UNROLLED_FOR (a, DIM) {
      const Number derivative = at[c * strides.cell + a * strides.field];
      UNROLLED_FOR (d, DIM)
        gradient[c][d] =
            a == 0 ? derivative * geometry->inverse[a][d] : gradient[c][d] + derivative * geometry->inverse[a][d];
    }
  if (orthotropic)
    weigh_orthotropic_stress(batch, line, q, geometry->weight, gradient, radial, flux);
  else
    weigh_isotropic_stress(batch, line, q, geometry->weight, gradient, radial, flux);
  UNROLLED_FOR (c, DIM)
    UNROLLED_FOR (a, DIM) {
      Number sum = flux[c][0] * geometry->inverse[a][0];
      UNROLLED_FOR (d, DIM - 1) sum += flux[c][d + 1] * geometry->inverse[a][d + 1];
      at[c * strides.cell + a * strides.field] = sum;
    }
}

PORTABLE_INLINE bool has_stored_tangent(const Batch *batch) {
  return sizeof(Real) == sizeof(double) && is_anisotropic(batch) && batch->args->law.tangents;
}

/* It takes the place of couple_point, and needs no geometry. */
PORTABLE_INLINE void couple_by_tangent(const Batch *batch, Line line, int q, Number *at, Strides strides,
                                       Number *radial) {
  const AnisotropicLaw *law = &batch->args->law;
  const int terms = tangent_terms(DIM, radial);
  Number tangent[MOST_TANGENT_ENTRIES], changes[MOST_TERMS], forces[MOST_TERMS];
  if (law->forces) {
    UNROLLED_FOR (k, terms) forces[k] = point_datum(batch, law->forces, terms, line, q, k);
  } else {
    UNROLLED_FOR (b, terms) {
      changes[b] = radial && b == DIM * DIM ? *radial : at[b / DIM * strides.cell + b % DIM * strides.field];
      UNROLLED_FOR (a, b + 1)
        tangent[symmetric_index(a, b)] =
            point_datum(batch, law->tangents, symmetric_entries(terms), line, q, symmetric_index(a, b));
    }
    apply_tangent(terms, tangent, changes, forces);
  }
  UNROLLED_FOR (k, DIM * DIM) at[k / DIM * strides.cell + k % DIM * strides.field] = forces[k];
  if (radial) *radial = forces[terms - 1];
}

PORTABLE_INLINE void read_stored_map(const Batch *batch, Line line, int q, PointGeometry *geometry) {
  UNROLLED_FOR (k, DIM * DIM)
    geometry->inverse[k / DIM][k % DIM] = point_datum(batch, batch->args->stiffness, DIM * DIM, line, q, k);
}

/* `start` is where the line begins in the workspace, in the first field of the first component. */
PORTABLE_INLINE void couple_line(const Batch *batch, Line line, Number *start, bool orthotropic) {
  const CellArgs *args = batch->args;
  if (line.component >= POINT_SHARERS) return;
  Tangents tangents = {0};
  if (args->geometry == FORM_TRILINEAR) find_tangents(batch, line, &tangents);
  const Real weight = line_weight(batch, line);
  KEEP_ROLLED
  for (int q = line.component; q < POINTS; q += POINT_SHARERS) {
    PointGeometry geometry;
    geometry.weight = broadcast(args->geometry == FORM_STORED ? 1 : weight * args->TABLES.weights[q]);
    if (args->geometry == FORM_TRILINEAR)
      invert_trilinear_map(&tangents, args->TABLES.points[q], &geometry);
    else if (args->geometry == FORM_AFFINE)
      UNROLLED_FOR (k, DIM * DIM)
        geometry.inverse[k / DIM][k % DIM] = cell_constant(batch, line, FIRST_MAP_CONSTANT + k);
    else
      read_stored_map(batch, line, q, &geometry);
    couple_point(batch, line, q, &geometry, start + q * batch->strides.along[X], batch->strides, NULL, orthotropic);
  }
}

PORTABLE_INLINE void couple_line_by_tangents(const Batch *batch, Line line, Number *start) {
  if (line.component >= POINT_SHARERS) return;
  KEEP_ROLLED for (int q = line.component; q < POINTS; q += POINT_SHARERS)
      couple_by_tangent(batch, line, q, start + q * batch->strides.along[X], batch->strides, NULL);
}
