/* A joined face is inside the assembly, so a boundary's condition does not reach it. */
#pragma once
#include "model/model.h"

/* Collective. Takes the faces that are mostly joined away from their entries. An entry that names only such faces is
 * meant for them, and keeps them. */
PetscErrorCode release_covered_faces(Model *model);
