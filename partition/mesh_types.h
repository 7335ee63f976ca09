/* The data of a distributed mesh, which mesh.h works on and the p4est code fills in. */
#pragma once
#include "partition/coarse_mesh.h"

typedef struct {
  int32_t tree;
  int16_t level;         /* in the tree; of a simplex, the number of bisections */
  int16_t initial_level; /* of its ancestor in the mesh that adaptivity started from */
  int32_t at[3];         /* in the tree, in cells of this level; of a simplex, its path (see simplex/bisection.h) */
} Cell;

/* Which child of its parent a cube is: a bit for each direction in which it is the upper half. */
static inline int cell_child_number(const Cell *cell) {
  return (cell->at[0] & 1) | (cell->at[1] & 1) << 1 | (cell->at[2] & 1) << 2;
}

typedef struct Forest Forest;

typedef struct {
  MPI_Comm comm;
  const CoarseMesh *coarse;
  int dim;
  int32_t cell_count;
  int64_t first_cell, global_cell_count;
  Cell *cells;
  Forest *forest;
} Mesh;

static inline CellType mesh_type(const Mesh *mesh) { return tree_type(mesh->coarse); }

typedef enum { MARK_KEEP, MARK_REFINE, MARK_COARSEN } Mark;

/* How the cells moved between ranks: the global number of each rank's first cell, before and after. */
typedef struct {
  MPI_Comm comm;
  int64_t *old_firsts, *new_firsts;
} CellMigration;

/* A numbering of nodes, as dofs.h makes it. */
typedef struct {
  int per_cell;
  int32_t owned_count, ghost_count;
  int64_t global_count;
  int32_t *of_cells; /* [cell][node], x fastest */
  /* [cell], or NULL if none of this rank's cells has hanging nodes. On a hanging face or edge, of_cells lists the nodes
   * of the parent's whole face or edge. Bit d: the cell is the upper half along d. Bit 3 + d: its face normal to d
   * hangs (3D only). Bit 6 + d: its edge along d hangs. */
  uint16_t *masks;

  int neighbor_count;
  int *neighbor_ranks;   /* ascending */
  int32_t *ghost_start;  /* neighbor n owns ghosts ghost_start[n] .. ghost_start[n + 1], counted from 0 */
  int32_t *export_start; /* neighbor n needs exports[export_start[n] .. export_start[n + 1]] */
  int32_t *exports;
} Dofs;
