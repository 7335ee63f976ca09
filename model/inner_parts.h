/* The faces inside the mesh, the lines and the points that the entries of `boundaries` select. */
#pragma once
#include "model/model.h"

PetscErrorCode list_inner_parts(Model *model);
/* Whether a node of the part's cell lies on the part. The cell has `nodes` nodes along each direction. */
bool is_on_part(int dim, int nodes, TreePart part, int node);
