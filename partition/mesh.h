/* This rank's part of the refined mesh: a stretch of the space-filling curve, which may be empty. */
#pragma once
#include "partition/mesh_types.h"

/* Collective. Borrows `coarse`. */
PetscErrorCode mesh_create(MPI_Comm comm, const CoarseMesh *coarse, int refinements, Mesh *mesh);
/* Collective. Takes over `cells`, an array of PETSc's with this rank's stretch of a mesh that there once was. */
PetscErrorCode mesh_restore(MPI_Comm comm, const CoarseMesh *coarse, int32_t count, Cell *cells, Mesh *mesh);
/* Frees the forest, which takes 250 bytes for each tree. The mesh can then be neither numbered nor changed. */
void mesh_freeze(Mesh *mesh);
PetscErrorCode mesh_destroy(Mesh *mesh);

/* Collective. A 2:1 balanced mesh in which each rank still covers the same part. A family is coarsened if all of it is
 * marked so. Each new cell is an old one, its child or its parent: the new array `origins` has that old cell, or the
 * first of the family. On a pinched coarse mesh all cells must be coarsened. */
PetscErrorCode mesh_adapt(const Mesh *mesh, const uint8_t *marks, Mesh *adapted, int32_t **origins);
/* Collective. Evens out the ranks' shares, but keeps families together. An array with `per_cell` numbers for each cell
 * is replaced by the new share's; `numbers` may be NULL. */
PetscErrorCode mesh_repartition(Mesh *mesh, int per_cell, double **numbers);

/* Collective. Gives the cells to the first `ranks` ranks, and keeps families together. */
PetscErrorCode mesh_partition_onto(Mesh *mesh, int ranks, CellMigration *migration);
/* Collective. Replace an array of PETSc's with data for each cell; `array` is the address of the caller's pointer. */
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
/* Whether the like part of the cell lies in this part of its tree. */
bool cell_reaches(int dim, const Cell *cell, TreePart part);
bool is_boundary_face(const Mesh *mesh, int32_t cell, int face);

static inline int32_t mesh_cell_body(const Mesh *mesh, int32_t cell) {
  return mesh->coarse->bodies[mesh->cells[cell].tree];
}
