/* Turns the file's groups, of elements or nodes, into groups of the trees' parts: one for each dimension. */
#include "partition/import/builder.h"
#include "partition/import/lists/sort.h"

/* A cell itself, or one of its facets, edges or corners. */
typedef struct {
  int32_t cell;
  unsigned corners;
  int dim;
} Piece;

typedef struct {
  MeshBuilder *builder;
  MeshFile *file;
  int32_t *cells_at, *start;  /* node n is a corner of cells_at[start[n] .. start[n + 1]] */
  uint8_t *marks;             /* [node] */
  int32_t group, *last_group; /* [cell]: the last group that has it whole */
  Tuples seen;                /* the other pieces of the current group */
  LIST(TreePart) parts[4];
  LIST(MeshGroup) groups;
  LIST(TreePart) members;
  int64_t sizes[4];
} GroupBuilder;

static void list_cells_at_nodes(GroupBuilder *grouper) {
  const MeshBuilder *builder = grouper->builder;
  MeshFile *file = grouper->file;
  int32_t *start = grouper->start = allocate(file, file->nodes.count + 2, sizeof *start);

  for (int filling = 0; filling < 2; filling++) {
    for (size_t cell = 0; cell < builder->cells.count; cell++) {
      const FileElement *element = cell_element(builder, cell);
      for (int k = 0; k < element->type->shape->corner_count; k++) {
        const int32_t place = start[nodes_of(file, element)[k] + 2 - filling]++;
        if (filling) grouper->cells_at[place] = (int32_t)cell;
      }
    }
    for (size_t n = 0; n < file->nodes.count && !filling; n++) start[n + 2] += start[n + 1];
    if (!filling) grouper->cells_at = allocate_indices(file, (size_t)start[file->nodes.count + 1]);
  }
}

static bool has_edge_between(const MeshBuilder *builder, const FileElement *element, unsigned ends) {
  const ElementShape *shape = element->type->shape;
  for (int b = 1; b < shape->corner_count; b++)
    for (int a = 0; a < b; a++)
      if (distinct_corners(builder, nodes_of(builder->file, element), 1u << a | 1u << b) == ends &&
          is_edge(shape, a, b))
        return true;
  return false;
}

/* Several of a cell's simplices may share an edge or a corner, and the first one stands for all. */
static int simplex_parts_of(const MeshBuilder *builder, Piece piece, TreePart parts[8]) {
  const FileElement *element = cell_element(builder, (size_t)piece.cell);
  const unsigned wanted = distinct_corners(builder, nodes_of(builder->file, element), piece.corners);
  if (piece.dim == 1 && !has_edge_between(builder, element, wanted)) return 0;
  int count = 0;
  for (int32_t tree = builder->first_tree[piece.cell]; tree < builder->first_tree[piece.cell + 1]; tree++) {
    unsigned corners = 0;
    for (int k = 0; k <= builder->mesh->dim; k++) corners |= (unsigned)((builder->spans[tree][k] & wanted) != 0) << k;
    if (__builtin_popcount(corners) == piece.dim + 1 && (count == 0 || piece.dim > 1))
      parts[count++] = simplex_part(tree, corners);
  }
  return count;
}

/* Finds the parts of trees that make up the piece, and returns their count. It is 0 if the corners form no piece of
 * that dimension. */
static int parts_of(const MeshBuilder *builder, Piece piece, TreePart parts[8]) {
  if (builder->mesh->is_simplex) return simplex_parts_of(builder, piece, parts);
  int count = 0;
  for (int32_t tree = builder->first_tree[piece.cell]; tree < builder->first_tree[piece.cell + 1]; tree++) {
    int any = 0, all = 7, corners = 0;
    for (int k = 0; k < 1 << builder->mesh->dim; k++)
      if (!(builder->spans[tree][k] & ~piece.corners)) any |= k, all &= k, corners++;
    if (corners == 0) continue;
    if (corners != 1 << piece.dim || __builtin_popcount((unsigned)(any ^ all)) != piece.dim) return 0;
    parts[count++] = cube_part(tree, any ^ all, all);
  }
  return count;
}

static bool is_outer(const MeshBuilder *builder, Piece facet) {
  TreePart parts[8];
  return parts_of(builder, facet, parts) && is_boundary_part(builder->mesh, parts[0]);
}

static bool is_new_in_group(GroupBuilder *grouper, Piece piece) {
  if (piece.dim == grouper->builder->mesh->dim) {
    const bool is_new = grouper->last_group[piece.cell] != grouper->group;
    grouper->last_group[piece.cell] = grouper->group;
    return is_new;
  }
  const int32_t *nodes = nodes_of(grouper->file, cell_element(grouper->builder, (size_t)piece.cell));
  const ItemKey key = key_of_set(nodes, distinct_corners(grouper->builder, nodes, piece.corners));
  return tuples_insert(grouper->file, &grouper->seen, key.at, &(int32_t){0});
}

static bool add_piece(GroupBuilder *grouper, Piece piece) {
  TreePart parts[8];
  const int count = parts_of(grouper->builder, piece, parts);
  if (count == 0 || !is_new_in_group(grouper, piece)) return count > 0;
  grouper->sizes[piece.dim]++;
  for (int p = 0; p < count; p++) PUSH(grouper->file, grouper->parts[piece.dim], parts[p]);
  return true;
}

/* Finds the piece of a cell that has exactly these corners. Returns false if no cell has one. */
static bool find_piece(const GroupBuilder *grouper, const int32_t *nodes, unsigned corners, int dim, Piece *piece) {
  corners = distinct_corners(grouper->builder, nodes, corners);
  const ItemKey wanted = key_of_set(nodes, corners);
  const int count = __builtin_popcount(corners);
  for (int32_t i = grouper->start[wanted.at[0]]; i < grouper->start[wanted.at[0] + 1]; i++) {
    *piece = (Piece){grouper->cells_at[i], 0, dim};
    const FileElement *element = cell_element(grouper->builder, (size_t)piece->cell);
    for (int k = 0; k < element->type->shape->corner_count; k++)
      for (int w = 0; w < count; w++)
        piece->corners |= (unsigned)(nodes_of(grouper->file, element)[k] == wanted.at[w]) << k;
    piece->corners = distinct_corners(grouper->builder, nodes_of(grouper->file, element), piece->corners);
    TreePart parts[8];
    if (__builtin_popcount(piece->corners) == count && parts_of(grouper->builder, *piece, parts)) return true;
  }
  return false;
}

static bool add_corners(GroupBuilder *grouper, const int32_t *nodes, unsigned corners, int dim) {
  Piece piece;
  return find_piece(grouper, nodes, corners, dim, &piece) && add_piece(grouper, piece);
}

/* Surfaces and lines that are no cells usually mark the cells' faces and edges. Any others are parts of the model. */
static int64_t count_left_out(const GroupBuilder *grouper) {
  const MeshFile *file = grouper->file;
  int64_t count = file->meshless_count;
#pragma omp parallel for schedule(dynamic, 1024) reduction(+ : count)
  for (size_t e = 0; e < file->elements.count; e++) {
    const FileElement *element = &file->elements.items[e];
    const ElementShape *shape = element->type->shape;
    if (shape->dim == 0 || shape->dim == grouper->builder->mesh->dim) continue;
    count += element->has_section ||
             !find_piece(grouper, nodes_of(file, element), all_corners(shape), shape->dim, &(Piece){0});
  }
  return count;
}

static bool add_element_member(GroupBuilder *grouper, Member member) {
  const FileElement *element = &grouper->file->elements.items[member.index];
  const ElementShape *shape = element->type->shape;
  const int32_t cell = grouper->builder->cell_of_element[member.index], *nodes = nodes_of(grouper->file, element);
  if (member.facet >= 0) return add_corners(grouper, nodes, shape->facets[member.facet], shape->dim - 1);
  if (cell < 0) return add_corners(grouper, nodes, all_corners(shape), shape->dim);
  shape = cell_element(grouper->builder, (size_t)cell)->type->shape;
  if (member.facet == WHOLE_ELEMENT) return add_piece(grouper, (Piece){cell, all_corners(shape), shape->dim});
  for (int f = 0; f < shape->facet_count; f++) {
    const Piece facet = {cell, shape->facets[f], shape->dim - 1};
    if (is_outer(grouper->builder, facet)) add_piece(grouper, facet);
  }
  return true;
}

/* A set of nodes selects the boundary facets whose nodes are all in it. Nodes that are left over select inner facets,
 * then edges, and finally themselves. */
typedef enum { OUTER_FACET, INNER_FACET, EDGE, CORNER, COVER_STEPS } CoverStep;
enum { UNCOVERED = 1, COVERED };

/* Whether the set also has the piece's nodes between its corners. In a plate that is one cell thick, the two large
 * sides hold all the corners of the rim, so only these nodes tell whether the rim is selected. */
static bool has_nodes_between(const GroupBuilder *grouper, const FileElement *element, unsigned corners) {
  const ElementShape *shape = element->type->shape;
  for (int n = shape->corner_count; n < element->type->node_count; n++) {
    if (grouper->marks[nodes_of(grouper->file, element)[n]]) continue;
    double at[3], share = 0;
    node_position(element->type, n, at);
    for (int k = 0; k < shape->corner_count; k++) share += (corners >> k & 1) * corner_weight(shape, k, at);
    if (share > 0.999) return false;
  }
  return true;
}

static void cover_in_cell(GroupBuilder *grouper, CoverStep step, int32_t node, int32_t cell) {
  const FileElement *element = cell_element(grouper->builder, (size_t)cell);
  const ElementShape *shape = element->type->shape;
  const int32_t *nodes = nodes_of(grouper->file, element);
  unsigned own = 0, in_set = 0;
  for (int k = 0; k < shape->corner_count; k++) {
    own |= (unsigned)(nodes[k] == node) << k;
    in_set |= (unsigned)(grouper->marks[nodes[k]] != 0) << k;
  }
  for (int k = 0; k < (step < EDGE ? shape->facet_count : step == EDGE ? shape->corner_count : 1); k++) {
    const Piece piece = step < EDGE ? (Piece){cell, shape->facets[k], shape->dim - 1}
                                    : (Piece){cell, own | (unsigned)(step == EDGE) << k, step == EDGE};
    if (!(piece.corners & own) || piece.corners & ~in_set || !has_nodes_between(grouper, element, piece.corners))
      continue;
    if ((step != OUTER_FACET || is_outer(grouper->builder, piece)) && add_piece(grouper, piece))
      grouper->marks[node] = COVERED;
  }
}

/* A node that is no corner selects nothing on its own. */
static void add_node_members(GroupBuilder *grouper, const FileGroup *group) {
  const Member *members = group->members.items;
  for (size_t m = 0; m < group->members.count; m++) grouper->marks[members[m].index] = UNCOVERED;
  for (CoverStep step = OUTER_FACET; step < COVER_STEPS; step++)
    for (size_t m = 0; m < group->members.count; m++) {
      const int32_t node = members[m].index;
      if (grouper->marks[node] != UNCOVERED) continue;
      for (int32_t i = grouper->start[node]; i < grouper->start[node + 1]; i++)
        cover_in_cell(grouper, step, node, grouper->cells_at[i]);
    }
  for (size_t m = 0; m < group->members.count; m++) grouper->marks[members[m].index] = 0;
}

static void finish_group(GroupBuilder *grouper, MeshGroup group, int dim) {
  const CoarseMesh *mesh = grouper->builder->mesh;
  TreePart *parts = grouper->parts[dim].items;
  group.dim = dim;
  group.size = grouper->sizes[dim];
  group.count = grouper->parts[dim].count;
  KeyedItem *sorted = allocate(grouper->file, group.count, sizeof *sorted);
  for (size_t p = 0; p < group.count; p++) sorted[p].key = (uint64_t)parts[p];
  sort_by_keys(grouper->file, group.count, sorted);
  for (size_t p = 0; p < group.count; p++) {
    group.has_inner_parts |= dim < mesh->dim && !is_boundary_part(mesh, (TreePart)sorted[p].key);
    PUSH(grouper->file, grouper->members, (TreePart)sorted[p].key);
  }
  release(grouper->file, sorted);
  PUSH(grouper->file, grouper->groups, group);
  grouper->sizes[dim] = 0;
  grouper->parts[dim].count = 0;
}

static void add_group(GroupBuilder *grouper, const FileGroup *source) {
  MeshGroup group = source->named;
  const size_t before = grouper->groups.count;
  bool has_strays = false;
  if (source->of_nodes) add_node_members(grouper, source);
  for (size_t m = 0; m < source->members.count && !source->of_nodes; m++)
    has_strays |= !add_element_member(grouper, source->members.items[m]);
  for (int dim = 3; dim >= 0; dim--) {
    /* Shells and beams that are left out take nothing from a group of cells. */
    group.has_unmatched_members =
        source->named.has_unmatched_members || (has_strays && dim != grouper->builder->mesh->dim);
    group.first = grouper->members.count;
    if (grouper->sizes[dim]) finish_group(grouper, group, dim);
  }
  group.precedence = GROUP_EMPTY;
  if (grouper->groups.count == before) PUSH(grouper->file, grouper->groups, group);
  tuples_release(grouper->file, &grouper->seen);
  release(grouper->file, source->members.items);
}

void make_groups(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  GroupBuilder grouper = {
      .builder = builder, .file = file, .marks = allocate(file, file->nodes.count, 1), .seen.width = 4};
  list_cells_at_nodes(&grouper);
  builder->facts->left_out_count = count_left_out(&grouper);
  grouper.last_group = allocate_indices(file, builder->cells.count);
  for (; (size_t)grouper.group < file->groups.count; grouper.group++)
    add_group(&grouper, &file->groups.items[grouper.group]);
  builder->mesh->group_count = (int32_t)grouper.groups.count;
  builder->mesh->groups = grouper.groups.items;
  builder->mesh->members = grouper.members.items;
  release(file, grouper.cells_at);
  release(file, grouper.last_group);
}
