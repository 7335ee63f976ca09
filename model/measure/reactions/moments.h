/* The moments of the boundary entries' forces on the body, each about its entry's own point. On the host. */
#pragma once
#include "model/measure/reactions/shares.h"
#include "model/solution.h"

/* Both add this rank's part. The shares are up to date, and so are the reactions' ghosts. */
PetscErrorCode add_moment_of_faces(const ReactionShares *shares, const Solution *solution, const Entry *entry,
                                   size_t count, const int32_t *faces, double moment[3]);
/* Collective. `moments` is by entry. */
PetscErrorCode add_moments_of_inner_parts(const ReactionShares *shares, const Solution *solution, double (*moments)[3]);
