/* A set of elements, either cells or boundary faces: their shapes, DoFs and materials. A face is an element of one
 * dimension less, so the same kernels and integrals serve both. */
#pragma once
#include "operator/geometry/basis.h"
#include "operator/geometry/hanging.h"

/* An element is given a cheaper shape if that moves no node by more than this fraction of its coordinates, which is
 * 16 rounding errors. */
#define SHAPE_TOLERANCE 0x1p-48

/* The shapes, from the cheapest to the dearest. A box is parallel to the axes. */
typedef enum { SHAPE_BOX, SHAPE_AFFINE, SHAPE_TRILINEAR, SHAPE_CURVED } Shape;

typedef struct {
  int dim, space_dim;
  int degree, curved_degree;
  int orientation; /* -1 if the whole mesh is mirrored */
  bool is_vector;  /* each node has one component for each direction of space, stored consecutively */
  int32_t count;
  uint8_t *shapes;
  double *corners; /* [element][corner][3] */
  double *nodes;   /* [element][Gauss-Lobatto node of curved_degree][3]; NULL if no element is curved */
  int32_t *dofs;   /* [element][node] */
  /* For faces, [element]: -1 if the normal that its reference directions define points inward, and otherwise 1. */
  int8_t *sides;
  int32_t *materials; /* [element] */
  HangingMask *masks; /* [element]; NULL if nothing hangs */
} Elements;

PORTABLE unsigned mask_of(const Elements *elements, int32_t element) {
  return elements->masks ? elements->masks[element] : 0;
}

PORTABLE int components_of(const Elements *elements) { return elements->is_vector ? elements->space_dim : 1; }

/* The number of DoFs of one component, which is the number of nodes. */
PORTABLE int dofs_per_element(const Elements *elements) { return integer_power(elements->degree + 1, elements->dim); }

/* The coordinates that define an element's shape: the nodes if it is curved, otherwise the corners. */
PORTABLE const double *shape_nodes(const Elements *elements, int32_t element) {
  if (elements->shapes[element] != SHAPE_CURVED) return elements->corners + ((size_t)3 * element << elements->dim);
  return elements->nodes + (size_t)3 * element * integer_power(elements->curved_degree + 1, elements->dim);
}

PORTABLE const Table *shape_table(const Elements *elements, const Basis *basis, int32_t element) {
  return elements->shapes[element] == SHAPE_CURVED ? &basis->curved : &basis->straight;
}

/* The position in a cell of node k of one of its faces, with `nodes` nodes along an edge. */
PORTABLE int face_node_in_cell(int nodes, int face, int k) {
  const int stride = integer_power(nodes, face / 2);
  return k % stride + (face % 2) * (nodes - 1) * stride + k / stride * stride * nodes;
}

PORTABLE int corner_node(int nodes, int corner) {
  return (nodes - 1) * ((corner & 1) + nodes * ((corner >> 1 & 1) + nodes * (corner >> 2)));
}
