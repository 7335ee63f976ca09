/* The data of a distributed mesh, which mesh.h works on and the p4est code fills in. */
#pragma once
#include "partition/coarse_mesh.h"

typedef struct {
  int32_t tree;
  int16_t level;         /* in the tree */
  int16_t initial_level; /* of its ancestor in the mesh that adaptivity started from */
  int32_t at[3];         /* in the tree, in cells of this level */
} Cell;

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

typedef enum { MARK_KEEP, MARK_REFINE, MARK_COARSEN } Mark;

/* How the cells moved between ranks: the global number of each rank's first cell, before and after. */
typedef struct {
  MPI_Comm comm;
  int64_t *old_firsts, *new_firsts;
} CellMigration;
