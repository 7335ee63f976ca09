/* The cell kernel: applies the operator to a batch of cells by sum factorization. It is written once for the CPU and
 * the GPU, and backend.h lists what it needs from them.
 *
 * The work is a series of phases. Each phase multiplies all lines along one direction by 1D matrices, and a barrier
 * separates it from the next. A line is read from the workspace and written back to the same spot, so no two lines
 * of a phase touch the same number. On the GPU a thread takes one line of each phase. On the CPU a loop runs over
 * the lines, and a Number holds several cells.
 *
 * The components of a vector field are processed separately, as cells are, except where the law couples them at the
 * quadrature points. */
#pragma once
#include "operator/kernels/coupled.h"
#include "operator/kernels/hanging_nodes.h"
#include "operator/kernels/line.h"
#include "operator/kernels/scalar.h"
#include "operator/kernels/workspace.h"

/* Interpolates nodal values to the points along `direction`, and also stores their derivative in that direction. */
PORTABLE_INLINE void evaluate_values(const Batch *batch, Span span, int direction, const Number *nodal) {
  Number at_points[POINTS];
  if (batch->form != FORM_MASS) {
    differentiate(batch->args, nodal, at_points);
    store(span, direction, POINTS, at_points);
  }
  interpolate(batch->args, nodal, at_points);
  store(span, VALUES, POINTS, at_points);
}

/* The transpose of evaluate_values. */
PORTABLE_INLINE void integrate_values(const Batch *batch, Span span, int direction, Number *nodal) {
  Number values[POINTS], fluxes[POINTS];
  load(span, VALUES, POINTS, values);
  if (batch->form != FORM_MASS) load(span, direction, POINTS, fluxes);
  integrate(batch->args, batch->form == FORM_MASS ? TEST_VALUES : TEST_BOTH, values, fluxes, nodal);
}

PORTABLE_INLINE void evaluate_along_y(const Batch *batch, Span span) {
  Number nodal[NODES], at_points[POINTS];
  load(span, VALUES, NODES, nodal);
  evaluate_values(batch, span, Y, nodal);
  if (batch->form == FORM_MASS || COLLOCATED) return;
  load(span, LAST, NODES, nodal);
  interpolate(batch->args, nodal, at_points);
  store(span, LAST, POINTS, at_points);
}

PORTABLE_INLINE void integrate_along_y(const Batch *batch, Span span) {
  Number nodal[NODES], at_points[POINTS];
  integrate_values(batch, span, Y, nodal);
  store(span, VALUES, NODES, nodal);
  if (batch->form == FORM_MASS || COLLOCATED) return;
  load(span, LAST, POINTS, at_points);
  integrate(batch->args, TEST_VALUES, at_points, at_points, nodal);
  store(span, LAST, NODES, nodal);
}

PORTABLE_INLINE void apply_reaction(const Batch *batch, Line line, Span span, Number *result) {
  Number nodal[NODES], values[POINTS];
  load(span, VALUES, NODES, nodal);
  interpolate(batch->args, nodal, values);
  weigh_by_reaction(batch, line, values);
  integrate(batch->args, TEST_VALUES, values, values, result);
}

/* Applies the 1D matrices along x, which completes the reference gradient at the points of the line. */
PORTABLE_INLINE void finish_gradients(const Batch *batch, Span span, Gradients gradients) {
  UNROLLED_FOR (d, DIM) {
    Number nodal[NODES];
    load(span, d, NODES, nodal);
    if (d == X) differentiate(batch->args, nodal, gradients[d]);
    if (d != X) interpolate(batch->args, nodal, gradients[d]);
  }
}

/* The transpose of finish_gradients, except that the result for field 0 is returned in `nodal` and not stored. */
PORTABLE_INLINE void test_fluxes(const Batch *batch, Span span, Gradients fluxes, Number *nodal) {
  UNROLLED_FOR (d, DIM - 1) {
    integrate(batch->args, TEST_VALUES, fluxes[d + 1], fluxes[d + 1], nodal);
    store(span, d + 1, NODES, nodal);
  }
  integrate(batch->args, TEST_DERIVATIVES, fluxes[X], fluxes[X], nodal);
}

/* Adds to what test_fluxes has left. Coming after it, the drift costs a linear problem no registers. */
PORTABLE_INLINE void add_drift(const Batch *batch, Line line, Span span, Number *tested) {
  Number nodal[NODES], values[POINTS];
  load(span, VALUES, NODES, nodal);
  interpolate(batch->args, nodal, values);
  UNROLLED_FOR (d, DIM) {
    Number fluxes[POINTS], sums[NODES];
    UNROLLED_FOR (q, POINTS) fluxes[q] = values[q] * point_datum(batch, batch->args->drift, DIM, line, q, d);
    integrate(batch->args, d == X ? TEST_DERIVATIVES : TEST_VALUES, fluxes, fluxes, nodal);
    if (d != X) load(span, d, NODES, sums);
    UNROLLED_FOR (i, NODES) (d == X ? tested : sums)[i] += nodal[i];
    if (d != X) store(span, d, NODES, sums);
  }
}

/* The middle phase of the scalar forms. It completes the gradient, applies the law at the points, and integrates
 * along x. */
PORTABLE_INLINE void apply_along_x(const Batch *batch, Line line) {
  const Span span = span_of(batch, line, X, POINTS);
  Number nodal[NODES];
  if (batch->form == FORM_MASS) {
    apply_reaction(batch, line, span, nodal);
    store(span, VALUES, NODES, nodal);
    return;
  }
  Gradients gradients;
  finish_gradients(batch, span, gradients);
  scalar_fluxes(batch, line, gradients);
  test_fluxes(batch, span, gradients, nodal);
  if (sizeof(Real) == sizeof(double) && batch->form == FORM_STORED && batch->args->drift)
    add_drift(batch, line, span, nodal);
  /* The reaction comes last, so that it can reuse the registers of the gradient. */
  if (batch->args->has_mass) {
    Number reaction[NODES];
    apply_reaction(batch, line, span, reaction);
    UNROLLED_FOR (i, NODES) nodal[i] += reaction[i];
  }
  store(span, VALUES, NODES, nodal);
}

/* The middle phase of the coupled form. The law needs all components at once, so they meet in the workspace. */
PORTABLE_INLINE void couple_along_x(const Batch *batch) {
  FOR_EACH_LINE (line, batch, POINT_LINES) {
    const Span span = span_of(batch, line, X, POINTS);
    Gradients gradients;
    finish_gradients(batch, span, gradients);
    UNROLLED_FOR (d, DIM) store(span, d, POINTS, gradients[d]);
  }
  barrier(batch);
  FOR_EACH_LINE (line, batch, POINT_LINES) {
    Number *start = span_of(batch, line, X, POINTS).start - line.component * batch->strides.cell;
    if (has_stored_tangent(batch))
      couple_line_by_tangents(batch, line, start);
    else if (is_anisotropic(batch))
      couple_line(batch, line, start, true);
    else
      couple_line(batch, line, start, false);
  }
  barrier(batch);
  FOR_EACH_LINE (line, batch, POINT_LINES) {
    const Span span = span_of(batch, line, X, POINTS);
    Gradients fluxes;
    Number nodal[NODES];
    UNROLLED_FOR (d, DIM) load(span, d, POINTS, fluxes[d]);
    test_fluxes(batch, span, fluxes, nodal);
    store(span, VALUES, NODES, nodal);
  }
}

/* The same for a body of revolution, whose geometry is always stored. Its law needs a value as well, for which the
 * workspace has no field. So the first component's line does the work of both. */
PORTABLE_INLINE void revolve_along_x(const Batch *batch, Line line) {
  if (line.component > 0) return;
  Span spans[DIM];
  Gradients gradients[DIM];
  Number nodal[NODES], radial[POINTS], of_hoop[NODES];
  UNROLLED_FOR (c, DIM) {
    spans[c] = span_of(batch, line, X, POINTS);
    spans[c].start += c * batch->strides.cell;
    finish_gradients(batch, spans[c], gradients[c]);
  }
  load(spans[0], VALUES, NODES, nodal);
  interpolate(batch->args, nodal, radial);
  Strides strides = batch->strides;
  strides.cell = DIM * POINTS, strides.field = POINTS;
  KEEP_ROLLED for (int q = 0; q < POINTS; q++) {
    if (has_stored_tangent(batch)) {
      couple_by_tangent(batch, line, q, (Number *)gradients + q, strides, &radial[q]);
      continue;
    }
    PointGeometry geometry;
    geometry.weight = broadcast(1);
    read_stored_map(batch, line, q, &geometry);
    couple_point(batch, line, q, &geometry, (Number *)gradients + q, strides, &radial[q], is_anisotropic(batch));
  }
  integrate(batch->args, TEST_VALUES, radial, radial, of_hoop);
  UNROLLED_FOR (c, DIM) {
    test_fluxes(batch, spans[c], gradients[c], nodal);
    if (c == 0)
      UNROLLED_FOR (i, NODES) nodal[i] += of_hoop[i];
    store(spans[c], VALUES, NODES, nodal);
  }
}

PORTABLE_INLINE void quadrature_phases(const Batch *batch) {
  if (DIM == 3) {
    FOR_EACH_LINE (line, batch, NODES * POINTS) evaluate_along_y(batch, span_of(batch, line, Y, NODES));
    barrier(batch);
  }
  if (DIM == 2 && IS_COUPLED(batch->form) && batch->args->hoop)
    FOR_EACH_LINE (line, batch, POINT_LINES) revolve_along_x(batch, line);
  else if (IS_COUPLED(batch->form))
    couple_along_x(batch);
  else
    FOR_EACH_LINE (line, batch, POINT_LINES) apply_along_x(batch, line);
  if (DIM == 3) {
    barrier(batch);
    FOR_EACH_LINE (line, batch, NODES * POINTS) integrate_along_y(batch, span_of(batch, line, Y, NODES));
  }
}

/* The Kronecker form carries two fields. One has been multiplied only by mass matrices so far. The other is the sum
 * of the terms that contain one stiffness matrix. */
enum { MASS_ONLY = 0, WITH_STIFFNESS = 1 };

PORTABLE_INLINE void kronecker_phase(const Batch *batch, Line line, int direction) {
  const Real *mass = batch->args->TABLES.value, *stiffness = batch->args->TABLES.derivative;
  const Span span = span_of(batch, line, direction, NODES);
  Number plain[NODES], stiff[NODES], scaled[NODES], result[NODES];
  load(span, MASS_ONLY, NODES, plain);
  load(span, WITH_STIFFNESS, NODES, stiff);
  if (direction == LAST - 1) { /* this scaling belongs to the first phase, which cannot read constants yet */
    const Number factor = cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT + LAST);
    const Number reaction = cell_constant(batch, line, MASS_CONSTANT);
    UNROLLED_FOR (i, NODES) stiff[i] = factor * stiff[i] + reaction * plain[i];
  }
  fold(NODES, plain, plain);
  fold(NODES, stiff, stiff);
  const Number factor = cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT + direction);
  UNROLLED_FOR (i, NODES) scaled[i] = factor * plain[i];
  multiply_folded(mass, NODES, KEEPS_PARITY, false, false, stiff, result);
  multiply_by_stiffness(stiffness, true, scaled, result);
  fold(NODES, result, result);
  store(span, WITH_STIFFNESS, NODES, result);
  if (direction == X) return;
  multiply_folded(mass, NODES, KEEPS_PARITY, false, false, plain, result);
  fold(NODES, result, result);
  store(span, MASS_ONLY, NODES, result);
}

PORTABLE_INLINE void kronecker_phases(const Batch *batch) {
  if (DIM == 3) {
    FOR_EACH_LINE (line, batch, NODE_LINES) kronecker_phase(batch, line, Y);
    barrier(batch);
  }
  FOR_EACH_LINE (line, batch, NODE_LINES) kronecker_phase(batch, line, X);
}

/* The first phase, which works on the values just read from the source vector. */
PORTABLE_INLINE void evaluate_along_last(const Batch *batch, Span span, const Number *nodal) {
  if (batch->form == FORM_KRONECKER) {
    Number folded[NODES], product[NODES];
    multiply(batch->args->TABLES.value, NODES, KEEPS_PARITY, nodal, product);
    store(span, MASS_ONLY, NODES, product);
    fold(NODES, nodal, folded);
    multiply_by_stiffness(batch->args->TABLES.derivative, false, folded, product);
    fold(NODES, product, product);
    store(span, WITH_STIFFNESS, NODES, product);
  } else if (DIM == 1) {
    store(span, VALUES, NODES, nodal);
  } else {
    evaluate_values(batch, span, LAST, nodal);
  }
}

/* The last phase, which gives the values to add to the result vector. */
PORTABLE_INLINE void integrate_along_last(const Batch *batch, Span span, Number *nodal) {
  if (batch->form == FORM_KRONECKER)
    load(span, WITH_STIFFNESS, NODES, nodal);
  else if (DIM == 1)
    load(span, VALUES, NODES, nodal);
  else
    integrate_values(batch, span, LAST, nodal);
}

PORTABLE_INLINE void apply_batch(Batch *batch) {
  const bool hanging = DIM > 1 && has_hanging_nodes(batch);
  FOR_EACH_LINE (line, batch, NODE_LINES) {
    const Span span = span_of(batch, line, LAST, NODES);
    Number nodal[NODES];
    gather_line(batch, line, nodal);
    if (hanging)
      store(span, VALUES, NODES, nodal);
    else
      evaluate_along_last(batch, span, nodal);
  }
  if (hanging) {
    resolve_hanging_nodes(batch, false);
    FOR_EACH_LINE (line, batch, NODE_LINES) {
      const Span span = span_of(batch, line, LAST, NODES);
      Number nodal[NODES];
      load(span, VALUES, NODES, nodal);
      evaluate_along_last(batch, span, nodal);
    }
  }
  first_barrier(batch);
  if (batch->form == FORM_KRONECKER)
    kronecker_phases(batch);
  else
    quadrature_phases(batch);
  if (hanging) {
    barrier(batch);
    FOR_EACH_LINE (line, batch, NODE_LINES) {
      const Span span = span_of(batch, line, LAST, NODES);
      Number nodal[NODES];
      integrate_along_last(batch, span, nodal);
      store(span, VALUES, NODES, nodal);
    }
    resolve_hanging_nodes(batch, true);
  }
  last_barrier(batch);
  FOR_EACH_LINE (line, batch, NODE_LINES) {
    const Span span = span_of(batch, line, LAST, NODES);
    Number nodal[NODES];
    if (hanging)
      load(span, VALUES, NODES, nodal);
    else
      integrate_along_last(batch, span, nodal);
    scatter_line(batch, line, nodal);
  }
}
