/* The model's cells and faces, moved by a displacement. */
#pragma once
#include "model/model.h"

/* Collective. `u` is on the host, with its ghosts. The shapes borrow the model's DoFs and materials. They are not sound
 * if a cell of any rank is tangled, be it only at a corner, or if the data make no sense at the moved points. */
PetscErrorCode deformed_shapes_create(const Model *model, const double *u, Elements shapes[REGION_COUNT],
                                      bool *is_sound);
/* Accepts zeros. */
PetscErrorCode deformed_shapes_destroy(Elements shapes[REGION_COUNT]);
