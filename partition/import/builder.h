/* The steps that turn a file's elements into trees, in their order. The MeshFile owns the mesh's arrays until the
 * import has succeeded. */
#pragma once
#include "partition/import/facts.h"
#include "partition/import/lists/tuples.h"

typedef struct {
  MeshFile *file;
  CoarseMesh *mesh;
  MeshFacts *facts;
  CellOrder order;
  bool is_periodic;

  LIST(int32_t) cells;      /* the elements of the highest dimension, each once */
  int32_t *cell_of_element; /* or -1 */

  int32_t *first_tree; /* [cell + 1] */
  int32_t *cell_of_tree;
  uint8_t (*spans)[8]; /* [tree][corner]: a bit for each of the cell's corners whose center it is */
  /* Only for periodic joins, [vertex]: the nodes whose center it is; for a cell's center, -1 and the cell. */
  Tuples vertex_nodes;
} MeshBuilder;

static const char SMALLER_CELLS_ADVICE[] = "use smaller cells there, all of one order";

/* Faces and nodes are sorted by their height along this direction. It is irrational, so that no two on a regular grid
 * have the same height. */
static const double SKEW_DIRECTION[3] = {0.7548776662, 0.5698402910, 0.3247179572};

/* Unites the nodes that the file's periodic links pair, in disjoint sets. */
void unite_paired_nodes(const MeshFile *file, int32_t *sets);

void choose_cells(MeshBuilder *builder);
void order_cells(MeshBuilder *builder);
void untangle_cells(MeshBuilder *builder);
void make_cubes(MeshBuilder *builder);
void make_simplices(MeshBuilder *builder);
void measure_trees(MeshBuilder *builder);
void connect_faces(MeshBuilder *builder);
void find_junctions(MeshBuilder *builder); /* of cubes */
void make_groups(MeshBuilder *builder);
void find_contacts(MeshBuilder *builder);

static inline const FileElement *cell_element(const MeshBuilder *builder, size_t cell) {
  return &builder->file->elements.items[builder->cells.items[cell]];
}
/* A collapsed cell has one node at several corners. This replaces each corner in the mask by the first of those. */
static inline unsigned distinct_corners(const MeshBuilder *builder, const int32_t *nodes, unsigned corners) {
  if (!builder->facts->has_collapsed_cells) return corners;
  unsigned firsts = 0;
  for (; corners; corners &= corners - 1) {
    int first = 0;
    while (nodes[first] != nodes[__builtin_ctz(corners)]) first++;
    firsts |= 1u << first;
  }
  return firsts;
}

int64_t cube_count(const MeshBuilder *builder);
/* Allocates the arrays that have an entry for each tree, and finds the highest order of the cells. */
void allocate_trees(MeshBuilder *builder, int64_t count);

static inline const FileElement *tree_element(const MeshBuilder *builder, int32_t tree) {
  return cell_element(builder, (size_t)builder->cell_of_tree[tree]);
}
static inline CellName tree_name(const MeshBuilder *builder, int32_t tree) {
  return cell_name(tree_element(builder, tree));
}
_Noreturn static inline void reject_twisted_edge(const MeshBuilder *builder, int32_t tree) {
  reject(builder->file, NULL, "the periodic sides join an edge of %s to its own reverse",
         tree_name(builder, tree).text);
}

NotedCell describe_tree(const MeshBuilder *builder, int32_t tree, const double at[3]);
