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
double mesh_estimate_bytes(double trees, double cells, bool keeps_forest);

/* Collective. Makes a 2:1 balanced mesh in which each rank covers the same region as before. A family is coarsened if
 * all its cells are marked for it. Each new cell is an old cell, or the child or parent of one. The new array `origins`
 * has that old cell; for a parent, the first of the family. On a pinched coarse mesh, all cells must be coarsened. */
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

static inline Cell cell_ancestor(Cell cell, int level) {
  for (int d = 0; d < 3; d++) cell.at[d] >>= cell.level - level;
  cell.level = (int16_t)level;
  return cell;
}

/* Which child of its parent the cell is: a bit for each direction in which it is the upper half. */
static inline int cell_child_number(const Cell *cell) {
  return (cell->at[0] & 1) | (cell->at[1] & 1) << 1 | (cell->at[2] & 1) << 2;
}

/* The point at `reference`, in [0, 1]^dim of the cell. */
void mesh_cell_point(const Mesh *mesh, const Cell *cell, const double reference[3], double point[3]);
/* Whether the cell touches this face, edge or corner of its tree. */
bool cell_touches_part(int dim, const Cell *cell, TreePart part);
bool is_boundary_face(const Mesh *mesh, int32_t cell, int face);

static inline int32_t mesh_cell_body(const Mesh *mesh, int32_t cell) {
  return mesh->coarse->bodies[mesh->cells[cell].tree];
}
