/* A set of elements, either cells or boundary faces: their shapes, DoFs and materials. A face is an element of one
 * dimension less, so the same kernels and integrals serve both. */
#pragma once
#include "operator/geometry/hanging.h"
#include "partition/reference_cell.h"
#include <math.h>

/* An element is given a cheaper shape if that moves no node by more than this fraction of its coordinates, which is
 * 16 rounding errors. */
#define SHAPE_TOLERANCE 0x1p-48

/* The shapes, from the cheapest to the dearest. A box is parallel to the axes. A simplex is affine or curved. */
typedef enum { SHAPE_BOX, SHAPE_AFFINE, SHAPE_TRILINEAR, SHAPE_CURVED } Shape;

typedef struct {
  int dim, space_dim;
  bool is_simplex;
  int degree, curved_degree;
  int orientation;      /* -1 if the whole mesh is mirrored */
  bool is_vector;       /* each node has one component for each direction of space, stored consecutively */
  bool is_axisymmetric; /* a plane mesh stands for its revolution about the y axis */
  int32_t count;
  uint8_t *shapes;
  double *corners; /* [element][corner][3] */
  double *nodes;   /* [element][node of curved_degree][3]; NULL if no element is curved */
  int32_t *dofs;   /* [element][node] */
  /* For faces, [element]: -1 if the normal that its reference directions define points inward, and otherwise 1. */
  int8_t *sides;
  int32_t *materials; /* [element] */
  HangingMask *masks; /* [element]; NULL if nothing hangs */
} Elements;

PORTABLE_INLINE CellType type_of(const Elements *elements) { return cell_type(elements->dim, elements->is_simplex); }

PORTABLE unsigned mask_of(const Elements *elements, int32_t element) {
  return elements->masks ? elements->masks[element] : 0;
}

PORTABLE bool has_hoop_strain(const Elements *elements) { return elements->is_vector && elements->is_axisymmetric; }
PORTABLE int components_of(const Elements *elements) { return elements->is_vector ? elements->space_dim : 1; }

/* The number of DoFs of one component, which is the number of nodes. */
PORTABLE int dofs_per_element(const Elements *elements) { return node_count(type_of(elements), elements->degree); }
PORTABLE int corners_per_element(const Elements *elements) { return corner_count(type_of(elements)); }
PORTABLE int nodes_per_curved_element(const Elements *elements) {
  return node_count(type_of(elements), elements->curved_degree);
}

PORTABLE const double *element_corners(const Elements *elements, int32_t element) {
  return elements->corners + (size_t)3 * element * corners_per_element(elements);
}

/* The DoF that a corner names. */
PORTABLE int32_t corner_dof(const Elements *elements, int32_t element, int corner) {
  return elements->dofs[(size_t)element * dofs_per_element(elements) +
                        node_at_corner(type_of(elements), elements->degree, corner)];
}

PORTABLE int shape_degree(const Elements *elements, int32_t element) {
  return elements->shapes[element] == SHAPE_CURVED ? elements->curved_degree : 1;
}

PORTABLE int shape_node_count(const Elements *elements, int32_t element) {
  return node_count(type_of(elements), shape_degree(elements, element));
}

/* The coordinates that define an element's shape: the nodes if it is curved, otherwise the corners. */
PORTABLE const double *shape_nodes(const Elements *elements, int32_t element) {
  if (elements->shapes[element] != SHAPE_CURVED) return element_corners(elements, element);
  return elements->nodes + (size_t)3 * element * nodes_per_curved_element(elements);
}

/* The edge that leads from the first corner along reference direction d. */
PORTABLE void first_edge(const Elements *elements, int32_t element, int d, double edge[3]) {
  const double *corners = element_corners(elements, element);
  for (int c = 0; c < 3; c++) edge[c] = corners[3 * corner_along(type_of(elements), d) + c] - corners[c];
}

PORTABLE double shortest_first_edge(const Elements *elements, int32_t element) {
  double shortest = INFINITY;
  for (int d = 0; d < elements->dim; d++) {
    double edge[3];
    first_edge(elements, element, d, edge);
    shortest = fmin(shortest, fabs(edge[0]) + fabs(edge[1]) + fabs(edge[2]));
  }
  return shortest;
}

/* These two are for cubes, with so many points or nodes along an edge. */
PORTABLE int lines_per_element(const Elements *elements, int points) {
  return integer_power(points, elements->dim - 1);
}

PORTABLE int corner_node(int nodes, int corner) {
  return (nodes - 1) * ((corner & 1) + nodes * ((corner >> 1 & 1) + nodes * (corner >> 2)));
}

/* x is a point of the element. A mesh file may hold as few as six digits. */
PORTABLE bool is_on_axis(const Elements *elements, int32_t element, const double x[3]) {
  return x[0] <= 1e-6 * shortest_first_edge(elements, element);
}

PORTABLE bool lies_on_axis(const Elements *faces, int32_t face) {
  const double *ends = element_corners(faces, face);
  return faces->is_axisymmetric && is_on_axis(faces, face, ends) && is_on_axis(faces, face, ends + 3);
}
