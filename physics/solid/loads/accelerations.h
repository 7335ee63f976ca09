/* The keys `gravity` and `rotation`. */
#pragma once
#include "problem/entry.h"

bool has_acceleration(const ProblemReader *reader);
/* Makes the material's source its density times those accelerations, plus `body_force`, which may be NULL. Both must
 * have been read. */
PetscErrorCode add_inertial_force(const ProblemReader *reader, const Value *body_force, Entry *entry);
