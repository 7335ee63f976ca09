/* Cuts the mesh where nodes must not be shared: between the materials of a joint, and at the periodic sides of a solid
 * that repeats by a rotation. */
#pragma once
#include "model/mesh/domain_types.h"

/* Fills in the domain's seams. If there are any, its coarse mesh becomes the cut one. */
PetscErrorCode cut_seams(Domain *domain);
PetscErrorCode seams_destroy(Seams *seams);

/* The material at the center of a tree, or -1. */
int material_of_tree(const Domain *domain, int32_t tree);
