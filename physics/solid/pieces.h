/* The mesh as rigid pieces. Trees that share a face, or are bonded, belong to one piece. Pieces that share only an edge
 * or a corner are joined by a hinge there. Periodic sides count as hinges too. */
#pragma once
#include "model/model.h"

/* Two points that move alike, once the first one's motion has been turned. */
typedef struct {
  int32_t pieces[2];
  double points[2][3];
  int map; /* one of the seams' */
} Hinge;

typedef struct {
  int32_t count;
  int32_t *of_tree; /* pieces count in the order of their lowest trees */
  size_t hinge_count, hinge_capacity;
  Hinge *hinges;
} Pieces;

/* The same on all ranks. */
PetscErrorCode pieces_create(const Model *model, Pieces *pieces);
PetscErrorCode pieces_destroy(Pieces *pieces);
