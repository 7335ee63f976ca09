/* The loop body that takes a first, cheap look at the data on every element. */
#pragma once
#include "device/loop.h"
#include "expression/range.h"
#include "operator/geometry/mapping.h"

/* Bounds are taken this share of a width inside the borders, so that a jump right on a border is no cause for doubt. */
#define BORDER_MARGIN 1e-7

enum { NO_SELECTION = -1 };

/* Rough integrals over one element. */
typedef struct {
  double value; /* from its center */
  double least; /* a lower bound on the integral of the magnitude */
  double doubt; /* an upper bound on the error of any quadrature */
} ElementBounds;

typedef struct {
  Elements elements;
  const Basis *center;
  const Expression *expressions; /* [material] */
  int selection;                 /* or NO_SELECTION; see Datum */
  bool only_at_jumps;
  ElementBounds *all_bounds; /* [element] */
} BoundArgs;

/* The range in the box around some points. */
PORTABLE Range range_around(const Expression *expression, int count, const double *points, double margin) {
  double lower[3], upper[3];
  for (int c = 0; c < 3; c++) {
    double low = points[c], high = points[c];
    for (int k = 1; k < count; k++) {
      low = points[3 * k + c] < low ? points[3 * k + c] : low;
      high = points[3 * k + c] > high ? points[3 * k + c] : high;
    }
    lower[c] = low + margin * (high - low);
    upper[c] = high - margin * (high - low);
  }
  return expression_range(expression, lower, upper, NULL);
}

/* A singular point has no weight in an integral. */
PORTABLE double finite_value(const Expression *expression, const double point[3]) {
  const double value = expression_value(expression, point);
  return isfinite(value) ? value : 0;
}

/* One item for each element. */
PORTABLE void bound_element(const BoundArgs *args, size_t item) {
  const Elements *elements = &args->elements;
  const int32_t element = (int32_t)item, material = elements->materials[element];
  const Expression *expression = &args->expressions[material];
  const int nodes = shape_node_count(elements, element);
  const MappedPoint center = map_element_point(elements, args->center, element, 0);
  Range range = range_around(expression, nodes, shape_nodes(elements, element), BORDER_MARGIN);
  const bool counts = range.jumps || !args->only_at_jumps;
  const double value =
      args->selection == NO_SELECTION ? finite_value(expression, center.x) : material == args->selection;
  range = range_union(range, range_of(value, value));
  ElementBounds *bounds = &args->all_bounds[element];
  bounds->value = value * center.volume;
  bounds->least = range_magnitude(range).low * center.volume;
  bounds->doubt = counts ? range_width(range) * center.volume : 0;
}
DECLARE_LOOP(bound_element);
