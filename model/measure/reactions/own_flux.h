/* What a boundary face carries, judged by the gradient in its cell. */
#pragma once
#include "model/model.h"

/* For each listed face, `integrals` gets [node][component]: the integral of the DoF's basis function times what flows
 * in beyond the face's loads. `values` is on the host. */
void integrate_own_fluxes(const Model *model, const double *values, int32_t count, const int32_t *faces,
                          double *integrals);
