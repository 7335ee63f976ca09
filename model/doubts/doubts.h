/* The warnings that a mesh and its data earn before anything is solved. */
#pragma once
#include "model/model.h"

/* Those that do not depend on how far the mesh is refined. */
PetscErrorCode warn_of_domain(const Domain *domain);
/* Those of one mesh; without `with_data`, only those that adapting it will not change. Collective. Not after
 * model_finish_setup. */
PetscErrorCode warn_of_model(const Model *model, bool with_data);
