/* Builds a domain, and names its cells. */
#pragma once
#include "model/mesh/domain_types.h"

enum { ANY_BASE_LEVEL = -1 };

/* Refuses unknown groups, and local refinement that p4est could not balance. A restart passes the base level of its
 * checkpoint, so that a box is merged into the same trees as before. */
PetscErrorCode domain_create(const Problem *problem, int base_level, Domain *domain);
PetscErrorCode domain_destroy(Domain *domain);

/* "cell 12 at (1, 2)", by its number in the file, or "the cell at (1, 2)". */
Label cell_label(const CoarseMesh *coarse, int32_t tree, const double point[3]);
/* The same at the center of the tree. */
Label tree_label(const Domain *domain, int32_t tree);

/* Counted from the user's own cells. A simplex is on a level as soon as it has been bisected toward it. */
static inline int refinement_level(const Mesh *mesh, int32_t cell) {
  const int step = levels_per_refinement(mesh->coarse);
  return (mesh->cells[cell].level + step - 1) / step - mesh->coarse->base_level;
}
