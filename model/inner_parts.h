/* The faces inside the mesh, the lines and the points that the entries of `boundaries` select. */
#pragma once
#include "model/model.h"

PetscErrorCode list_inner_parts(Model *model);
