/* A condition is judged at the centers of cells and faces, so what it selects may differ from what is written. */
#pragma once
#include "model/model.h"

/* For each `where` of the materials and boundaries. Collective. Not after model_finish_setup. */
PetscErrorCode warn_of_unresolved_selections(const Model *model);
/* For `mesh.box.remove`. */
PetscErrorCode warn_of_unresolved_removal(const Problem *problem);
