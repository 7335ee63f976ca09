/* This rank's part of the refined mesh: a stretch of the space-filling curve, which may be empty. */
#pragma once
#include "partition/coarse_mesh.h"

typedef struct {
  int32_t tree;
  int32_t level; /* in the tree */
  int32_t at[3]; /* in the tree, in cells of this level */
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

/* Collective. Borrows `coarse`. */
PetscErrorCode mesh_create(MPI_Comm comm, const CoarseMesh *coarse, int refinements, Mesh *mesh);
PetscErrorCode mesh_destroy(Mesh *mesh);

/* The point at `reference`, in [0, 1]^dim of the cell. */
void mesh_cell_point(const Mesh *mesh, const Cell *cell, const double reference[3], double point[3]);
/* NO_GROUP if the face is not on the boundary. */
int mesh_face_group(const Mesh *mesh, int32_t cell, int face);

static inline int32_t mesh_cell_body(const Mesh *mesh, int32_t cell) {
  return mesh->coarse->bodies[mesh->cells[cell].tree];
}
