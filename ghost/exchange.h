/* Moves ghost values between neighboring ranks. All functions are collective over the neighbors, and a layout can have
 * only one exchange in progress. Between begin and end, kernels may use the owned entries but not the ghosts. */
#pragma once
#include "ghost/vector.h"

/* Ghosts take their owners' values. */
PetscErrorCode update_ghosts_begin(GhostedVector *vector);
PetscErrorCode update_ghosts_end(GhostedVector *vector);
PetscErrorCode update_ghosts(GhostedVector *vector);

/* Adds each ghost's value to its owner's entry, in the order of the ranks, and then zeroes the ghosts. */
PetscErrorCode compress_begin(GhostedVector *vector);
PetscErrorCode compress_end(GhostedVector *vector);
PetscErrorCode compress_sums(GhostedVector *vector);

/* An entry and all its ghosts take the largest of their values. */
PetscErrorCode share_maximum(GhostedVector *vector);
