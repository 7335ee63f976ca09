/* The links' matrices on an operator's device. The two sides of a joint may be on any two ranks, so the joints' nodes
 * have an exchange of their own. All functions are collective, and do nothing for a NULL coupling. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"

typedef struct Coupling Coupling;

/* *created is NULL if the faces have no joints. `constrained` has a flag for each owned entry. */
PetscErrorCode coupling_create(const GhostLayout *layout, const Region regions[REGION_COUNT], const bool *constrained,
                               Coupling **created);
PetscErrorCode coupling_destroy(Coupling *coupling);

/* These three add to the owned entries of dst. */
PetscErrorCode coupling_add_product(Coupling *coupling, bool reads_constrained, const GhostedVector *src,
                                    GhostedVector *dst);
/* dst is FP64, and may be on the host. */
PetscErrorCode coupling_add_diagonal(const Coupling *coupling, GhostedVector *dst);
/* That of the thermal strain. It first takes up the cells' latest temperatures, so the regions must still exist. */
PetscErrorCode coupling_add_load(Coupling *coupling, GhostedVector *dst);

/* What a link passes from its face to its partners: heat, or a force and its moment about the origin. */
typedef struct {
  double flow[3], moment[3];
} LinkFlow;

/* `flows` has room for this rank's links. `u` is on the coupling's device. */
PetscErrorCode coupling_measure(Coupling *coupling, const GhostedVector *u, LinkFlow *flows);

/* Not collective. Whether this rank sends and receives no messages. */
bool coupling_is_local(const Coupling *coupling);
