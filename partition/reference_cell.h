/* The reference cells: the unit cube and the unit simplex, in one to three dimensions.
 *
 * The cube is numbered as in p4est. Corner c lies at (c & 1, c >> 1 & 1, c >> 2), and face 2 d + s is side s of
 * direction d. Edge 4 d + k runs along d, at corner k of the other two directions.
 *
 * The simplex has corner 0 at the origin, and corner 1 + d on axis d. Face f lies opposite corner f.
 *
 * The nodes of a degree form a lattice, with x running fastest. A face keeps the cell's order of corners and nodes. */
#pragma once
#include "device/portable.h"
#include <math.h>

enum { MAX_SIMPLEX_DEGREE = 4, MAX_SIMPLEX_NODES = 35 };

typedef struct {
  int dim;
  bool is_simplex;
} CellType;

PORTABLE_INLINE CellType cell_type(int dim, bool is_simplex) {
  const CellType type = {dim, is_simplex};
  return type;
}

PORTABLE_INLINE CellType face_type(CellType type) { return cell_type(type.dim - 1, type.is_simplex); }
PORTABLE_INLINE int corner_count(CellType type) { return type.is_simplex ? type.dim + 1 : 1 << type.dim; }
PORTABLE_INLINE int face_count(CellType type) { return type.is_simplex ? type.dim + 1 : 2 * type.dim; }
PORTABLE_INLINE int cells_per_cube(CellType type) {
  return !type.is_simplex ? 1 : type.dim == 3 ? 6 : type.dim == 2 ? 2 : 1;
}

PORTABLE_INLINE int node_count(CellType type, int degree) {
  const int step = type.is_simplex;
  const int product = (type.dim > 0 ? degree + 1 : 1) * (type.dim > 1 ? degree + 1 + step : 1) *
                      (type.dim > 2 ? degree + 1 + 2 * step : 1);
  return !type.is_simplex || type.dim < 2 ? product : type.dim == 2 ? product / 2 : product / 6;
}

/* The corner that lies one step from the origin along direction d. */
PORTABLE_INLINE int corner_along(CellType type, int d) { return type.is_simplex ? 1 + d : 1 << d; }

PORTABLE_INLINE int corner_coordinate(CellType type, int corner, int d) {
  return type.is_simplex ? corner == 1 + d : corner >> d & 1;
}

PORTABLE void corner_point(CellType type, int corner, double at[3]) {
  for (int d = 0; d < 3; d++) at[d] = corner_coordinate(type, corner, d);
}

PORTABLE void center_point(CellType type, double at[3]) {
  for (int d = 0; d < 3; d++) at[d] = d >= type.dim ? 0 : 1.0 / (type.is_simplex ? type.dim + 1 : 2);
}

/* The value at a point of the function of degree 1 that belongs to a corner. */
PORTABLE double corner_function(CellType type, int corner, const double at[3]) {
  double value = 1;
  if (type.is_simplex && corner > 0) return at[corner - 1];
  for (int d = 0; d < type.dim; d++)
    value = type.is_simplex ? value - at[d] : value * (corner >> d & 1 ? at[d] : 1 - at[d]);
  return value;
}

PORTABLE_INLINE int cube_face_corner(int face, int k) {
  const int bit = 1 << face / 2;
  return (k & (bit - 1)) | (face % 2 ? bit : 0) | (k & -bit) << 1;
}

/* The cell's corner that is corner k of one of its faces. */
PORTABLE_INLINE int face_corner(CellType type, int face, int k) {
  return type.is_simplex ? k + (k >= face) : cube_face_corner(face, k);
}

/* Whether the face's own directions and its outward normal form a right-handed system. */
PORTABLE_INLINE bool turns_outward(CellType type, int face) {
  return type.is_simplex ? face % 2 == 0 : face % 2 != (face / 2 == 1);
}

/* Component d of the gradient of the linear function that is 1 on the face, and 0 on the far side of the cell. */
PORTABLE_INLINE int face_direction(CellType type, int face, int d) {
  if (type.is_simplex) return face == 0 ? d < type.dim : -(d == face - 1);
  return d != face / 2 ? 0 : face % 2 ? 1 : -1;
}

/* How far a point lies beyond a face: 0 on it, and -1 on the far side of the cell. */
PORTABLE double distance_beyond(CellType type, int face, const double at[3]) {
  if (type.is_simplex) return -corner_function(type, face, at);
  return face % 2 ? at[face / 2] - 1 : -at[face / 2];
}

/* It is negative inside the cell. */
PORTABLE double distance_outside(CellType type, const double at[3]) {
  double farthest = -INFINITY;
  for (int face = 0; face < face_count(type); face++) farthest = fmax(farthest, distance_beyond(type, face, at));
  return farthest;
}

/* Moves a point of the unit cube into the cell. For a simplex, that is Duffy's map, which collapses the far sides. */
PORTABLE void point_from_cube(CellType type, const double in_cube[3], double at[3]) {
  double left = 1;
  for (int d = 2; d >= 0; d--) {
    at[d] = d < type.dim ? left * in_cube[d] : 0;
    if (type.is_simplex) left -= at[d];
  }
}

/* A tree itself, or one of its faces, edges or corners. Sorting these numbers sorts the parts by their trees. The
 * lowest six bits say which part of the reference cell it is. */
typedef int32_t TreePart;
PORTABLE_INLINE int32_t part_tree(TreePart part) { return part >> 6; }
PORTABLE_INLINE TreePart part_in_tree(int32_t tree, TreePart part) { return tree << 6 | (part & 63); }

/* The part starts at `corner`, its lowest, and extends along each direction that has a bit in `extent`. */
PORTABLE_INLINE TreePart cube_part(int32_t tree, int extent, int corner) { return tree << 6 | extent << 3 | corner; }
PORTABLE_INLINE int part_extent(TreePart part) { return part >> 3 & 7; }
PORTABLE_INLINE int part_corner(TreePart part) { return part & 7; }

/* `corners` has a bit for each corner of the part. */
PORTABLE_INLINE TreePart simplex_part(int32_t tree, unsigned corners) { return tree << 6 | (int)corners; }

PORTABLE TreePart whole_part(CellType type, int32_t tree) {
  return type.is_simplex ? simplex_part(tree, (2u << type.dim) - 1) : cube_part(tree, (1 << type.dim) - 1, 0);
}

PORTABLE TreePart face_part(CellType type, int32_t tree, int face) {
  if (type.is_simplex) return whole_part(type, tree) ^ 1 << face;
  return cube_part(tree, ((1 << type.dim) - 1) ^ 1 << face / 2, face % 2 << face / 2);
}

PORTABLE_INLINE bool part_has_corner(CellType type, TreePart part, int corner) {
  return type.is_simplex ? part >> corner & 1 : (corner & ~part_extent(part)) == part_corner(part);
}

/* Lists the part's corners in their order, and returns the part's own type. */
PORTABLE CellType part_corners(CellType type, TreePart part, int corners[8]) {
  int count = 0;
  for (int corner = 0; corner < corner_count(type); corner++)
    if (part_has_corner(type, part, corner)) corners[count++] = corner;
  return cell_type(type.is_simplex ? count - 1 : (count > 1) + (count > 2) + (count > 4), type.is_simplex);
}

/* The cell's point that is the point `own` of the part that has these corners. */
PORTABLE void point_between_corners(CellType type, CellType of_part, const int *corners, const double own[3],
                                    double at[3]) {
  for (int d = 0; d < 3; d++) {
    const int origin = corner_coordinate(type, corners[0], d);
    at[d] = origin;
    for (int k = 0; k < of_part.dim; k++)
      at[d] += own[k] * (corner_coordinate(type, corners[corner_along(of_part, k)], d) - origin);
  }
}

PORTABLE void point_on_part(CellType type, TreePart part, const double own[3], double at[3]) {
  int corners[8] = {0};
  point_between_corners(type, part_corners(type, part, corners), corners, own, at);
}

PORTABLE void face_center_point(CellType type, int face, double at[3]) {
  double own[3];
  center_point(face_type(type), own);
  point_on_part(type, face_part(type, 0, face), own, at);
}

/* A node is found by its steps along the three directions. This moves them on to the next node. */
PORTABLE_INLINE void next_node(CellType type, int degree, int steps[3]) {
  if (++steps[0] + type.is_simplex * (steps[1] + steps[2]) <= degree) return;
  steps[0] = 0;
  if (++steps[1] + type.is_simplex * steps[2] <= degree) return;
  steps[1] = 0;
  steps[2]++;
}

PORTABLE void steps_of_node(CellType type, int degree, int node, int steps[3]) {
  for (int d = 0; d < 3; d++) steps[d] = 0;
  for (int d = type.dim - 1; d > 0; d--)
    for (int layer; node >= (layer = node_count(cell_type(d, type.is_simplex), degree)); degree -= type.is_simplex)
      node -= layer, steps[d]++;
  steps[0] = node;
}

PORTABLE int node_at_steps(CellType type, int degree, const int steps[3]) {
  if (!type.is_simplex) return steps[0] + (degree + 1) * (steps[1] + (degree + 1) * steps[2]);
  int node = steps[0];
  for (int d = type.dim - 1; d > 0; degree -= steps[d--])
    node += node_count(cell_type(d + 1, true), degree) - node_count(cell_type(d + 1, true), degree - steps[d]);
  return node;
}

PORTABLE int node_at_corner(CellType type, int degree, int corner) {
  if (type.is_simplex) return node_count(cell_type(corner, true), degree) - 1;
  int steps[3];
  for (int d = 0; d < 3; d++) steps[d] = degree * corner_coordinate(type, corner, d);
  return node_at_steps(type, degree, steps);
}

/* The cell's node that is node k of one of its faces. */
PORTABLE int node_on_face(CellType type, int degree, int face, int k) {
  const CellType of_face = face_type(type);
  int own[3], steps[3];
  steps_of_node(of_face, degree, k, own);
  for (int d = 0; d < 3; d++) {
    const int origin = corner_coordinate(type, face_corner(type, face, 0), d);
    steps[d] = degree * origin;
    for (int a = 0; a < of_face.dim; a++)
      steps[d] += own[a] * (corner_coordinate(type, face_corner(type, face, corner_along(of_face, a)), d) - origin);
  }
  return node_at_steps(type, degree, steps);
}

/* A simplex's node is the mean of its corners with whole weights, which add up to the degree. */
PORTABLE_INLINE int corner_weight_of_node(int degree, const int steps[3], int corner) {
  return corner > 0 ? steps[corner - 1] : degree - steps[0] - steps[1] - steps[2];
}

PORTABLE_INLINE bool steps_are_on_face(CellType type, int degree, int face, const int steps[3]) {
  return type.is_simplex ? corner_weight_of_node(degree, steps, face) == 0 : steps[face / 2] == face % 2 * degree;
}

PORTABLE bool steps_are_on_part(CellType type, int degree, TreePart part, const int steps[3]) {
  for (int k = 0; k < type.dim + type.is_simplex; k++) {
    if (type.is_simplex ? part >> k & 1 : part_extent(part) >> k & 1) continue;
    if (!steps_are_on_face(type, degree, type.is_simplex ? k : 2 * k + (part_corner(part) >> k & 1), steps))
      return false;
  }
  return true;
}

PORTABLE bool is_on_part(CellType type, int degree, TreePart part, int node) {
  int steps[3];
  steps_of_node(type, degree, node, steps);
  return steps_are_on_part(type, degree, part, steps);
}
