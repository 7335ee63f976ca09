/* A transform that lays one part of the mesh on another, or against another without joining them. */
#pragma once
#include "model/mesh/domain.h"

/* Only the first rank works, on a bounded number of samples. */
PetscErrorCode warn_of_overlap(const Domain *domain);
