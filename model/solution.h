/* What results and output read. */
#pragma once
#include "model/model.h"

/* On the host, with current ghosts. */
typedef struct {
  const Model *model;
  GhostedVector values;
  GhostedVector reactions; /* A u - load: at a fixed DoF, what flows in, or the force on the body */
} Solution;
