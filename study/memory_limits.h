/* Holds a forecast against the limits of the index types and of this job's memory. */
#pragma once
#include "study/forecast.h"

/* Refuses a mesh past the limits of the index types. */
PetscErrorCode require_indices(const Problem *problem, const Forecast *forecast);

/* Collective. Whether these ranks have the indices and the memory for a mesh. */
PetscErrorCode fits_memory(const Problem *problem, double cells, Device device, bool *fits);
/* Collective. Refuses the problem if not. */
PetscErrorCode require_memory(const Problem *problem, double cells, Device device);

/* Collective. The number of cells of the largest mesh that fits, to within a few percent. */
PetscErrorCode most_cells_that_fit(const Problem *problem, Device device, double *cells);
