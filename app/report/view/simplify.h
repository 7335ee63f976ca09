/* Merges the vertices of a surface within the cells of a grid, as Rossignac and Borrel proposed. Only vertices that are
 * connected within a cell merge, so the two sides of a thin wall keep their own values. */
#pragma once
#include "app/report/view/surface.h"

/* Does nothing to a surface that is within the budget. */
PetscErrorCode simplify_surface(double most_bytes, Surface *surface);
