/* A field as values at each cell's own nodes. In this form it follows the cells between ranks, to an adapted mesh, and
 * into a checkpoint. */
#pragma once
#include "model/model.h"

/* `adapted` and `origins` are those of mesh_adapt. `solution` has current ghosts. `values` is a new array. */
PetscErrorCode transfer_to_cells(const Model *old, const double *solution, const Mesh *adapted, const int32_t *origins,
                                 double **values);
/* Collective. `solution` is a new host vector. */
PetscErrorCode transfer_to_dofs(const Model *model, const double *values, GhostedVector *solution);
/* The size of the array that transfer_to_cells allocates. */
double cell_values_estimate_bytes(const DiscretizationSize *size);

/* These two fill in [cell][component][node] on the model's own cells. `solution` has current ghosts. */
void values_of_cells(const Model *model, const double *solution, double *values);
/* Collective. Of a scalar field. Refuses a value that is not finite. */
PetscErrorCode interpolate_on_cells(const Model *model, const Expression *expression, const Value *origin,
                                    double *values);
