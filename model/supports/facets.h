/* A round support without friction needs round cells. */
#pragma once
#include "model/model.h"

/* Collective. */
PetscErrorCode warn_of_faceted_supports(const Model *model);
