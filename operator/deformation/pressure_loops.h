/* The loop bodies of a pressure that follows its faces. The load already has the pressure on the undeformed faces, so
 * these add only what the deformation changes, which loses no digits while that is small. */
#pragma once
#include "operator/laws/material.h"
#include "operator/supports/loops.h"

/* How a face lies at one point. In 2D the second tangent is z. The radius is 1, except in a body of revolution. */
typedef struct {
  double tangents[2][3], radius;
} FaceFrame;

typedef struct {
  double x[3], weight; /* of the quadrature, with the sign that turns the tangents' product outward */
  FaceFrame undeformed, deformed;
  double pressure; /* at the latest deformation */
  int32_t material, table;
} PressedPoint;

/* A basis function at a point: its value, and its slopes along the face. */
typedef struct {
  double value, slopes[2];
} FaceFunction;

typedef struct {
  FaceRows rows;
  int points; /* of a face */
  bool is_axisymmetric;
  const Material *materials;
  FaceFunction *functions; /* [table][point][node]; faces differ in their tables only where nodes hang */
  PressedPoint *list;      /* [face][point] */
  double *forces;          /* [face][point][3] */

  bool is_displacement; /* otherwise `src` is a small change of the latest one */
  bool reads_constrained;
  int32_t first_row;
  const double *src;
  double *dst;
} PressureArgs;

PORTABLE_INLINE void add_to_frame(bool is_axisymmetric, FaceFunction function, int component, double value,
                                  FaceFrame *frame) {
  UNROLLED_FOR (d, 2) frame->tangents[d][component] += function.slopes[d] * value;
  if (is_axisymmetric && component == 0) frame->radius += function.value * value;
}

PORTABLE_INLINE FaceFrame sum_of_frames(const FaceFrame *a, const FaceFrame *b) {
  FaceFrame sum;
  UNROLLED_FOR (k, 6) sum.tangents[k / 3][k % 3] = a->tangents[k / 3][k % 3] + b->tangents[k / 3][k % 3];
  sum.radius = a->radius + b->radius;
  return sum;
}

/* The change of the radius times the tangents' cross product. It is exact if `after` is `before` plus the change, and
 * the derivative if the two are the same. */
PORTABLE_INLINE void area_change(const FaceFrame *before, const FaceFrame *after, const FaceFrame *change,
                                 double area[3]) {
  double of_first[3], of_second[3], plain[3];
  cross_product(change->tangents[0], after->tangents[1], of_first);
  cross_product(before->tangents[0], change->tangents[1], of_second);
  cross_product(before->tangents[0], before->tangents[1], plain);
  UNROLLED_FOR (c, 3) area[c] = after->radius * (of_first[c] + of_second[c]) + change->radius * plain[c];
}

/* One item for each point of each face. */
PORTABLE void press_point(const PressureArgs *args, size_t item) {
  const int nodes = args->rows.nodes, components = args->rows.components;
  PressedPoint *point = &args->list[item];
  const FaceFunction *functions = &args->functions[((size_t)point->table * args->points + item % args->points) * nodes];
  const int32_t *entries = &args->rows.entries[item / args->points * nodes * components];
  FaceFrame change = {{{0}}, 0};
  for (int node = 0; node < nodes; node++)
    UNROLLED_FOR (c, 3)
      if (c < components)
        add_to_frame(args->is_axisymmetric, functions[node], c,
                     read_face_entry(FP64, args->src, entries[node * components + c], args->reads_constrained),
                     &change);
  if (args->is_displacement) {
    point->deformed = sum_of_frames(&point->undeformed, &change);
    point->pressure = property_at(&args->materials[point->material], PRESSURE, point->x);
  }
  double area[3];
  area_change(args->is_displacement ? &point->undeformed : &point->deformed, &point->deformed, &change, area);
  UNROLLED_FOR (c, 3) args->forces[3 * item + c] = point->pressure * point->weight * area[c];
}
DECLARE_LOOP(press_point);

/* One item for each component of each row. */
PORTABLE void add_pressed_row(const PressureArgs *args, size_t item) {
  const FaceRows *rows = &args->rows;
  const int component = (int)(item % rows->components);
  const int32_t row = args->first_row + (int32_t)(item / rows->components);
  double sum = 0;
  for (int32_t k = rows->row_start[row]; k < rows->row_start[row + 1]; k++) {
    const size_t node = (size_t)(rows->slots[k] % rows->nodes),
                 first = (size_t)(rows->slots[k] / rows->nodes) * args->points;
    const FaceFunction *functions =
        &args->functions[(size_t)args->list[first].table * args->points * rows->nodes + node];
    for (int q = 0; q < args->points; q++)
      sum += functions[(size_t)q * rows->nodes].value * args->forces[3 * (first + q) + component];
  }
  args->dst[(size_t)rows->row_nodes[row] * rows->components + component] += sum;
}
DECLARE_LOOP(add_pressed_row);
