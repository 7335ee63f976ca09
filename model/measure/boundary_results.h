/* The area, the mean, the maximum and the inflow of each boundary entry. All of it is collective. */
#pragma once
#include "model/measure/boundary_integrals.h"
#include "model/solution.h"

/* Adds `boundaries` to the summary. */
PetscErrorCode add_boundary_results(const Solution *solution, json_t *summary);
/* The same from this rank's sums, which boundary_integrals_evaluate has made. Without the maxima, this reads the
 * solution only in the inner parts' cells and at the DoFs that only inner parts fix. */
PetscErrorCode add_integrated_boundary_results(const Solution *solution, const BoundaryIntegrals *integrals,
                                               FaceSums *sums, bool with_peaks, json_t *summary);
