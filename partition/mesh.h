/* This rank's part of the refined mesh: a range of cells along the space-filling curve, which may be empty. */
#pragma once
#include "partition/mesh_types.h"

/* Collective. Borrows `coarse`. */
PetscErrorCode mesh_create(MPI_Comm comm, const CoarseMesh *coarse, int refinements, Mesh *mesh);
/* Collective. Rebuilds a saved mesh. Takes over `cells`, which PetscMalloc allocated and which holds this rank's range
 * of that mesh. */
PetscErrorCode mesh_restore(MPI_Comm comm, const CoarseMesh *coarse, int32_t count, Cell *cells, Mesh *mesh);
/* Frees the forest, which is large if there are many trees. The mesh can then be neither numbered nor changed. */
void mesh_free_forest(Mesh *mesh);
PetscErrorCode mesh_destroy(Mesh *mesh);
/* The memory of a rank's cells, and of its forest unless that has been freed. */
double mesh_estimate_bytes(CellType type, double trees, double cells, bool keeps_forest);

/* Collective. Makes a 2:1 balanced mesh in which each rank covers the same region as before. A family is coarsened if
 * all its cells are marked for it. Each new cell is an old cell, or the child or parent of one. The new array `origins`
 * has that old cell; for a parent, the first of the family. On a pinched coarse mesh, all cells must be coarsened.
 *
 * Simplices stay conforming instead, and are never coarsened. Each new one is an old cell or a descendant of one. */
PetscErrorCode mesh_adapt(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins);
/* Collective. Gives all ranks equal shares of the cells, but keeps families together. Unless `numbers` is NULL, that
 * array of `per_cell` values for each cell moves with the cells. */
PetscErrorCode mesh_repartition(Mesh *mesh, int per_cell, double **numbers);

/* Collective. Gives the cells to the first `ranks` ranks, and keeps families together. */
PetscErrorCode mesh_partition_onto(Mesh *mesh, int ranks, CellMigration *migration);
/* Collective. Move an array with data for each cell as the cells moved, or back again. `array` is the address of the
 * caller's pointer, which must come from PetscMalloc and is replaced. */
PetscErrorCode migrate_cell_data(const CellMigration *migration, size_t bytes_per_cell, void *array);
PetscErrorCode migrate_cell_data_back(const CellMigration *migration, size_t bytes_per_cell, void *array);
PetscErrorCode cell_migration_destroy(CellMigration *migration);

Cell cell_ancestor(const CoarseMesh *coarse, Cell cell, int level);

/* How many of a cell's levels make one refinement, which halves its edges. */
static inline int levels_per_refinement(const CoarseMesh *coarse) {
  return !coarse->is_simplex ? 1 : coarse->dim == 2 ? 2 : 3;
}

/* The affine map from a cell's reference coordinates to those of its tree. */
typedef struct {
  double origin[3], axes[3][3];
} CellFrame;

CellFrame cell_frame(const CoarseMesh *coarse, const Cell *cell);

static inline void point_in_frame(const CellFrame *frame, const double reference[3], double in_tree[3]) {
  for (int c = 0; c < 3; c++)
    in_tree[c] = frame->origin[c] + (reference[0] * frame->axes[0][c] + reference[1] * frame->axes[1][c] +
                                     reference[2] * frame->axes[2][c]);
}

/* The position of a point of the reference cell. */
void mesh_cell_point(const Mesh *mesh, const Cell *cell, const double reference[3], double point[3]);
/* Whether the cell touches this face, edge or corner of its tree. It then does so with the same part of its own. */
bool cell_touches_part(const CoarseMesh *coarse, const Cell *cell, TreePart part);
bool is_boundary_face(const Mesh *mesh, int32_t cell, int face);

static inline int32_t mesh_cell_body(const Mesh *mesh, int32_t cell) {
  return mesh->coarse->bodies[mesh->cells[cell].tree];
}
