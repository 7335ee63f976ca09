/* The keys `gravity` and `rotation`. */
#pragma once
#include "partition/rigid_map.h"
#include "problem/entry.h"
#include "problem/problem.h"

bool has_acceleration(const ProblemReader *reader);
/* Makes the material's source its density times those accelerations, plus `body_force`, which may be NULL. Both must
 * have been read. */
PetscErrorCode add_inertial_force(const ProblemReader *reader, const Value *body_force, Entry *entry);

/* Refuses gravity or a rotation that does not repeat with a sector, whose one side the map turns onto the other. */
PetscErrorCode require_repeating_acceleration(const Problem *problem, const RigidMap *map, const double on_side[3]);
/* The centrifugal load grows as a point moves outward, which acts as a negative stiffness. */
PetscErrorCode find_spin_softening(const Problem *problem, double factors[3][3]);
