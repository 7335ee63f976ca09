/* At low degrees a cell kernel spends its time on shared nodes. A cube of equal box cells of one material is therefore
 * run as one Kronecker element, a brick, whose 1D matrices are those of a row of cells. A brick has as many nodes as a
 * cell of a high degree, and uses that degree's kernel. */
#pragma once
#include "operator/region.h"

typedef struct {
  int side;      /* cells along each direction */
  Region region; /* the bricks as elements; it borrows the cells' materials */
} Bricks;

static inline int brick_side(int degree) {
  int side = 1;
  while (2 * side * degree <= MAX_DEGREE) side *= 2;
  return side;
}

/* `chosen` comes with the cells that may join a brick, and leaves with those that did. */
PetscErrorCode bricks_create(const Region *cells, bool *chosen, Bricks *bricks);
/* Keeps the counts. */
PetscErrorCode bricks_release(Bricks *bricks);
