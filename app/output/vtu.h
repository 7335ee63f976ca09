/* The solution as one VTK file of Lagrange cells, which all ranks write together. */
#pragma once
#include "study/study.h"

/* The size of the file's arrays. */
size_t vtu_bytes(const FieldArrays *field, const Model *model);
/* Collective. */
PetscErrorCode vtu_write(const char *path, const FieldArrays *field, const Frame *frame);
