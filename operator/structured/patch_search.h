/* The first step of patches_create. Private to operator/. */
#pragma once
#include "operator/region.h"
#include "operator/settings.h"

enum { NO_CELL = -1 };

/* [cell][axis]: the next cell, if the two could lie in one patch. */
typedef int32_t Links[3];

static inline int32_t walk(Links *links, int32_t cell, int axis, int steps) {
  while (steps-- > 0) cell = links[cell][axis];
  return cell;
}

/* Fills in the patches' cells, sizes and phases. The new array `links` is NULL if no cell could be in one. */
PetscErrorCode search_patches(Structure structure, Region *cells, const GhostPattern *pattern, Links **links);
