/* What the proportions of the cells, and of the walls that they make up, mean for multigrid. It is judged from a sample
 * of the cells, with their coefficients: a direction that conducts better counts as shorter. */
#pragma once
#include "operator/region.h"
#include "partition/mesh_types.h"

typedef struct {
  bool wants_lines; /* enough cells have one strong direction that lines are worth their cost */
  /* About the length of a cell over its thickness, in so far as lines do not help. The error that a smoother must damp
   * can have as little as 1 / stretch^2 of the usual energy. In a solid that holds for bending too. */
  double stretch;
  double edge, thickness; /* of a solid: the mean of the cells' longest edges, and twice the volume over the surface */
} Proportions;

/* Collective. */
PetscErrorCode proportions_measure(const Mesh *mesh, const Region *regions, Proportions *proportions);
