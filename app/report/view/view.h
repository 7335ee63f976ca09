/* A surface as the page takes it. */
#pragma once
#include "app/report/view/surface.h"

/* *view is a new object, of about the given size or less before it is encoded. Takes over `names`, which are those of
 * name_labels. Without a field, the view has no values. */
PetscErrorCode describe_view(const SurfaceSource *source, const FieldArrays *field, json_t *names, double most_bytes,
                             json_t **view);
