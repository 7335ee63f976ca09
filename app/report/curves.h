/* The columns of a CSV file as curves against its first one. */
#pragma once
#include <jansson.h>
#include <petscsys.h>
#include <stdbool.h>

typedef bool ColumnFilter(const char *name, const void *context);

/* *curves is a new object with the `axis` and the `curves`, or NULL if the file cannot be read. Each curve has its
 * `name`, `x` and `y`. If they would have more than `most_points` together, each keeps its local extremes. */
PetscErrorCode read_curves(const char *path, ColumnFilter *is_wanted, const void *context, int most_points,
                           json_t **curves);
