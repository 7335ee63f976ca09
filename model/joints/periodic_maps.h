/* How periodic sides lie to each other after the mesh's transform. It all works on the uncut mesh. */
#pragma once
#include "model/mesh/domain_types.h"

/* The corners of a tree's face, and those of its neighbor's that they are joined to. */
typedef struct {
  int count;
  double own[4][3], across[4][3], size;
} JoinedCorners;

/* The face is not on the boundary. */
JoinedCorners find_joined_corners(const Domain *domain, int32_t tree, int face);
bool lie_apart(const JoinedCorners *corners);

/* Whether some faces are joined by anything but a shift. */
bool has_twisted_sides(const Domain *domain);

/* Fills in the maps of the faces that lie apart. Refuses sides that no rigid motion joins, and a solid's sector that
 * does not divide a full turn. */
PetscErrorCode find_periodic_maps(const Domain *domain, bool has_solid, Seams *seams);
