/* The peaks of the recovered stress: of the whole body, of each material, and of each boundary. */
#pragma once
#include "model/recovery/recovery.h"

/* Collective. Adds the peaks and `relative_error` to a summary that has its materials and boundaries. Warns of a mesh
 * that is too coarse, that locks, or that does not resolve the peak. */
PetscErrorCode assess_stresses(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary);
