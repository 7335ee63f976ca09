/* The nodes of continuous Lagrange elements on a mesh. A rank numbers its owned nodes first, then its ghosts by owner.
 * An owned node is numbered by the first cell along the space-filling curve that touches it, x fastest. So the nodes
 * that one cell numbers are consecutive. */
#pragma once
#include "partition/mesh.h"

/* Collective. The caller makes sure that a rank's DoFs fit in 31 bits, and that it has at most dofs_max_cells cells. */
PetscErrorCode dofs_create(const Mesh *mesh, int degree, Dofs *dofs);
/* Collective. Numbers a symmetric grid of points inside each face, at least 2 along each direction, and nothing else.
 * of_cells is then [cell][face][point]. */
PetscErrorCode face_points_create(const Mesh *mesh, int points, Dofs *dofs);
/* Collective. Numbers a lower degree. On cubes it needs no p4est, because it keeps a symmetric subset of each cell's
 * nodes. An odd degree has no middle node there, so it can lead only to odd degrees. For each new node, ghosts
 * included, the new array `origins` has an old one inside the same vertex, edge, face or cell. */
PetscErrorCode dofs_lower(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                          int32_t **origins);
PetscErrorCode dofs_destroy(Dofs *dofs);

/* The most cells that one rank can number. */
int32_t dofs_max_cells(CellType type, int degree);
/* The memory of a numbering on so many cells, and what dofs_create needs on top of that while it runs. */
double dofs_estimate_bytes(CellType type, int degree, double cells);
double dofs_estimate_setup_bytes(double cells);
