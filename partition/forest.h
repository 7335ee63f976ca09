/* The refinement of the trees behind one interface: p4est for cubes in either dimension, and bisection for simplices.
 * Private to partition/. */
#pragma once
#include "partition/mesh_types.h"

/* p4est numbers nodes many times faster on few large cells than on many small ones. A uniform mesh is therefore
 * partitioned and numbered in blocks: the ancestors of its cells, up to this many levels above. */
enum { BLOCK_LEVELS = 3 };

/* The nodes that this rank shares with one neighbor. Both ranks list them in the order of their global numbers. */
typedef struct {
  int rank;
  int32_t ghost_first, ghost_count; /* the local nodes that it owns */
  int32_t export_count;             /* the owned nodes that it uses */
  const int32_t *exports;
} NodeNeighbor;

/* A numbering of the nodes of one degree: the owned ones, then the others in the order of their global numbers.
 */
typedef struct {
  int degree;
  int32_t owned_count, local_count;
  int32_t *cell_nodes; /* [cell][node], x fastest */
  uint16_t *masks;     /* as in dofs.h; the caller takes them over */
  int neighbor_count;
  NodeNeighbor *neighbors; /* by rank */
  int32_t *exports;        /* of all neighbors */
} ForestNodes;

typedef struct {
  /* Collective. Each fills in the mesh's cells and forest. */
  PetscErrorCode (*create)(Mesh *mesh, int level);
  PetscErrorCode (*restore)(Mesh *mesh); /* from its cells */
  PetscErrorCode (*adapt)(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins);
  PetscErrorCode (*partition_onto)(Mesh *mesh, int ranks,
                                   CellMigration *migration); /* moves the forest, but not the array of cells */

  /* These two are only for cubes. */
  void (*destroy)(Forest *forest);
  /* Collective. */
  PetscErrorCode (*number_nodes)(const Mesh *mesh, int degree, ForestNodes *nodes);
} ForestMethods;

/* Numbers the nodes as if the trees were the cells. Rank r has the trees first_trees[r] .. first_trees[r + 1]. */
PetscErrorCode number_tree_nodes(const Mesh *mesh, const int64_t *first_trees, int degree, ForestNodes *nodes);

extern const ForestMethods forest_2d, forest_3d, forest_of_simplices;

static inline const ForestMethods *forest_methods(const Mesh *mesh) {
  return mesh->coarse->is_simplex ? &forest_of_simplices : mesh->dim == 2 ? &forest_2d : &forest_3d;
}
