/* The names that each boundary face goes by, for a picture of the part. */
#pragma once
#include "model/model.h"
#include <jansson.h>

enum { NO_LABEL = -1 };

/* A label counts the mesh's groups, and then the entries of `boundaries`. */
typedef struct {
  int32_t face, label;
} FaceLabel;

/* A new list of this rank's faces, in their order. A face is there once for each of its labels, or with NO_LABEL. */
PetscErrorCode list_face_labels(const Model *model, size_t *count, FaceLabel **labels);
/* A new object, with lists of the names of the `groups`, `boundaries` and `materials`. */
json_t *name_labels(const Model *model);
