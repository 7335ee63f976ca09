/* Makes each cell a cube, or splits it into one for each of its corners. */
#include "partition/import/builder.h"
#include "partition/import/cell_map.h"

#include "partition/vectors.h"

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

/* Stores the nodes of a curved tree. They represent the cell's shape exactly: on a multilinear part of the cell, its
 * polynomials keep their degree along each direction. */
static void curve_tree(const MeshBuilder *builder, const CellMap *map, int32_t tree) {
  const CoarseMesh *mesh = builder->mesh;
  const int dim = mesh->dim, degree = mesh->curved_degree, n = degree + 1;
  double corners[8][3] = {{0}};
  for (int k = 0; k < (dim == 3 ? 8 : 4); k++) center_of_corners(map->shape, builder->spans[tree][k], corners[k]);
  const int count = (dim == 3 ? n : 1) * n * n;
  Node *nodes = (Node *)mesh->curved_nodes + (size_t)mesh->curved[tree] * count;
  for (int node = 0; node < count; node++) {
    const int steps[3] = {node % n, node / n % n, node / n / n};
    const double in_tree[3] = {(double)steps[0] / degree, (double)steps[1] / degree, (double)steps[2] / degree};
    double at[3];
    for (int c = 0; c < 3; c++) {
      double values[8] = {0};
      for (int k = 0; k < 1 << dim; k++) values[k] = corners[k][c];
      at[c] = multilinear(dim, values, in_tree);
    }
    nodes[node] = mapped_point(map, at);
  }
}

/* Returns whether the cell is mirrored. For now, `curved` is only a flag. */
static bool make_trees_of_cell(const MeshBuilder *builder, size_t cell, CellMap *map) {
  const CoarseMesh *mesh = builder->mesh;
  const FileElement *element = cell_element(builder, cell);
  const int32_t first = builder->first_tree[cell], count = builder->first_tree[cell + 1] - first;
  UnalignedTree unaligned[8];
  double volume = 0;
  map_cell(builder->file, element, map);
  for (int child = 0; child < count; child++) volume += shape_tree(map, mesh->is_split ? child : -1, &unaligned[child]);
  for (int32_t tree = first; tree < first + count; tree++) {
    builder->cell_of_tree[tree] = (int32_t)cell;
    mesh->file_numbers[tree] = element->number;
    mesh->curved[tree] = map->is_curved ? 0 : -1;
    align(mesh->dim, &unaligned[tree - first], volume < 0 ? -1 : 1, builder->spans[tree]);
  }
  return volume < 0;
}

/* A slot is a corner of a tree. Its key has the nodes whose center it is; for a cell's center, -1 and the cell. */
static bool nodes_around(const void *context, int32_t slot, ItemKey *key) {
  const MeshBuilder *builder = context;
  const int32_t tree = slot >> builder->mesh->dim;
  const FileElement *element = tree_element(builder, tree);
  const unsigned span = builder->spans[tree][slot - (tree << builder->mesh->dim)];
  *key = span == all_corners(element->type->shape) ? (ItemKey){{-1, builder->cell_of_tree[tree]}}
                                                   : key_of_set(nodes_of(builder->file, element), span);
  return true;
}

/* In the order in which the trees come to them. */
static void number_vertices(MeshBuilder *builder, const int32_t *firsts) {
  CoarseMesh *mesh = builder->mesh;
  mesh->vertex_count = number_distinct((size_t)mesh->tree_count << mesh->dim, firsts, mesh->tree_vertices);
  for (int32_t slot = 0; builder->is_periodic && slot < mesh->tree_count << mesh->dim; slot++) {
    ItemKey key;
    if (firsts[slot] == slot && nodes_around(builder, slot, &key))
      tuples_insert(builder->file, &builder->vertex_nodes, key.at, &(int32_t){0});
  }
  for (int32_t tree = 0; tree < mesh->tree_count; tree++)
    if (mesh->curved[tree] >= 0) mesh->curved[tree] = mesh->curved_count++;
}

/* The first tree that has a vertex places it. */
static void place_nodes_of_cell(const MeshBuilder *builder, const int32_t *firsts, size_t cell, CellMap *map) {
  const CoarseMesh *mesh = builder->mesh;
  map_cell(builder->file, cell_element(builder, cell), map);
  for (int32_t tree = builder->first_tree[cell]; tree < builder->first_tree[cell + 1]; tree++) {
    for (int32_t k = 0, slot = tree << mesh->dim; k < 1 << mesh->dim; k++, slot++) {
      if (firsts[slot] != slot) continue;
      const unsigned span = builder->spans[tree][k];
      double at[3];
      center_of_corners(map->shape, span, at);
      ((Node *)mesh->vertices)[mesh->tree_vertices[slot]] =
          span & (span - 1) ? mapped_point(map, at) : builder->file->nodes.items[map->nodes[__builtin_ctz(span)]];
    }
    if (map->is_curved) curve_tree(builder, map, tree);
  }
}

void make_cubes(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  CoarseMesh *mesh = builder->mesh;
  const size_t cells = builder->cells.count;
  allocate_trees(builder, cube_count(builder));
  mesh->is_split = builder->facts->is_split;
  mesh->spans = (uint8_t *)builder->spans;
  for (size_t cell = 0; cell < cells; cell++)
    builder->first_tree[cell + 1] =
        builder->first_tree[cell] + (mesh->is_split ? cell_element(builder, cell)->type->shape->corner_count : 1);
  CellMap map = {0};
  int64_t mirrored_count = 0;
#pragma omp parallel for schedule(dynamic, 256) firstprivate(map) reduction(+ : mirrored_count)
  for (size_t cell = 0; cell < cells; cell++) mirrored_count += make_trees_of_cell(builder, cell, &map);
  builder->facts->mirrored_count = mirrored_count;

  const int32_t *firsts = find_first_equals(file, (size_t)mesh->tree_count << mesh->dim, nodes_around, builder);
  number_vertices(builder, firsts);
  mesh->vertices = allocate(file, (size_t)mesh->vertex_count, sizeof(Node));
  mesh->curved_nodes =
      allocate(file, (size_t)mesh->curved_count * node_count(tree_type(mesh), mesh->curved_degree), sizeof(Node));
#pragma omp parallel for schedule(dynamic, 256) firstprivate(map)
  for (size_t cell = 0; cell < cells; cell++) place_nodes_of_cell(builder, firsts, cell, &map);
  release(file, firsts);
  if (mesh->curved_count == 0) mesh->curved_degree = 1;
}
