/* Makes each triangle or tetrahedron a tree, and splits all other cells into such.
 *
 * The nodes are put in one order. A quadrilateral is cut along the diagonal from its first node, so the two cells that
 * share it cut it alike. A cell is split into cones from its own first node, over the pieces of its other facets. */
#include "partition/disjoint_sets.h"
#include "partition/import/builder.h"
#include "partition/import/cell_map.h"
#include "partition/vectors.h"

enum { MOST_SIMPLICES = 2 * MAX_FACETS };

typedef struct {
  MeshBuilder *builder;
  int32_t *originals; /* disjoint sets of the nodes that turned periodic sides pair */
  int32_t *vertex_of_node;
  const FileElement *element;
  const int32_t *nodes;
  CellMap map;
  const FileElement *mapped; /* the element that `map` describes */
  LIST(Node) vertices;
  LIST(Node) curved_nodes;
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
  const int32_t roots[2] = {root_of(maker->originals, a), root_of(maker->originals, b)};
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

/* Returns the number of pieces. It is 0 if the cell has collapsed to nothing. */
static int split_cell(SimplexMaker *maker, size_t cell, Piece pieces[MOST_SIMPLICES]) {
  const MeshBuilder *builder = maker->builder;
  maker->element = cell_element(builder, cell);
  maker->nodes = nodes_of(builder->file, maker->element);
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

static int32_t vertex_at(SimplexMaker *maker, int32_t node) {
  MeshFile *file = maker->builder->file;
  int32_t *vertex = &maker->vertex_of_node[node];
  if (*vertex >= 0) return *vertex;
  tuples_insert(file, &maker->builder->vertex_nodes, key_of_set(&node, 1).at, vertex);
  PUSH(file, maker->vertices, file->nodes.items[node]);
  return *vertex;
}

/* Returns whether the tree is right-handed. */
static bool shape_tree(SimplexMaker *maker, int32_t tree, Piece piece) {
  CoarseMesh *mesh = maker->builder->mesh;
  const CellType type = tree_type(mesh);
  const int nodes = node_count(type, mesh->curved_degree);
  for (int k = 0; k <= mesh->dim; k++) {
    maker->builder->spans[tree][k] = (uint8_t)(1 << piece.corners[k]);
    mesh->tree_vertices[(size_t)tree * (mesh->dim + 1) + k] = vertex_at(maker, maker->nodes[piece.corners[k]]);
  }
  bool is_bent = false;
  maker->curved_nodes.count = (size_t)mesh->curved_count * nodes;
  for (int n = 0, steps[3] = {0}; n < nodes && mesh->curved_degree > 1;
       n++, next_node(type, mesh->curved_degree, steps)) {
    const Node node = point_of_piece(maker, piece, steps);
    is_bent = is_bent || is_off_straight(maker, piece, steps, &node);
    PUSH(maker->builder->file, maker->curved_nodes, node);
  }
  mesh->curved[tree] = is_bent ? mesh->curved_count : -1;
  mesh->vertices = (double *)maker->vertices.items;
  mesh->curved_nodes = (double *)maker->curved_nodes.items;
  double center[3], tangents[3][3];
  center_point(type, center);
  tree_tangents(mesh, tree, center, tangents);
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

static void make_trees_of_cell(SimplexMaker *maker, size_t cell) {
  MeshBuilder *builder = maker->builder;
  CoarseMesh *mesh = builder->mesh;
  Piece pieces[MOST_SIMPLICES];
  const int count = split_cell(maker, cell, pieces);
  const ElementShape *shape = maker->element->type->shape;
  const bool is_collapsed = distinct_corners(builder, maker->nodes, all_corners(shape)) != all_corners(shape);
  if (count == 0)
    reject(builder->file, NULL, "%s has one node at so many corners that it is flat", cell_name(maker->element).text);
  if (is_collapsed && mesh->curved_degree > 2)
    reject(builder->file, NULL, "%s is collapsed, which a mesh of order 3 does not allow; use order 2",
           cell_name(maker->element).text);
  builder->first_tree[cell + 1] = builder->first_tree[cell] + count;
  for (int k = 0; k < count; k++) {
    const int32_t tree = builder->first_tree[cell] + k;
    const bool is_right_handed = shape_tree(maker, tree, pieces[k]);
    if (!is_right_handed) shape_tree(maker, tree, mirrored(pieces[k]));
    if (k == 0 && !is_collapsed)
      builder->facts->mirrored_count += is_right_handed != is_right_handed_in_cell(shape, pieces[k]);
    mesh->curved_count += is_curved(mesh, tree);
    builder->cell_of_tree[tree] = (int32_t)cell;
    mesh->file_numbers[tree] = maker->element->number;
  }
}

void make_simplices(MeshBuilder *builder, bool periodic) {
  MeshFile *file = builder->file;
  CoarseMesh *mesh = builder->mesh;
  SimplexMaker maker = {builder, find_originals(file, periodic),
                        .vertex_of_node = allocate_indices(file, file->nodes.count)};
  Piece pieces[MOST_SIMPLICES];
  int64_t count = 0;
  for (size_t cell = 0; cell < builder->cells.count; cell++) count += split_cell(&maker, cell, pieces);
  allocate_trees(builder, count);
  for (size_t cell = 0; cell < builder->cells.count; cell++) make_trees_of_cell(&maker, cell);
  if (mesh->curved_count == 0) mesh->curved_degree = 1;
  mesh->vertex_count = (int32_t)maker.vertices.count;
  release(file, maker.originals);
  release(file, maker.vertex_of_node);
}
