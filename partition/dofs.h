/* The nodes of continuous Lagrange elements on a mesh, in this rank's numbering: owned ones, then ghosts by owner.
 * The first cell along the curve that touches an owned node numbers it, x fastest, so each cell has one run of its own.
 */
#pragma once
#include "partition/mesh.h"

typedef struct {
  int per_cell;
  int32_t owned_count, ghost_count;
  int64_t global_count;
  int32_t *of_cells; /* [cell][node], x fastest */
  /* [cell], or NULL if none of this rank's cells has hanging nodes. Their places in of_cells name the nodes of the
   * parent's whole face or edge. Bit d: the cell is the upper half along d. Bit 3 + d: its face normal to d hangs (3D
   * only). Bit 6 + d: its edge along d hangs. */
  uint16_t *masks;

  int neighbor_count;
  int *neighbor_ranks;   /* ascending */
  int32_t *ghost_start;  /* neighbor n owns ghosts ghost_start[n] .. ghost_start[n + 1], counted from 0 */
  int32_t *export_start; /* and its own ghosts are exports[export_start[n] .. export_start[n + 1]] */
  int32_t *exports;
} Dofs;

/* Collective. The caller makes sure that a rank's DoFs fit 31 bits, and its cells dofs_max_cells. */
PetscErrorCode dofs_create(const Mesh *mesh, int degree, Dofs *dofs);
/* Collective. Numbers a symmetric grid of points inside each face, at least 2 along each direction, and nothing else.
 * of_cells is then [cell][face][point]. */
PetscErrorCode face_points_create(const Mesh *mesh, int points, Dofs *dofs);
/* Collective. The numbering of a lower degree, without p4est: it keeps some of each cell's nodes, placed symmetrically.
 * So an odd degree leads only to odd ones. The new array `origins` has the old entry of each new one, ghosts too. */
PetscErrorCode dofs_lower(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                          int32_t **origins);
PetscErrorCode dofs_destroy(Dofs *dofs);

/* The most cells that one rank can number. */
int32_t dofs_max_cells(int dim, int degree);
