/* The nodes of continuous Lagrange elements on a mesh. A rank numbers its owned nodes first, then its ghosts by owner.
 * An owned node is numbered by the first cell along the space-filling curve that touches it, x fastest. So the nodes
 * that one cell numbers are consecutive. */
#pragma once
#include "partition/mesh.h"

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

/* Collective. The caller makes sure that a rank's DoFs fit in 31 bits, and that it has at most dofs_max_cells cells. */
PetscErrorCode dofs_create(const Mesh *mesh, int degree, Dofs *dofs);
/* Collective. Numbers a symmetric grid of points inside each face, at least 2 along each direction, and nothing else.
 * of_cells is then [cell][face][point]. */
PetscErrorCode face_points_create(const Mesh *mesh, int points, Dofs *dofs);
/* Collective. Derives the numbering of a lower degree without p4est, by keeping a symmetric subset of each cell's
 * nodes. An odd degree has no middle node, so it can lead only to odd degrees. The new array `origins` has the old
 * number of each new node, ghosts included. */
PetscErrorCode dofs_lower(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                          int32_t **origins);
PetscErrorCode dofs_destroy(Dofs *dofs);

/* The most cells that one rank can number. */
int32_t dofs_max_cells(int dim, int degree);
/* The memory of a numbering on so many cells, and what dofs_create needs on top of that while it runs. */
double dofs_estimate_bytes(int dim, int degree, double cells);
double dofs_estimate_setup_bytes(double cells);
