/* At low degrees a cell kernel spends most of its time on nodes that cells share. So a cube of equal box cells of
 * one material is run as one element of the Kronecker form, called a brick. Its 1D matrices are those of a row of
 * cells. A brick has as many nodes as a cell of a high degree, and uses that degree's kernel. */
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

/* On entry, `chosen` flags the cells that may join a brick. On return it flags those that did. */
PetscErrorCode bricks_create(const Region *cells, bool *chosen, Bricks *bricks);
/* Frees the arrays. The number of bricks and their size stay readable. */
PetscErrorCode bricks_release(Bricks *bricks);
