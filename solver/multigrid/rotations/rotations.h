/* Linear elements lock in bending, so they are a poor coarse level for a thin wall. Here each vertex also has its
 * rotations, as in a shell element. Its hat function h moves the point x by
 *
 *     h (u + w x r),   where r = x - (s + v) / 2.
 *
 * u and w are the displacement and the rotation of the vertex, v is its position, and s is where x would be if the cell
 * were straight. These functions hold every rigid motion, and pure bending with no shear. The next finer space, of
 * degree 2 or 3, takes their values at its free nodes. */
#pragma once
#include "solver/lines/proportions.h"
#include "solver/multigrid/assemble.h"

typedef struct {
  const LevelSpace *fine, *linear; /* on the same cells, which have no hanging nodes */
  const PetscInt *numbers;         /* of the linear space's free nodes */
  double length;                   /* a rotation's unknown is the angle times this, so that all unknowns are lengths */
} RotationSpace;

static inline int rigid_motion_count(int dim) { return dim * (dim + 1) / 2; }

/* Collective. Whether the space is a solid whose walls are so thin that rotations pay, and they fit the memory. If so,
 * `proportions` is filled in. */
PetscErrorCode wants_rotations(const LevelSpace *fine, Proportions *proportions, bool *wants);

/* Collective. Creates the Galerkin matrix, and the interpolation to all nodes of the fine space. */
PetscErrorCode assemble_rotations(const RotationSpace *space, int32_t owned_count, AssembledLevel *level,
                                  BlockMatrix *interpolation);
