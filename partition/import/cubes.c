/* Makes each cell a cube, or splits it into one for each of its corners. */
#include "partition/import/builder.h"
#include "partition/import/cell_map.h"
#include "partition/vectors.h"

typedef struct {
  MeshBuilder *builder;
  CellMap map;
  LIST(Node) vertices;
  LIST(Node) curved_nodes;
} TreeMaker;

/* Where a tree lies in its cell and in space, before `align` turns it. */
typedef struct {
  uint8_t spans[8];
  double axes[3][3];
  int handedness; /* of its axes in the reference cell */
} UnalignedTree;

static double mean_axes(int dim, double corners[8][3], double axes[3][3]) {
  memset(axes, 0, sizeof(double[3][3]));
  axes[2][2] = dim == 2;
  for (int d = 0; d < dim; d++)
    for (int k = 0; k < 1 << dim; k++)
      for (int c = 0; c < 3 && k >> d & 1; c++) axes[d][c] += corners[k][c] - corners[k ^ 1 << d][c];
  return triple_product(axes[0], axes[1], axes[2]);
}

/* Describes one child of the cell, or the whole cell if `child` is -1. Returns a multiple of its volume, which is
 * negative in a mirrored cell. */
static double shape_tree(const CellMap *map, int child, UnalignedTree *unaligned) {
  const ElementShape *shape = map->shape;
  double in_cell[8][3], in_space[8][3], reference_axes[3][3];
  if (child >= 0) child_corners(shape, child, unaligned->spans);
  for (int k = 0; child < 0 && k < shape->corner_count; k++) unaligned->spans[shape->corners[k]] = (uint8_t)(1 << k);
  for (int k = 0; k < 1 << shape->dim; k++) {
    center_of_corners(shape, unaligned->spans[k], in_cell[k]);
    memcpy(in_space[k], child < 0 ? map->corners[__builtin_ctz(unaligned->spans[k])] : mapped_point(map, in_cell[k]).x,
           sizeof(Node));
  }
  unaligned->handedness = mean_axes(shape->dim, in_cell, reference_axes) > 0 ? 1 : -1;
  return unaligned->handedness * mean_axes(shape->dim, in_space, unaligned->axes);
}

/* Turns the tree so that its axes follow x, y and z, which the fastest kernel needs. If its cell is mirrored, it also
 * mirrors the tree to make it right-handed. */
static void align(int dim, const UnalignedTree *unaligned, int cell_handedness, uint8_t spans[8]) {
  static const struct {
    int axis[3], sign;
  } orders[] = {{{0, 1, 2}, 1}, {{1, 0, 2}, -1}, {{0, 2, 1}, -1}, {{2, 1, 0}, -1}, {{1, 2, 0}, 1}, {{2, 0, 1}, 1}};
  double cosines[3][3], best_fit = -1;
  int best = 0, flips = 0;
  for (int d = 0; d < 3; d++)
    for (int c = 0; c < 3; c++)
      cosines[d][c] = unaligned->axes[d][c] / sqrt(dot_product(unaligned->axes[d], unaligned->axes[d]));
  for (int o = 0; o < (dim == 3 ? 6 : 2); o++) {
    double fit = 0;
    for (int c = 0; c < dim; c++) fit += fabs(cosines[orders[o].axis[c]][c]);
    if (fit > best_fit) best_fit = fit, best = o;
  }
  const int *axis = orders[best].axis;
  for (int c = 0; c < dim; c++) flips |= (cosines[axis[c]][c] < 0) << c;
  if (unaligned->handedness * orders[best].sign * (__builtin_parity((unsigned)flips) ? -1 : 1) != cell_handedness)
    flips ^= 1;
  for (int k = 0; k < 1 << dim; k++) {
    int old = 0;
    for (int c = 0; c < dim; c++) old |= ((k ^ flips) >> c & 1) << axis[c];
    spans[k] = unaligned->spans[old];
  }
}

static int32_t vertex_at_center_of(TreeMaker *maker, size_t cell, unsigned span) {
  MeshFile *file = maker->builder->file;
  const CellMap *map = &maker->map;
  const bool is_center = span == all_corners(map->shape);
  const Key key = is_center ? (Key){{-1, (int32_t)cell}} : key_of_set(map->nodes, span);
  int32_t vertex;
  if (!tuples_insert(file, &maker->builder->vertex_nodes, key.at, &vertex)) return vertex;
  double at[3];
  center_of_corners(map->shape, span, at);
  PUSH(file, maker->vertices, span & (span - 1) ? mapped_point(map, at) : file->nodes.items[key.at[0]]);
  return vertex;
}

/* Stores the nodes of a curved tree. They represent the cell's shape exactly: on a multilinear part of the cell, its
 * polynomials keep their degree along each direction. */
static void curve_tree(TreeMaker *maker, int32_t tree) {
  CoarseMesh *mesh = maker->builder->mesh;
  const int dim = mesh->dim, degree = mesh->curved_degree, n = degree + 1;
  double corners[8][3];
  for (int k = 0; k < 1 << dim; k++) center_of_corners(maker->map.shape, maker->builder->spans[tree][k], corners[k]);
  mesh->curved[tree] = mesh->curved_count++;
  for (int node = 0; node < (dim == 3 ? n : 1) * n * n; node++) {
    const int steps[3] = {node % n, node / n % n, node / n / n};
    const double in_tree[3] = {(double)steps[0] / degree, (double)steps[1] / degree, (double)steps[2] / degree};
    double at[3];
    for (int c = 0; c < 3; c++) {
      double values[8] = {0};
      for (int k = 0; k < 1 << dim; k++) values[k] = corners[k][c];
      at[c] = multilinear(dim, values, in_tree);
    }
    PUSH(maker->builder->file, maker->curved_nodes, mapped_point(&maker->map, at));
  }
}

static void make_trees_of_cell(TreeMaker *maker, size_t cell) {
  MeshBuilder *builder = maker->builder;
  CoarseMesh *mesh = builder->mesh;
  const FileElement *element = cell_element(builder, cell);
  const bool is_split = builder->facts->is_split;
  const int count = is_split ? element->type->shape->corner_count : 1;
  UnalignedTree unaligned[8];
  double volume = 0;
  map_cell(builder->file, element, &maker->map);
  for (int child = 0; child < count; child++)
    volume += shape_tree(&maker->map, is_split ? child : -1, &unaligned[child]);
  builder->facts->mirrored_count += volume < 0;
  builder->first_tree[cell + 1] = builder->first_tree[cell] + count;
  for (int child = 0; child < count; child++) {
    const int32_t tree = builder->first_tree[cell] + child;
    builder->cell_of_tree[tree] = (int32_t)cell;
    mesh->file_numbers[tree] = element->number;
    align(mesh->dim, &unaligned[child], volume < 0 ? -1 : 1, builder->spans[tree]);
    for (int k = 0; k < 1 << mesh->dim; k++)
      mesh->tree_vertices[((size_t)tree << mesh->dim) + k] = vertex_at_center_of(maker, cell, builder->spans[tree][k]);
    if (maker->map.is_curved) curve_tree(maker, tree);
  }
}

void make_cubes(MeshBuilder *builder) {
  CoarseMesh *mesh = builder->mesh;
  allocate_trees(builder, cube_count(builder));
  mesh->is_split = builder->facts->is_split;
  mesh->spans = (uint8_t *)builder->spans;
  TreeMaker maker = {.builder = builder};
  for (size_t cell = 0; cell < builder->cells.count; cell++) make_trees_of_cell(&maker, cell);
  if (mesh->curved_count == 0) mesh->curved_degree = 1;
  mesh->vertex_count = (int32_t)maker.vertices.count;
  mesh->vertices = (double *)maker.vertices.items;
  mesh->curved_nodes = (double *)maker.curved_nodes.items;
}
