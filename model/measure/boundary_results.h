/* The area, the mean, the maximum and the inflow of each boundary entry. All of it is collective. */
#pragma once
#include "model/measure/boundary_integrals.h"
#include "model/solution.h"

/* Adds `boundaries` to the summary. */
PetscErrorCode add_boundary_results(const Solution *solution, json_t *summary);
/* The same from this rank's sums, which boundary_integrals_evaluate has made. Without the maxima, this reads the
 * solution only in the cells of the inner parts and the border faces, and at the DoFs that inner parts win. */
PetscErrorCode add_integrated_boundary_results(const Solution *solution, BoundaryIntegrals *integrals, FaceSums *sums,
                                               bool with_peaks, json_t *summary);
