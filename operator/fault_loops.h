/* The loop body that looks for points at which a region's shapes or data make no sense. */
#pragma once
#include "device/loop.h"
#include "operator/geometry/state.h"
#include "operator/laws/faults.h"

typedef struct {
  Elements elements;
  const Material *materials;
  const Basis *basis;
  bool shapes_only;          /* skip the data, and allow a zero determinant, as at the pole of a sphere */
  unsigned long long *first; /* the first fault, with its element, point and kind encoded in one number */
  ElementStates states;      /* they may be empty */
} FaultArgs;

PORTABLE bool any_property_varies(const Material *material) {
  for (int p = 0; p < PROPERTY_COUNT; p++)
    if (expression_varies(&material->properties[p])) return true;
  return false;
}

/* A determinant below this may be a rounded zero. It is a share of the product of the cell's lengths. */
PORTABLE double flat_determinant(const Elements *elements, int32_t element) {
  const double *corners = element_corners(elements, element);
  double flat = 1e-11;
  for (int d = 0; d < elements->dim; d++) {
    double length = 0;
    for (int k = 0; k < corners_per_element(elements); k++)
      for (int c = 0; c < 3 && corner_coordinate(type_of(elements), k, d); c++) {
        const double extent = fabs(corners[3 * k + c] - corners[3 * (k - corner_along(type_of(elements), d)) + c]);
        length = extent > length ? extent : length;
      }
    flat *= length;
  }
  return flat;
}

/* One item for each line of each element. */
PORTABLE void find_fault_on_line(const FaultArgs *args, size_t item) {
  const Elements *elements = &args->elements;
  const int points = args->basis->per_line, lines = args->basis->lines, line = (int)(item % lines);
  const int32_t element = (int32_t)(item / lines);
  const Material *material = &args->materials[elements->materials[element]];
  const bool uniform =
      elements->shapes[element] <= SHAPE_AFFINE && (args->shapes_only || !any_property_varies(material));
  if (uniform && line > 0) return;
  /* The shape of an affine cube is judged on its first line. The others need only their positions. */
  const bool judges_shape = line == 0 || !is_affine_cube(elements, args->basis, element);
  const double flat = judges_shape ? flat_determinant(elements, element) : 0;
  MappedLine mapped;
  AffineLine affine;
  LineStates states;
  if (judges_shape) map_line(elements, args->basis, element, line, &mapped);
  if (!judges_shape) affine = map_affine_line(elements, args->basis, element, line, NULL);
  if (args->states.values) states_on_line(elements, args->basis, args->states, element, line, &states);
  for (int q = 0; q < (uniform ? 1 : points); q++) {
    MappedPoint point;
    if (judges_shape) point = map_point(&mapped, q);
    if (!judges_shape) map_affine_point(elements, args->basis, &affine, q, point.x);
    const bool tangled = judges_shape && elements->dim == elements->space_dim &&
                         !(elements->orientation * point.determinant > (args->shapes_only ? -1e3 * flat : flat));
    int kind = tangled ? FAULT_TANGLED : FAULT_NONE;
    if (kind == FAULT_NONE && !args->shapes_only)
      kind = fault_in_data(material, elements->space_dim, point.x, args->states.values ? states.values[q] : NAN);
    if (kind == FAULT_NONE) continue;
    shared_minimum(args->first, (item * points + q) * FAULT_KINDS + kind);
    return;
  }
}
DECLARE_LOOP(find_fault_on_line);
