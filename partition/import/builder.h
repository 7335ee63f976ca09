/* The steps that turn a file's elements into trees, in their order. The MeshFile owns the mesh's arrays until the
 * import has succeeded. */
#pragma once
#include "partition/import/facts.h"
#include "partition/import/readers/tuples.h"

typedef struct {
  MeshFile *file;
  CoarseMesh *mesh;
  MeshFacts *facts;

  LIST(int32_t) cells;      /* the elements of the highest dimension, each once */
  int32_t *cell_of_element; /* or -1 */

  int32_t *first_tree; /* [cell + 1] */
  int32_t *cell_of_tree;
  uint8_t (*spans)[8]; /* [tree][corner]: a bit for each of the cell's corners whose center it is */
  Tuples vertex_nodes; /* [vertex]: the nodes whose center it is; for a cell's center, -1 and the cell */
} MeshBuilder;

static const char SMALLER_CELLS_ADVICE[] = "use smaller cells there, all of one order";

void choose_cells(MeshBuilder *builder);
void order_cells(MeshBuilder *builder);
void make_trees(MeshBuilder *builder);
void measure_trees(MeshBuilder *builder);
void connect_faces(MeshBuilder *builder, bool periodic);
void find_junctions(MeshBuilder *builder);
void make_groups(MeshBuilder *builder);
void find_contacts(MeshBuilder *builder);

static inline const FileElement *cell_element(const MeshBuilder *builder, size_t cell) {
  return &builder->file->elements.items[builder->cells.items[cell]];
}
static inline const FileElement *tree_element(const MeshBuilder *builder, int32_t tree) {
  return cell_element(builder, (size_t)builder->cell_of_tree[tree]);
}
static inline CellName tree_name(const MeshBuilder *builder, int32_t tree) {
  return cell_name(tree_element(builder, tree));
}
NotedCell describe_tree(const MeshBuilder *builder, int32_t tree, const double at[3]);
