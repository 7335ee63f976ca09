/* The workspace of a batch, through which the lines of one phase pass their numbers to those of the next. */
#pragma once
#include "operator/kernels/backend.h"

/* The start of the first field of the line's cell and component. */
PORTABLE_INLINE Number *workspace_of(const Batch *batch, Line line) {
  return batch->workspace + (line.cell * COMPONENTS_OF(batch->form, DIM) + line.component) * batch->strides.cell;
}

/* Field 0 of the workspace holds values, and field d > 0 holds the derivative along direction d. */
enum { VALUES = 0 };

/* Where one line lies in the workspace. */
typedef struct {
  Number *start;
  int stride, field_stride;
} Span;

/* Lines along `direction` are numbered over the other two directions. `width` is their count along the first. */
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
