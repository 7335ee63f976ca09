/* Makes each triangle or tetrahedron a tree, and splits all other cells into such.
 *
 * The nodes are put in one order. A quadrilateral is cut along the diagonal from its first node, so the two cells that
 * share it cut it alike. A cell is split into cones from its own first node, over the pieces of its other facets. */
#include "partition/disjoint_sets.h"
#include "partition/import/builder.h"
#include "partition/import/cell_map.h"
#include "partition/simplex/lagrange.h"
#include "partition/vectors.h"

enum { MOST_SIMPLICES = 2 * MAX_FACETS };

/* Each thread has its own. */
typedef struct {
  const MeshBuilder *builder;
  const int32_t *originals; /* [node]: the one that turned periodic sides make it a copy of, or itself */
  const FileElement *element;
  const int32_t *nodes;
  CellMap map;
  const FileElement *mapped; /* the element that `map` describes */
} SimplexMaker;

/* A simplex, by the corners of its cell. */
typedef struct {
  int corners[4];
} Piece;

static double height_of(const MeshFile *file, int32_t node) {
  return dot_product(file->nodes.items[node].x, SKEW_DIRECTION);
}

/* The order by height is the same on sides that are shifted copies. On turned ones, a node stands at its original. */
static bool precedes(const SimplexMaker *maker, int32_t a, int32_t b) {
  const MeshFile *file = maker->builder->file;
  const int32_t roots[2] = {maker->originals[a], maker->originals[b]};
  if (roots[0] != roots[1]) a = roots[0], b = roots[1];
  return height_of(file, a) != height_of(file, b) ? height_of(file, a) < height_of(file, b) : a < b;
}

static int32_t *find_originals(MeshFile *file, bool periodic) {
  int32_t *sets = allocate_indices(file, file->nodes.count);
  bool turns = false;
  for (size_t l = 0; periodic && l < file->links.count; l++)
    for (int c = 0; c < 3 && file->links.items[l].has_map; c++)
      turns |= fabs(file->links.items[l].map[c][c] - 1) > 1e-12;
  if (turns) unite_paired_nodes(file, sets);
  for (int32_t node = 0; node < (int32_t)file->nodes.count; node++)
    sets[node] = sets[node] < 0 ? node : sets[sets[node]];
  return sets;
}

static int first_corner(const SimplexMaker *maker, unsigned corners) {
  int first = __builtin_ctz(corners);
  for (; corners; corners &= corners - 1)
    if (precedes(maker, maker->nodes[__builtin_ctz(corners)], maker->nodes[first])) first = __builtin_ctz(corners);
  return first;
}

static Piece cone_over(const SimplexMaker *maker, int apex, unsigned base) {
  Piece piece = {{apex}};
  base = distinct_corners(maker->builder, maker->nodes, base);
  for (int k = 1; base; base &= base - 1) piece.corners[k++] = __builtin_ctz(base);
  return piece;
}

static void turn_to_cell(SimplexMaker *maker, size_t cell) {
  maker->element = cell_element(maker->builder, cell);
  maker->nodes = nodes_of(maker->builder->file, maker->element);
}

/* Returns the number of pieces. It is 0 if the cell has collapsed to nothing. */
static int split_cell(SimplexMaker *maker, size_t cell, Piece pieces[MOST_SIMPLICES]) {
  const MeshBuilder *builder = maker->builder;
  turn_to_cell(maker, cell);
  const ElementShape *shape = maker->element->type->shape;
  const int apex = shape->simplex_dim == shape->dim ? 0 : first_corner(maker, all_corners(shape));
  int count = 0;
  for (int f = 0; f < shape->facet_count; f++) {
    const unsigned facet = shape->facets[f], distinct = distinct_corners(builder, maker->nodes, facet);
    if (distinct >> apex & 1) continue;
    if (__builtin_popcount(distinct) == shape->dim) pieces[count++] = cone_over(maker, apex, facet);
    if (__builtin_popcount(distinct) <= shape->dim) continue;
    const int first = first_corner(maker, facet);
    unsigned diagonal = 0;
    for (int k = 0; k < shape->corner_count; k++)
      diagonal |= (unsigned)(facet >> k & 1 && !is_edge(shape, first, k)) << k;
    for (int k = 0; k < shape->corner_count; k++)
      if ((facet & ~diagonal) >> k & 1) pieces[count++] = cone_over(maker, apex, diagonal | 1u << k);
  }
  return count;
}

/* In a collapsed cell, an edge joins the two corners that are nearest to each other among those with its nodes. */
static void choose_nearest_corners(const SimplexMaker *maker, int *from, int *to) {
  const ElementShape *shape = maker->element->type->shape;
  for (int a = 0; a < shape->corner_count; a++)
    for (int b = 0; b < shape->corner_count; b++)
      if (maker->nodes[a] == maker->nodes[*from] && maker->nodes[b] == maker->nodes[*to] &&
          __builtin_popcount(shape->corners[a] ^ shape->corners[b]) <
              __builtin_popcount(shape->corners[*from] ^ shape->corners[*to]))
        *from = a, *to = b;
}

/* The file's own node if it has one there, or else the point of the cell's shape. */
static Node point_of_piece(SimplexMaker *maker, Piece piece, const int steps[3]) {
  const MeshFile *file = maker->builder->file;
  const ElementType *type = maker->element->type;
  const int dim = type->shape->dim, degree = maker->builder->mesh->curved_degree;
  int weights[4] = {0}, count = 0, lattice[3] = {0};
  for (int k = 0; k <= dim; k++)
    if ((weights[count] = corner_weight_of_node(degree, steps, k))) piece.corners[count++] = piece.corners[k];
  if (count == 1) return file->nodes.items[maker->nodes[piece.corners[0]]];
  if (maker->builder->facts->has_collapsed_cells) choose_nearest_corners(maker, &piece.corners[0], &piece.corners[1]);
  for (int k = 0; k < count; k++)
    for (int d = 0; d < dim; d++) lattice[d] += weights[k] * (type->shape->corners[piece.corners[k]] >> d & 1);
  for (int n = type->shape->corner_count; n < type->node_count && type->order == degree; n++) {
    int d = 0;
    while (d < dim && type->lattice[n * (dim + 1) + d] - '0' == lattice[d]) d++;
    if (d == dim) return file->nodes.items[maker->nodes[n]];
  }
  if (maker->mapped != maker->element) map_cell(file, maker->mapped = maker->element, &maker->map);
  return mapped_point(
      &maker->map, (double[]){(double)lattice[0] / degree, (double)lattice[1] / degree, (double)lattice[2] / degree});
}

/* The tolerance depends only on the edge or face that the node is on, so that all trees that share the node agree. */
static bool is_off_straight(const SimplexMaker *maker, Piece piece, const int steps[3], const Node *node) {
  const CoarseMesh *mesh = maker->builder->mesh;
  double offset[3] = {0}, reach = 0;
  for (int k = 0; k <= mesh->dim; k++) {
    const double *corner = maker->builder->file->nodes.items[maker->nodes[piece.corners[k]]].x;
    const double weight = (double)corner_weight_of_node(mesh->curved_degree, steps, k) / mesh->curved_degree;
    for (int c = 0; c < 3; c++) offset[c] += weight * (corner[c] - node->x[c]);
    if (weight > 0) reach = fmax(reach, distance_between(corner, node->x));
  }
  return sqrt(dot_product(offset, offset)) > STRAIGHTNESS * reach;
}

static void list_curved_nodes(SimplexMaker *maker, Piece piece, Node *nodes) {
  const CellType type = tree_type(maker->builder->mesh);
  const int degree = maker->builder->mesh->curved_degree;
  for (int n = 0, steps[3] = {0}; n < node_count(type, degree); n++, next_node(type, degree, steps))
    nodes[n] = point_of_piece(maker, piece, steps);
}

static bool is_bent(SimplexMaker *maker, Piece piece, const Node *nodes) {
  const CellType type = tree_type(maker->builder->mesh);
  const int degree = maker->builder->mesh->curved_degree;
  for (int n = 0, steps[3] = {0}; n < node_count(type, degree); n++, next_node(type, degree, steps))
    if (is_off_straight(maker, piece, steps, &nodes[n])) return true;
  return false;
}

/* Returns whether the tree is right-handed. For now its vertices are the file's nodes, and `curved` is only a flag. */
static bool shape_tree(SimplexMaker *maker, int32_t tree, Piece piece) {
  const CoarseMesh *mesh = maker->builder->mesh;
  Node nodes[MAX_SIMPLEX_NODES];
  if (mesh->curved_degree > 1) list_curved_nodes(maker, piece, nodes);
  const bool is_curved = mesh->curved_degree > 1 && is_bent(maker, piece, nodes);
  mesh->curved[tree] = is_curved ? 0 : -1;
  for (int k = 0; k <= mesh->dim; k++) {
    maker->builder->spans[tree][k] = (uint8_t)(1 << piece.corners[k]);
    mesh->tree_vertices[(size_t)tree * (mesh->dim + 1) + k] = maker->nodes[piece.corners[k]];
    if (!is_curved) nodes[k] = maker->builder->file->nodes.items[maker->nodes[piece.corners[k]]];
  }
  double center[3], tangents[3][3];
  center_point(tree_type(mesh), center);
  simplex_interpolate(mesh->dim, is_curved ? mesh->curved_degree : 1, (double *)nodes, center, (double[3]){0},
                      tangents);
  tangents[2][2] += mesh->dim == 2;
  return triple_product(tangents[0], tangents[1], tangents[2]) >= 0;
}

static Piece mirrored(Piece piece) {
  return (Piece){{piece.corners[0], piece.corners[2], piece.corners[1], piece.corners[3]}};
}

static bool is_right_handed_in_cell(const ElementShape *shape, Piece piece) {
  double edges[3][3] = {{0}, {0}, {0, 0, shape->dim == 2}};
  for (int k = 0; k < shape->dim; k++)
    for (int d = 0; d < shape->dim; d++)
      edges[k][d] = (shape->corners[piece.corners[k + 1]] >> d & 1) - (shape->corners[piece.corners[0]] >> d & 1);
  return triple_product(edges[0], edges[1], edges[2]) > 0;
}

static bool is_collapsed(const MeshBuilder *builder, const FileElement *element) {
  const unsigned corners = all_corners(element->type->shape);
  return distinct_corners(builder, nodes_of(builder->file, element), corners) != corners;
}

/* Returns whether the cell is mirrored. `is_swapped` notes the trees whose corners 1 and 2 have changed places. */
static bool make_trees_of_cell(SimplexMaker *maker, size_t cell, bool *is_swapped) {
  const MeshBuilder *builder = maker->builder;
  Piece pieces[MOST_SIMPLICES];
  const int count = split_cell(maker, cell, pieces);
  const int32_t first = builder->first_tree[cell];
  for (int32_t tree = first; tree < first + count; tree++) {
    is_swapped[tree] = !shape_tree(maker, tree, pieces[tree - first]);
    if (is_swapped[tree]) shape_tree(maker, tree, mirrored(pieces[tree - first]));
    builder->cell_of_tree[tree] = (int32_t)cell;
    builder->mesh->file_numbers[tree] = maker->element->number;
  }
  return count > 0 && !is_collapsed(builder, maker->element) &&
         is_swapped[first] == is_right_handed_in_cell(maker->element->type->shape, pieces[0]);
}

static void count_trees(MeshBuilder *builder, SimplexMaker maker) {
  const size_t cells = builder->cells.count;
  uint8_t *counts = allocate(builder->file, cells, 1);
  int64_t total = 0;
#pragma omp parallel for firstprivate(maker) reduction(+ : total)
  for (size_t cell = 0; cell < cells; cell++) {
    Piece pieces[MOST_SIMPLICES];
    total += counts[cell] = (uint8_t)split_cell(&maker, cell, pieces);
  }
  allocate_trees(builder, total);
  for (size_t cell = 0; cell < cells; cell++) {
    builder->first_tree[cell + 1] = builder->first_tree[cell] + counts[cell];
    if (!builder->facts->has_collapsed_cells) continue;
    const FileElement *element = cell_element(builder, cell);
    if (counts[cell] == 0)
      reject(builder->file, NULL, "%s has one node at so many corners that it is flat", cell_name(element).text);
    if (is_collapsed(builder, element) && builder->mesh->curved_degree > 2)
      reject(builder->file, NULL, "%s is collapsed, which a mesh of order 3 does not allow; use order 2",
             cell_name(element).text);
  }
  release(builder->file, counts);
}

/* Numbers the vertices and the curved trees, in the order in which the cells come to them. */
static void number_vertices(MeshBuilder *builder, const bool *is_swapped) {
  MeshFile *file = builder->file;
  CoarseMesh *mesh = builder->mesh;
  int32_t *vertex_of_node = allocate_indices(file, file->nodes.count);
  LIST(Node) vertices = {0};
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) {
    for (int k = 0; k <= mesh->dim; k++) {
      const int corner = is_swapped[tree] && (k == 1 || k == 2) ? 3 - k : k;
      int32_t *slot = &mesh->tree_vertices[(size_t)tree * (mesh->dim + 1) + corner], *vertex = &vertex_of_node[*slot];
      if (*vertex < 0) {
        *vertex = (int32_t)vertices.count;
        PUSH(file, vertices, file->nodes.items[*slot]);
        if (builder->is_periodic) tuples_insert(file, &builder->vertex_nodes, key_of_set(slot, 1).at, vertex);
      }
      *slot = *vertex;
    }
    if (mesh->curved[tree] >= 0) mesh->curved[tree] = mesh->curved_count++;
  }
  mesh->vertex_count = (int32_t)vertices.count;
  mesh->vertices = (double *)vertices.items;
  release(file, vertex_of_node);
}

static void store_curved_nodes(MeshBuilder *builder, SimplexMaker maker) {
  CoarseMesh *mesh = builder->mesh;
  const size_t per_tree = (size_t)node_count(tree_type(mesh), mesh->curved_degree);
  Node *nodes = allocate(builder->file, mesh->curved_count * per_tree, sizeof *nodes);
  mesh->curved_nodes = (double *)nodes;
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(maker)
  for (int32_t tree = 0; tree < mesh->tree_count; tree++) {
    if (mesh->curved[tree] < 0) continue;
    Piece piece = {{0}};
    for (int k = 0; k <= mesh->dim; k++) piece.corners[k] = __builtin_ctz(builder->spans[tree][k]);
    turn_to_cell(&maker, (size_t)builder->cell_of_tree[tree]);
    list_curved_nodes(&maker, piece, &nodes[mesh->curved[tree] * per_tree]);
  }
}

void make_simplices(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  SimplexMaker maker = {.builder = builder, .originals = find_originals(file, builder->is_periodic)};
  count_trees(builder, maker);
  bool *is_swapped = allocate(file, (size_t)builder->mesh->tree_count, sizeof *is_swapped);
  int64_t mirrored_count = 0;
#pragma omp parallel for schedule(dynamic, 1024) firstprivate(maker) reduction(+ : mirrored_count)
  for (size_t cell = 0; cell < builder->cells.count; cell++)
    mirrored_count += make_trees_of_cell(&maker, cell, is_swapped);
  builder->facts->mirrored_count = mirrored_count;
  number_vertices(builder, is_swapped);
  store_curved_nodes(builder, maker);
  if (builder->mesh->curved_count == 0) builder->mesh->curved_degree = 1;
  release(file, maker.originals);
  release(file, is_swapped);
}
