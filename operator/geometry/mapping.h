/* Maps an element's reference points to space, one line of points along x at a time. */
#pragma once
#include "operator/geometry/basis.h"
#include "partition/simplex/lagrange.h"
#include "partition/vectors.h"

typedef struct {
  int dim, space_dim, side;
  bool is_axisymmetric;
  const Rule *rule;
  const Table *table; /* NULL on a simplex, whose one point is `origin`, with its tangents in nodes[0] */
  double weight;      /* the product of the quadrature weights of the directions across the line */
  double origin[3];
  /* For each node along x: the position relative to `origin`, and its derivatives along y and z. */
  double nodes[MAX_NODES][3][3];
} MappedLine;

typedef struct {
  double x[3];
  double inverse[3][3]; /* [reference direction][space direction]; of cells only */
  double normal[3];     /* outward; of faces only */
  double determinant;   /* of a face: the ratio of areas */
  double volume;        /* the quadrature weight in space */
} MappedPoint;

/* The factor that turns a weight in the mesh into one in the body. */
PORTABLE_INLINE double revolution_at(bool is_axisymmetric, const double x[3]) {
  return is_axisymmetric ? 6.283185307179586 * fabs(x[0]) : 1;
}

/* Gives the gradient of an axisymmetric displacement its hoop strain. On the axis that equals the radial strain. */
PORTABLE_INLINE void complete_gradient(const Elements *elements, int32_t element, const double x[3], double radial,
                                       double gradient[3][3]) {
  if (has_hoop_strain(elements)) gradient[2][2] = is_on_axis(elements, element, x) ? gradient[0][0] : radial / x[0];
}

PORTABLE void map_line(const Elements *elements, const Basis *basis, int32_t element, int line, MappedLine *mapped) {
  DEVICE_ASSERT(element >= 0 && element < elements->count);
  const Table *table = elements->shapes[element] == SHAPE_CURVED ? &basis->curved : &basis->straight;
  const double *nodes = shape_nodes(elements, element);
  const int dim = elements->dim;
  mapped->dim = dim;
  mapped->space_dim = elements->space_dim;
  mapped->side = elements->sides ? elements->sides[element] : 1;
  mapped->is_axisymmetric = elements->is_axisymmetric;
  mapped->rule = &basis->rule;
  if (elements->is_simplex) {
    mapped->table = NULL;
    mapped->weight = basis->listed.weights[line];
    simplex_interpolate(dim, shape_degree(elements, element), nodes, basis->listed.at[line], mapped->origin,
                        mapped->nodes[0]);
    return;
  }
  const int n = table->nodes, y = line % basis->rule.count, z = line / basis->rule.count;
  mapped->table = table;
  mapped->weight = (dim > 1 ? basis->rule.weights[y] : 1) * (dim > 2 ? basis->rule.weights[z] : 1);
  for (int i = 0; i < n; i++) {
    double sums[3][3] = {{0}};
    for (int k = 0; k < (dim > 2 ? n : 1); k++)
      for (int j = 0; j < (dim > 1 ? n : 1); j++) {
        const double value_y = dim > 1 ? table->value[y][j] : 1, value_z = dim > 2 ? table->value[z][k] : 1;
        const double factors[3] = {value_y * value_z, table->derivative[y][j] * value_z,
                                   value_y * table->derivative[z][k]};
        const double *node = &nodes[(size_t)3 * ((k * n + j) * n + i)];
        /* Relative to the first node, so that a small cell far from the origin loses no digits. */
        for (int a = 0; a < 3; a++)
          for (int c = 0; c < 3; c++) sums[a][c] += factors[a] * (node[c] - nodes[c]);
      }
    for (int a = 0; a < 3; a++)
      for (int c = 0; c < 3; c++) mapped->nodes[i][a][c] = sums[a][c];
  }
  for (int c = 0; c < 3; c++) mapped->origin[c] = nodes[c];
}

/* tangents[a] is the derivative of the position along reference direction a; those beyond dim are overwritten. */
PORTABLE void invert_tangents(int dim, int space_dim, double tangents[3][3], MappedPoint *point) {
  if (dim < space_dim) {
    double normal[3] = {tangents[0][1], -tangents[0][0], 0};
    if (dim == 2) cross_product(tangents[0], tangents[1], normal);
    point->determinant = sqrt(dot_product(normal, normal));
    for (int c = 0; c < 3; c++) point->normal[c] = point->determinant > 0 ? normal[c] / point->determinant : 0;
    for (int k = 0; k < 9; k++) point->inverse[k / 3][k % 3] = 0;
    return;
  }
  for (int c = 0; c < 3; c++) point->normal[c] = 0;
  for (int c = 0; c < 3 && dim == 2; c++) tangents[2][c] = c == 2;
  for (int a = 0; a < 3; a++) cross_product(tangents[(a + 1) % 3], tangents[(a + 2) % 3], point->inverse[a]);
  point->determinant = dot_product(tangents[0], point->inverse[0]);
  const double reciprocal = 1 / point->determinant;
  for (int k = 0; k < 9; k++) point->inverse[k / 3][k % 3] *= reciprocal;
}

PORTABLE MappedPoint map_point(const MappedLine *line, int q) {
  MappedPoint point;
  double offset[3] = {0}, tangents[3][3] = {{0}};
  for (int k = 0; k < 9 && !line->table; k++) tangents[k / 3][k % 3] = line->nodes[0][k / 3][k % 3];
  for (int i = 0; line->table && i < line->table->nodes; i++) {
    const double value = line->table->value[q][i], derivative = line->table->derivative[q][i];
    for (int c = 0; c < 3; c++) {
      offset[c] += value * line->nodes[i][0][c];
      tangents[0][c] += derivative * line->nodes[i][0][c];
      tangents[1][c] += value * line->nodes[i][1][c];
      tangents[2][c] += value * line->nodes[i][2][c];
    }
  }
  for (int c = 0; c < 3; c++) point.x[c] = line->origin[c] + offset[c];
  invert_tangents(line->dim, line->space_dim, tangents, &point);
  for (int c = 0; c < 3 && line->side < 0; c++) point.normal[c] = -point.normal[c];
  point.volume = fabs(point.determinant) * line->weight * (line->table ? line->rule->weights[q] : 1) *
                 revolution_at(line->is_axisymmetric, point.x);
  return point;
}

/* A faster way through a line of an affine cube, for the loops that run in every step. It stays in registers. */
typedef struct {
  double start[3], edge[3], weight;
} AffineLine;

/* Faces take the general way. So does a rule with points on the border, which may need move_off_border. */
PORTABLE_INLINE bool is_affine_cube(const Elements *cells, const Basis *basis, int32_t cell) {
  return !cells->is_simplex && cells->dim == cells->space_dim && cells->shapes[cell] <= SHAPE_AFFINE &&
         !touches_border(&basis->rule);
}

/* `inverse` gets that of the Jacobian, unless it is NULL. */
PORTABLE_INLINE AffineLine map_affine_line(const Elements *cells, const Basis *basis, int32_t cell, unsigned line,
                                           double (*inverse)[3]) {
  const Rule *rule = &basis->rule;
  const double *corners = element_corners(cells, cell);
  const bool is_solid = cells->dim == 3;
  const unsigned y = line % rule->count, z = line / rule->count;
  double edges[3][3], across[3];
  AffineLine affine;
  UNROLLED_FOR (c, 3) {
    UNROLLED_FOR (d, 3) edges[d][c] = d < 2 || is_solid ? corners[(3 << d) + c] - corners[c] : c == 2;
    affine.start[c] = corners[c] + rule->points[y] * edges[1][c] + (is_solid ? rule->points[z] * edges[2][c] : 0);
    affine.edge[c] = edges[0][c];
  }
  cross_product(edges[1], edges[2], across);
  const double determinant = dot_product(edges[0], across);
  affine.weight = fabs(determinant) * rule->weights[y] * (is_solid ? rule->weights[z] : 1);
  if (!inverse) return affine;
  const double reciprocal = 1 / determinant;
  UNROLLED_FOR (a, 3) {
    cross_product(edges[(a + 1) % 3], edges[(a + 2) % 3], across);
    UNROLLED_FOR (c, 3) inverse[a][c] = reciprocal * across[c];
  }
  return affine;
}

/* Returns the point's volume. */
PORTABLE_INLINE double map_affine_point(const Elements *cells, const Basis *basis, const AffineLine *line, int q,
                                        double x[3]) {
  UNROLLED_FOR (c, 3) x[c] = line->start[c] + basis->rule.points[q] * line->edge[c];
  return line->weight * basis->rule.weights[q] * revolution_at(cells->is_axisymmetric, x);
}

/* Maps a single point. Points are numbered with x running fastest. */
PORTABLE MappedPoint map_element_point(const Elements *elements, const Basis *basis, int32_t element, int point) {
  MappedLine line;
  map_line(elements, basis, element, point / basis->per_line, &line);
  return map_point(&line, point % basis->per_line);
}

/* The gradient in space of face_direction's function. It points outward, and its length is 1 over the cell's thickness.
 * `inverse` is that of the Jacobian. */
PORTABLE_INLINE void face_conormal(CellType type, int face, const double inverse[3][3], double conormal[3]) {
  UNROLLED_FOR (c, 3) conormal[c] = 0;
  UNROLLED_FOR (d, 3)
    if (face_direction(type, face, d))
      UNROLLED_FOR (c, 3) conormal[c] += face_direction(type, face, d) * inverse[d][c];
}
