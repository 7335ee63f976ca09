/* Doubts about what the joints have found. */
#pragma once
#include "model/model.h"

/* Collective. Of parts that touch and are not joined, of gaps that a joint leaves open, and of conditions that end
 * inside a face. */
PetscErrorCode warn_of_joints(const Model *model);
