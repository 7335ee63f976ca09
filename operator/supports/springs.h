/* The springs on a solid's faces. Few faces have them, so their matrices are stored, and they need no kernel. */
#pragma once
#include "operator/supports/face_rows.h"

/* A zeroed one is empty. Its arrays are on the layout's device. */
typedef SpringArgs Springs;

PetscErrorCode springs_create(const GhostLayout *layout, const Region *faces, Rule rule, const bool *constrained,
                              Springs *springs);
/* Adds their product with src, whose ghosts must be current, to some rows of dst. */
PetscErrorCode springs_add(const Springs *springs, RowKind kind, bool reads_constrained, const GhostedVector *src,
                           GhostedVector *dst);
PetscErrorCode springs_destroy(Device device, Springs *springs);
