/* The work of the scalar forms at the quadrature points of one line along x. Reference gradients become weighted
 * fluxes, and values are weighted by the reaction. */
#pragma once
#include "operator/kernels/line_geometry.h"
#include "operator/laws/fourier.h"

typedef Number Gradients[DIM][POINTS];

/* The metric is the conductivity as seen in reference coordinates, so the law applies to it unchanged. */
PORTABLE_INLINE void apply_metric(const Number *metric, Gradients gradients, int q) {
  Number gradient[DIM], flux[DIM];
  UNROLLED_FOR (a, DIM) gradient[a] = gradients[a][q];
  fourier_flux(metric, gradient, flux);
  UNROLLED_FOR (a, DIM) gradients[a][q] = flux[a];
}

/* The quadrature weight of point q along the line. If the conductivity varies in the cell, it is included. */
PORTABLE_INLINE Number point_weight(const Batch *batch, Line line, int q) {
  const CellArgs *args = batch->args;
  return args->stiffness ? point_datum(batch, args->stiffness, 1, line, q, 0) : broadcast(args->TABLES.weights[q]);
}

PORTABLE_INLINE void stored_fluxes(const Batch *batch, Line line, Gradients gradients) {
  UNROLLED_FOR (q, POINTS) {
    Number metric[METRIC_ENTRIES];
    UNROLLED_FOR (k, METRIC_ENTRIES) metric[k] = point_datum(batch, batch->args->stiffness, METRIC_ENTRIES, line, q, k);
    apply_metric(metric, gradients, q);
  }
}

PORTABLE_INLINE void affine_fluxes(const Batch *batch, Line line, Gradients gradients) {
  Number metric[METRIC_ENTRIES];
  UNROLLED_FOR (k, METRIC_ENTRIES)
    metric[k] = line_weight(batch, line) * cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT + k);
  UNROLLED_FOR (q, POINTS) {
    apply_metric(metric, gradients, q);
    const Number weight = point_weight(batch, line, q);
    UNROLLED_FOR (a, DIM) gradients[a][q] *= weight;
  }
}

/* The set-up has merged a constant conductivity into the cell's map and the factor of the stiffness term. */
PORTABLE_INLINE void trilinear_fluxes(const Batch *batch, Line line, Gradients gradients) {
  LineGeometry geometry;
  find_line_geometry(batch, line, &geometry);
  const Number factor = line_weight(batch, line) * cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT);
  UNROLLED_FOR (q, POINTS) {
    const Real x = batch->args->TABLES.points[q];
    const Number weight = quotient(factor * point_weight(batch, line, q), polynomial(geometry.determinant, DIM - 1, x));
    Number flux[DIM];
    UNROLLED_FOR (c, DIM) {
      Number cofactors[DIM], in_space = {0};
      UNROLLED_FOR (a, DIM) {
        cofactors[a] = polynomial(geometry.cofactors[a][c], cofactor_degree(a), x);
        in_space = a == 0 ? cofactors[a] * gradients[a][q] : in_space + cofactors[a] * gradients[a][q];
      }
      UNROLLED_FOR (a, DIM) flux[a] = c == 0 ? cofactors[a] * in_space : flux[a] + cofactors[a] * in_space;
    }
    UNROLLED_FOR (a, DIM) gradients[a][q] = weight * flux[a];
  }
}

PORTABLE_INLINE void scalar_fluxes(const Batch *batch, Line line, Gradients gradients) {
  if (batch->form == FORM_STORED) stored_fluxes(batch, line, gradients);
  if (batch->form == FORM_AFFINE) affine_fluxes(batch, line, gradients);
  if (batch->form == FORM_TRILINEAR) trilinear_fluxes(batch, line, gradients);
}

PORTABLE_INLINE void weigh_by_reaction(const Batch *batch, Line line, Number *values) {
  const CellArgs *args = batch->args;
  if (batch->form == FORM_STORED || batch->form == FORM_MASS || args->mass) {
    UNROLLED_FOR (q, POINTS) values[q] *= point_datum(batch, args->mass, 1, line, q, 0);
    return;
  }
  const Number factor = line_weight(batch, line) * cell_constant(batch, line, MASS_CONSTANT);
  UNROLLED_FOR (q, POINTS) values[q] *= factor * args->TABLES.weights[q];
  if (batch->form == FORM_TRILINEAR) {
    LineGeometry geometry;
    find_line_geometry(batch, line, &geometry);
    UNROLLED_FOR (q, POINTS) values[q] *= polynomial(geometry.determinant, DIM - 1, args->TABLES.points[q]);
  }
}
