/* Tells the user where a solid has left the range of the theory that it was solved with. */
#pragma once
#include "model/solution.h"

/* Collective. Adds max_strain, max_rotation and, unless the deformation is large, stiffening. */
PetscErrorCode add_kinematics(const Model *model, const Kinematics *kinematics, json_t *summary);
void keep_extremes(const json_t *summary, json_t *extremes);
/* Collective. It takes a single summary too. */
PetscErrorCode warn_of_extremes(const Model *model, const json_t *extremes);
