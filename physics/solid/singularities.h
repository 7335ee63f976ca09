/* The places where the exact stress may be infinite: sharp inner corners, the edges of supports, supports at points and
 * along lines, and the lines where an interface between materials meets the surface. */
#pragma once
#include "model/model.h"

typedef struct {
  uint8_t singular_corners; /* a bit for each of the cell's corners */
  bool is_near;             /* the cell has such a corner, or touches a cell that has */
} CellSingularities;

/* Collective. Fills in an entry for each cell. */
PetscErrorCode find_singularities(const Model *model, CellSingularities *of_cells);
