/* Numbers the points of a field, which the cells share. Each rank has its own.
 *
 * A node is one point, except where its cells differ in their values or in its position. So it is a point for each
 * material that touches it. A hanging node is a point for each of its cells, and so is a periodic copy. */
#pragma once
#include "model/model.h"

/* Collective. The new array has the point of each node of each cell; see loops.h. */
PetscErrorCode number_field_points(const Model *model, bool only_boundary, uint32_t **points, int32_t *count);
