/* From the names in a joint's `between` to cells and faces. */
#pragma once
#include "model/mesh/domain_types.h"

/* A name means a material, or else a boundary, or else a group of faces, or else one of cells. */
PetscErrorCode find_joint_sides(Domain *domain);
PetscErrorCode joint_sides_destroy(Domain *domain);

/* `material` is that of the cell. For a side that is of cells, the face does not matter. */
bool side_has(const Domain *domain, const JointSide *side, const Cell *cell, int face, int material);
