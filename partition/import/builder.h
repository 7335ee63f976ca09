/* The steps from a file's elements to the trees, in their order. The mesh's arrays belong to the file until the end. */
#pragma once
#include "partition/import/import.h"
#include "partition/import/tuples.h"

typedef struct {
  MeshFile *file;
  CoarseMesh *mesh;
  MeshFacts *facts;

  LIST(int32_t) cells;      /* the elements of the highest dimension, each once */
  int32_t *cell_of_element; /* or -1 */

  int32_t *first_tree; /* [cell + 1] */
  int32_t *cell_of_tree;
  uint8_t (*spans)[8]; /* [tree][corner]: the cell's corners, amid which it lies */
  Tuples vertex_nodes; /* [vertex]: the nodes amid which it lies; or -1 and the cell, for its center */
} Builder;

static const char SMALLER_CELLS_ADVICE[] = "use smaller cells there, all of one order";

void choose_cells(Builder *builder);
void order_cells(Builder *builder);
void make_trees(Builder *builder);
void measure_trees(Builder *builder);
void connect_faces(Builder *builder, bool periodic);
void find_junctions(Builder *builder);
void make_groups(Builder *builder);
void find_contacts(Builder *builder);

static inline const FileElement *cell_element(const Builder *builder, size_t cell) {
  return &builder->file->elements.items[builder->cells.items[cell]];
}
static inline const FileElement *tree_element(const Builder *builder, int32_t tree) {
  return cell_element(builder, (size_t)builder->cell_of_tree[tree]);
}
static inline CellName tree_name(const Builder *builder, int32_t tree) {
  return cell_name(tree_element(builder, tree));
}
NotedCell note_tree(const Builder *builder, int32_t tree, const double at[3]);
