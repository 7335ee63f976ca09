/* Hanging nodes, where an element meets a larger neighbor.
 *
 * They have no DoFs of their own. In an element's list of DoFs, their entries name the nodes of the neighbor's whole
 * face or edge, which is also that of the element's parent. Interpolating along the hanging lines, one direction
 * after the other, turns those values into the element's own.
 *
 * A mask says what hangs on an element, and is 0 if nothing does. Only the faces and edges at the corner that the
 * element shares with its parent can hang. */
#pragma once
#include "operator/geometry/rule.h"

typedef uint16_t HangingMask;

/* Bit 0 + d: the element is the upper half along d. Bit 3 + d: the face normal to d hangs (3D only).
 * Bit 6 + d: the edge along d hangs; a hanging face sets the bits of its two edges. */
PORTABLE_INLINE bool is_upper_half(unsigned mask, int d) { return mask >> d & 1; }
PORTABLE_INLINE bool face_hangs(unsigned mask, int normal) { return mask >> (3 + normal) & 1; }
PORTABLE_INLINE bool edge_hangs(unsigned mask, int along) { return mask >> (6 + along) & 1; }

/* Whether node `at` along d is on the side of the shared corner. */
PORTABLE_INLINE bool on_corner_side(unsigned mask, int nodes, int d, int at) {
  return at == (is_upper_half(mask, d) ? nodes - 1 : 0);
}

/* The other two directions, in order. */
PORTABLE_INLINE int first_across(int direction) { return direction == 0 ? 1 : 0; }
PORTABLE_INLINE int second_across(int direction) { return direction == 2 ? 1 : 2; }

/* Whether the line along `direction` hangs that passes through nodes i and j of the other two directions. */
PORTABLE_INLINE bool line_hangs(unsigned mask, int dim, int nodes, int direction, int i, int j) {
  const int first = first_across(direction), second = second_across(direction);
  const bool on_first = on_corner_side(mask, nodes, first, i),
             on_second = dim < 3 || on_corner_side(mask, nodes, second, j);
  return (on_first && on_second && edge_hangs(mask, direction)) || (on_first && face_hangs(mask, first)) ||
         (on_second && face_hangs(mask, second));
}

/* A bit for each direction in which the line through the node hangs. */
PORTABLE int hanging_directions(unsigned mask, int dim, int nodes, int node) {
  const int at[3] = {node % nodes, node / nodes % nodes, node / nodes / nodes};
  int directions = 0;
  for (int d = 0; d < dim; d++)
    directions |= line_hangs(mask, dim, nodes, d, at[first_across(d)], at[second_across(d)]) << d;
  return directions;
}

/* What hangs on one face of a 3D cell, as the mask of a 2D element. */
PORTABLE HangingMask mask_on_face(unsigned mask, int face) {
  const int normal = face / 2, first = first_across(normal), second = second_across(normal);
  const unsigned edges = edge_hangs(mask, first) | edge_hangs(mask, second) << 1;
  if (is_upper_half(mask, normal) != face % 2 || !edges) return 0;
  return (HangingMask)(is_upper_half(mask, first) | is_upper_half(mask, second) << 1 | edges << 6);
}

/* The matrix that interpolates from a parent's nodes to those of its lower half. For the upper half it is mirrored. */
typedef struct {
  int nodes;
  double weights[MAX_NODES][MAX_NODES]; /* [child's node][parent's node] */
} Halving;

/* Turns the values of the DoFs that an element names into the values at its own nodes, or applies the transpose of
 * that. The values are `stride` apart, and are overwritten. */
PORTABLE void resolve_hanging(const Halving *halving, unsigned mask, int dim, bool transposed, int stride,
                              double *values) {
  const int n = halving->nodes, strides[3] = {stride, stride * n, stride * n * n};
  for (int pass = 0; mask && pass < dim; pass++)
    for (int line = 0; line < integer_power(n, dim - 1); line++) {
      const int d = transposed ? dim - 1 - pass : pass;
      if (!line_hangs(mask, dim, n, d, line % n, line / n)) continue;
      const int step = is_upper_half(mask, d) ? -strides[d] : strides[d];
      const int start = line % n * strides[first_across(d)] + line / n * strides[second_across(d)] +
                        (step < 0 ? (n - 1) * strides[d] : 0);
      double in[MAX_NODES];
      for (int i = 0; i < n; i++) in[i] = values[start + i * step];
      for (int o = 0; o < n; o++) {
        double sum = 0;
        for (int i = 0; i < n; i++) sum += (transposed ? halving->weights[i][o] : halving->weights[o][i]) * in[i];
        values[start + o * step] = sum;
      }
    }
}

#ifndef __CUDACC__
const Halving *halving_of_degree(int degree);
#endif
