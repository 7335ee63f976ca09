/* The view of a field file. It reads only the boundary's part of the file. */
#pragma once
#include "physics/physics.h"

/* If the file is of no use, *view is NULL, and *trouble says why. */
PetscErrorCode view_field_file(const char *path, const FieldArrays *field, double most_bytes, json_t **view,
                               const char **trouble);
