/* Builds the rows through which some faces of a solid add to a vector. */
#pragma once
#include "ghost/vector.h"
#include "operator/region.h"
#include "operator/supports/loops.h"

typedef enum { OWNED_ROWS, GHOST_ROWS } RowKind;

/* For the faces whose materials pass the test, which it lists in a new array. The rows are on the layout's device. */
PetscErrorCode face_rows_create(const GhostLayout *layout, const Region *region, bool (*takes_part)(const Material *),
                                const bool *constrained, int32_t *count, int32_t **faces, FaceRows *rows);
PetscErrorCode face_rows_destroy(Device device, FaceRows *rows);

static inline int32_t first_row_of(const FaceRows *rows, RowKind kind) {
  return kind == OWNED_ROWS ? 0 : rows->owned_rows;
}

static inline size_t entries_in_rows(const FaceRows *rows, RowKind kind) {
  return (size_t)(kind == OWNED_ROWS ? rows->owned_rows : rows->ghost_rows) * rows->components;
}
