/* What the model's inner parts add to their entries' results. */
#pragma once
#include "model/measure/peaks.h"
#include "model/solution.h"

/* By dimension: the number of the points, the length of the lines and the area of the faces; and the solution's sums.
 */
typedef struct {
  double sizes[3], integrals[3][3];
} InnerSums;

/* Collective. Both are by entry. The sums start at zero and end up over all ranks; the peaks are raised on this one. */
PetscErrorCode measure_inner_parts(const Solution *solution, InnerSums *sums, Peak *peaks);
