/* Moves ghost values between neighboring ranks. All of it is collective over the neighbors, and a layout carries one
 * exchange at a time. Between begin and end, kernels may use the owned entries but not the ghosts. */
#pragma once
#include "ghost/vector.h"

/* Ghosts take their owners' values. */
PetscErrorCode update_ghosts_begin(GhostedVector *vector);
PetscErrorCode update_ghosts_end(GhostedVector *vector);
PetscErrorCode update_ghosts(GhostedVector *vector);

/* Owners add their ghosts' values, in the order of the ranks. The ghosts end up zero. */
PetscErrorCode compress_begin(GhostedVector *vector);
PetscErrorCode compress_end(GhostedVector *vector);
PetscErrorCode compress_sums(GhostedVector *vector);

/* An entry and all its ghosts take the largest of their values. */
PetscErrorCode share_maximum(GhostedVector *vector);
