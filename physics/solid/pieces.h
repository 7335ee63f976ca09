/* The mesh as rigid pieces. Trees that share a face belong to one piece. Pieces that share only an edge or a corner
 * are joined by a hinge there. Periodic sides count as hinges too. */
#pragma once
#include "model/mesh/domain.h"

/* Two points that move alike. */
typedef struct {
  int32_t pieces[2];
  double points[2][3];
} Hinge;

typedef struct {
  int32_t count;
  int32_t *of_tree; /* pieces count in the order of their lowest trees */
  size_t hinge_count;
  Hinge *hinges;
} Pieces;

/* The same on all ranks. Refuses sides that are periodic by anything but a shift. */
PetscErrorCode pieces_create(const Domain *domain, Pieces *pieces);
PetscErrorCode pieces_destroy(Pieces *pieces);

void tree_corner(const Domain *domain, int32_t tree, int corner, double point[3]);
