/* From a problem to its mesh. All of it is collective. */
#pragma once
#include "problem/problem.h"

/* Builds a box's trees. Refuses unknown groups, and local refinement that p4est could not balance. */
PetscErrorCode prepare_coarse_mesh(Problem *problem);
/* The mesh after `refine` and `refine_where`. Refuses one that a solve at `place` has no room for. */
PetscErrorCode initial_mesh_create(const Problem *problem, Device device, Mesh *mesh);
/* That mesh's cells, by building no more than a small one. NaN if even the coarse mesh is too large for that. */
PetscErrorCode count_initial_cells(const Problem *problem, double *cells, bool *is_exact);

/* Counted from the user's own cells. */
static inline int refinement_level(const Mesh *mesh, int32_t cell) {
  return mesh->cells[cell].level - mesh->coarse->base_level;
}
