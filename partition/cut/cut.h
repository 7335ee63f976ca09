/* Cuts a coarse mesh apart. */
#pragma once
#include "partition/coarse_mesh.h"

/* Makes a copy in which trees with different labels share nothing, and periodic sides are not joined. The trees and
 * their faces keep their numbers. */
PetscErrorCode coarse_mesh_cut(const CoarseMesh *whole, const int32_t *labels, CoarseMesh *cut);
