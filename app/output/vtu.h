/* The solution as one VTK file of Lagrange cells, which all ranks write together. */
#pragma once
#include "study/study.h"

/* Collective. */
PetscErrorCode vtu_write(const char *path, const FieldArrays *field, const Frame *frame);
