/* The loop bodies of springs and of sliding nodes. */
#pragma once
#include "device/loop.h"

/* Takes what some faces of a solid give to their nodes into a vector. A row is one node. It sums over its slots, which
 * are nodes of faces, in a fixed order. */
typedef struct {
  int components, nodes; /* of a face */
  int32_t *row_nodes, *row_start, *slots;
  int32_t *entries;               /* [face][node][component], negated and less one where constrained */
  int32_t owned_rows, ghost_rows; /* in this order */
} FaceRows;

/* A constrained entry is 0, unless it is read. */
PORTABLE_INLINE double read_face_entry(Precision precision, const void *vector, int32_t entry, bool reads_constrained) {
  return entry >= 0 || reads_constrained ? load_entry(precision, vector, (size_t)(entry >= 0 ? entry : -1 - entry)) : 0;
}

typedef struct {
  Precision precision;
  FaceRows rows;
  void *matrices; /* [face][row][column] */

  int32_t first_row;
  bool reads_constrained;
  const void *src;
  void *dst;
} SpringArgs;

/* One item for each component of each row. */
PORTABLE void add_spring_row(const SpringArgs *args, size_t item) {
  const FaceRows *rows = &args->rows;
  const int component = (int)(item % rows->components), width = rows->nodes * rows->components;
  const int32_t row = args->first_row + (int32_t)(item / rows->components);
  const size_t target = (size_t)rows->row_nodes[row] * rows->components + component;
  double sum = load_entry(args->precision, args->dst, target);
  for (int32_t k = rows->row_start[row]; k < rows->row_start[row + 1]; k++) {
    const size_t slot = (size_t)rows->slots[k], first = (slot * rows->components + component) * width;
    const int32_t *entries = &rows->entries[slot / rows->nodes * width];
    for (int j = 0; j < width; j++)
      sum += load_entry(args->precision, args->matrices, first + j) *
             read_face_entry(args->precision, args->src, entries[j], args->reads_constrained);
  }
  store_entry(args->precision, args->dst, target, sum);
}
DECLARE_LOOP(add_spring_row);

/* A node that cannot move in some directions, which are orthonormal, and have no part in its constrained components. */
typedef struct {
  int32_t node, count;
  double directions[3][3];
} SlidingNode;

typedef struct {
  const SlidingNode *list;
  int components;
  const double *from; /* NULL for zeros */
  double *to;
} SlidingArgs;

/* One item for each node. Along its directions, `to` gets the values of `from`. The second pass removes the rounding of
 * the first, which would be all that is left of a vector along a normal. */
PORTABLE void assign_along_normals(const SlidingArgs *args, size_t item) {
  const SlidingNode *node = &args->list[item];
  const size_t first = (size_t)node->node * args->components;
  for (int turn = 0; turn < 2 * node->count; turn++) {
    const int k = turn % node->count;
    double change = 0;
    for (int c = 0; c < args->components; c++)
      change += node->directions[k][c] * ((args->from ? args->from[first + c] : 0) - args->to[first + c]);
    for (int c = 0; c < args->components; c++) args->to[first + c] += change * node->directions[k][c];
  }
}
DECLARE_LOOP(assign_along_normals);
