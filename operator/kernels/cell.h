/* The cell kernel, once for both devices: phases over the lines of a batch, with a barrier at each turn of direction.
 * A line is read from the workspace and written back in place, so no two lines of a phase touch the same number.
 *
 * The including file supplies Number, Batch, FOR_EACH_LINE, the barriers, and access to the vectors and the data. On
 * the GPU a thread owns one line of each phase; on the CPU the lines are a loop and a Number holds several cells.
 * The components of a vector go their own ways, like cells, and meet only at the points. */
#pragma once
#include "operator/kernels/line.h"

PORTABLE_INLINE Number *workspace_of(const Batch *batch, Line line) {
  return batch->workspace + (line.cell * COMPONENTS_OF(batch->form, DIM) + line.component) * batch->strides.cell;
}

#include "operator/kernels/coupled.h"
#include "operator/kernels/diffusion.h"
#include "operator/kernels/hanging_nodes.h"

/* Field d > 0 of the workspace is the derivative along d. */
enum { VALUES = 0 };

typedef struct {
  Number *start;
  int stride, field_stride;
} Span;

/* `width` is the extent of the first direction that the line crosses. */
PORTABLE_INLINE Span span_of(const Batch *batch, Line line, int direction, int width) {
  const Strides strides = batch->strides;
  const int first = first_across(direction), second = second_across(direction);
  const int across = DIM == 3 ? line.index % width * strides.along[first] + line.index / width * strides.along[second]
                              : line.index * strides.along[first];
  const Span span = {workspace_of(batch, line) + across, strides.along[direction], strides.field};
  return span;
}

PORTABLE_INLINE void load(Span span, int field, int count, Number *line) {
  UNROLLED_FOR (i, count) line[i] = span.start[field * span.field_stride + i * span.stride];
}

PORTABLE_INLINE void store(Span span, int field, int count, const Number *line) {
  UNROLLED_FOR (i, count) span.start[field * span.field_stride + i * span.stride] = line[i];
}

/* Takes the values to the points along `direction`, and starts the derivative in that direction. */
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

PORTABLE_INLINE void finish_gradients(const Batch *batch, Span span, Gradients gradients) {
  UNROLLED_FOR (d, DIM) {
    Number nodal[NODES];
    load(span, d, NODES, nodal);
    if (d == X) differentiate(batch->args, nodal, gradients[d]);
    if (d != X) interpolate(batch->args, nodal, gradients[d]);
  }
}

/* The transpose, but it leaves field 0 in `nodal`. */
PORTABLE_INLINE void test_fluxes(const Batch *batch, Span span, Gradients fluxes, Number *nodal) {
  UNROLLED_FOR (d, DIM - 1) {
    integrate(batch->args, TEST_VALUES, fluxes[d + 1], fluxes[d + 1], nodal);
    store(span, d + 1, NODES, nodal);
  }
  integrate(batch->args, TEST_DERIVATIVES, fluxes[X], fluxes[X], nodal);
}

/* Finishes the gradient, applies the equation, and starts on the way back. */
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
  diffusion_fluxes(batch, line, gradients);
  test_fluxes(batch, span, gradients, nodal);
  /* Coming last, the reaction needs no registers beyond those of the gradient. */
  if (batch->args->has_mass) {
    Number reaction[NODES];
    apply_reaction(batch, line, span, reaction);
    UNROLLED_FOR (i, NODES) nodal[i] += reaction[i];
  }
  store(span, VALUES, NODES, nodal);
}

/* The same for all components together. */
PORTABLE_INLINE void couple_along_x(const Batch *batch) {
  FOR_EACH_LINE (line, batch, POINT_LINES) {
    const Span span = span_of(batch, line, X, POINTS);
    Gradients gradients;
    finish_gradients(batch, span, gradients);
    UNROLLED_FOR (d, DIM) store(span, d, POINTS, gradients[d]);
  }
  barrier(batch);
  FOR_EACH_LINE (line, batch, POINT_LINES)
    couple_line(batch, line, span_of(batch, line, X, POINTS).start - line.component * batch->strides.cell);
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

PORTABLE_INLINE void quadrature_turns(const Batch *batch) {
  if (DIM == 3) {
    FOR_EACH_LINE (line, batch, NODES * POINTS) evaluate_along_y(batch, span_of(batch, line, Y, NODES));
    barrier(batch);
  }
  if (batch->form == FORM_COUPLED)
    couple_along_x(batch);
  else
    FOR_EACH_LINE (line, batch, POINT_LINES) apply_along_x(batch, line);
  if (DIM == 3) {
    barrier(batch);
    FOR_EACH_LINE (line, batch, NODES * POINTS) integrate_along_y(batch, span_of(batch, line, Y, NODES));
  }
}

/* The Kronecker form carries two fields: one has met only mass matrices so far, the other one stiffness matrix. */
enum { MASS_ONLY = 0, WITH_STIFFNESS = 1 };

PORTABLE_INLINE void kronecker_turn(const Batch *batch, Line line, int direction) {
  const Real *mass = batch->args->TABLES.value, *stiffness = batch->args->TABLES.derivative;
  const Span span = span_of(batch, line, direction, NODES);
  Number plain[NODES], stiff[NODES], scaled[NODES], result[NODES];
  load(span, MASS_ONLY, NODES, plain);
  load(span, WITH_STIFFNESS, NODES, stiff);
  if (direction == LAST - 1) { /* the constants were still on their way during the first phase */
    const Number factor = cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT + LAST);
    const Number reaction = cell_constant(batch, line, MASS_CONSTANT);
    UNROLLED_FOR (i, NODES) stiff[i] = factor * stiff[i] + reaction * plain[i];
  }
  fold(NODES, plain, plain);
  fold(NODES, stiff, stiff);
  const Number factor = cell_constant(batch, line, FIRST_STIFFNESS_CONSTANT + direction);
  UNROLLED_FOR (i, NODES) scaled[i] = factor * plain[i];
  multiply_folded(mass, NODES, KEEPS_PARITY, false, false, stiff, result);
  multiply_folded(stiffness, NODES, KEEPS_PARITY, false, true, scaled, result);
  fold(NODES, result, result);
  store(span, WITH_STIFFNESS, NODES, result);
  if (direction == X) return;
  multiply_folded(mass, NODES, KEEPS_PARITY, false, false, plain, result);
  fold(NODES, result, result);
  store(span, MASS_ONLY, NODES, result);
}

PORTABLE_INLINE void kronecker_turns(const Batch *batch) {
  if (DIM == 3) {
    FOR_EACH_LINE (line, batch, NODE_LINES) kronecker_turn(batch, line, Y);
    barrier(batch);
  }
  FOR_EACH_LINE (line, batch, NODE_LINES) kronecker_turn(batch, line, X);
}

/* The first step, along the last direction. */
PORTABLE_INLINE void enter(const Batch *batch, Span span, const Number *nodal) {
  if (batch->form == FORM_KRONECKER) {
    Number product[NODES];
    multiply(batch->args->TABLES.value, NODES, KEEPS_PARITY, nodal, product);
    store(span, MASS_ONLY, NODES, product);
    multiply(batch->args->TABLES.derivative, NODES, KEEPS_PARITY, nodal, product);
    store(span, WITH_STIFFNESS, NODES, product);
  } else if (DIM == 1) {
    store(span, VALUES, NODES, nodal);
  } else {
    evaluate_values(batch, span, LAST, nodal);
  }
}

/* The last step, along the last direction. */
PORTABLE_INLINE void leave(const Batch *batch, Span span, Number *nodal) {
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
      enter(batch, span, nodal);
  }
  if (hanging) {
    resolve_hanging_nodes(batch, false);
    FOR_EACH_LINE (line, batch, NODE_LINES) {
      const Span span = span_of(batch, line, LAST, NODES);
      Number nodal[NODES];
      load(span, VALUES, NODES, nodal);
      enter(batch, span, nodal);
    }
  }
  first_barrier(batch);
  if (batch->form == FORM_KRONECKER)
    kronecker_turns(batch);
  else
    quadrature_turns(batch);
  if (hanging) {
    barrier(batch);
    FOR_EACH_LINE (line, batch, NODE_LINES) {
      const Span span = span_of(batch, line, LAST, NODES);
      Number nodal[NODES];
      leave(batch, span, nodal);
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
      leave(batch, span, nodal);
    scatter_line(batch, line, nodal);
  }
}
