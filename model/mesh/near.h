/* The key `near`, which selects the whole face that is closest to a point. That is a face of the CAD file, or else the
 * boundary up to the nearest creases. It works on the coarse mesh, so every rank finds the same. */
#pragma once
#include "model/mesh/groups.h"

/* Fills in the faces of each boundary entry that has `near`. Refuses a point that is as close to two faces. */
PetscErrorCode find_near_faces(const Problem *problem, const CoarseMesh *coarse, GroupList *lists);
