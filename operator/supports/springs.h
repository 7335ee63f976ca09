/* The springs on a solid's faces. Few faces have them, so their matrices are stored, and they need no kernel. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"
#include "operator/supports/loops.h"

/* A zeroed one is empty. Its arrays are on the layout's device. */
typedef struct {
  SpringArgs args;
  int32_t owned_rows, ghost_rows; /* in this order */
} Springs;

typedef enum { OWNED_ROWS, GHOST_ROWS } SpringRows;

PetscErrorCode springs_create(const GhostLayout *layout, const Region *faces, Rule rule, const bool *constrained,
                              Springs *springs);
/* Adds their product with src, whose ghosts must be current, to some rows of dst. */
PetscErrorCode springs_add(const Springs *springs, SpringRows rows, bool reads_constrained, const GhostedVector *src,
                           GhostedVector *dst);
PetscErrorCode springs_destroy(Device device, Springs *springs);
