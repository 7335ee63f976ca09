/* The plastic state of the quadrature points, as the results need it. Its arrays are on the host. */
#pragma once
#include "model/measure/peaks.h"
#include "model/model.h"

/* From [cell][entry][point] to [cell][entry][node]. In each cell, it fits polynomials of the strain's own degree. The
 * stress at a node is then the same fit of the stresses at the points. */
void carry_plastic_strains_to_nodes(const Model *model, const double *at_points, double *at_nodes);
/* Collective. Adds max_plastic_strain to the summary, and to each of its materials that may yield. */
PetscErrorCode add_plastic_results(const Model *model, const double *at_points, json_t *summary);

/* Both arrays. */
double plastic_strains_estimate_bytes(const DiscretizationSize *size);
