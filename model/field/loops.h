/* The loop body that takes a cell's recovered values to the points of a field. */
#pragma once
#include "device/loop.h"
#include "model/recovery/raw_fluxes.h"

/* A cell's node has the number of its point. Of the cells that share a point, one has this bit too, and gives it its
 * values. */
#define GIVES_VALUES 0x80000000u
#define NO_POINT 0x7fffffffu

typedef struct {
  Elements cells;
  const int32_t *batch;
  RecoveryNode *nodes;
  const Table *to_equidistant; /* NULL if the nodes are equidistant */
  const uint32_t *points;      /* [cell][node] */
  Precision precision;         /* of the positions */
  void *positions;             /* [point][3] */
  float *values;               /* [point][the components, then the entries of the flux] */
} FieldPointArgs;

PORTABLE_INLINE int values_per_point(const Elements *cells) {
  return components_of(cells) + flux_entries(cells->is_vector);
}

PORTABLE_INLINE void move_to_equidistant(const Table *table, int dim, int count, double *numbers) {
  const int n = table->nodes;
  for (int d = 0, stride = 1; d < dim; d++, stride *= n)
    for (int line = 0; line < count / n; line++) {
      double *first = &numbers[(size_t)(line / stride * stride * n + line % stride) * NODE_STRIDE], old[MAX_NODES];
      for (int k = 0; k < n; k++) old[k] = first[(size_t)k * stride * NODE_STRIDE];
      for (int i = 1; i < n - 1; i++) {
        double sum = 0;
        for (int k = 0; k < n; k++) sum += table->value[i][k] * old[k];
        first[(size_t)i * stride * NODE_STRIDE] = sum;
      }
    }
}

/* For each cell of the batch, one item for each of a point's values, and then one for each coordinate. */
PORTABLE void store_field_points(const FieldPointArgs *args, size_t item) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), components = components_of(cells), width = values_per_point(cells);
  const int k = (int)(item % (width + 3));
  const size_t place = item / (width + 3);
  RecoveryNode *nodes = &args->nodes[place * count];
  double *numbers = k < components ? &nodes->value[k]
                    : k < width    ? &nodes->recovered[k - components]
                                   : &nodes->x[k - width];
  if (args->to_equidistant) move_to_equidistant(args->to_equidistant, cells->dim, count, numbers);
  for (int i = 0; i < count; i++) {
    const uint32_t point = args->points[(size_t)args->batch[place] * count + i];
    const size_t number = point & ~GIVES_VALUES;
    if (!(point & GIVES_VALUES)) continue;
    if (k < width) args->values[number * width + k] = (float)numbers[(size_t)i * NODE_STRIDE];
    if (k >= width)
      store_entry(args->precision, args->positions, 3 * number + k - width, numbers[(size_t)i * NODE_STRIDE]);
  }
}
DECLARE_LOOP(store_field_points);
