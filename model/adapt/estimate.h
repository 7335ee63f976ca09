/* Each cell's share of the error, from the jumps of the flux across its faces and from what the flux misses of a flux
 * or convection boundary's condition. A face adds  thickness / (conductivity degree) x the integral of the square,  and
 * half of that inside the mesh. This follows the error in the energy norm, up to a factor. */
#pragma once
#include "model/model.h"

/* Collective. `solution` has current ghosts. */
PetscErrorCode estimate_errors(const Model *model, const double *solution, double *errors);
/* The host memory that estimate_errors needs while it runs. */
double error_estimator_bytes(const DiscretizationSize *size);
