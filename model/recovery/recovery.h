/* Recovers a flux or a stress that is continuous within each material, on the model's device. Its difference from the
 * raw one estimates the error, as Zienkiewicz and Zhu proposed. All of it is collective. */
#pragma once
#include "model/recovery/loops.h"
#include "model/solution.h"
#include <jansson.h>

/* Is shown each cell's recovered values once, and then hands them to the next visitor. */
typedef struct RecoveryVisitor {
  /* `args` has a batch of `count` cells, on the device. */
  PetscErrorCode (*visit)(void *context, Device device, const RecoveryArgs *args, int32_t count);
  void *context;
  const struct RecoveryVisitor *next; /* may be NULL */
} RecoveryVisitor;

typedef struct {
  CellEnergies *of_cells; /* on the host */
  CellEnergies total;     /* over all ranks */
  double energy;          /* of the solution */
  double noise;           /* for each volume: an energy that the solver's tolerance alone may cause */
  double relative_error;
  double worst_at[3], worst_size; /* the center and the size of the cell with the largest error */
} ErrorEstimate;

/* Takes the solution's `energy` from the summary, and adds `relative_error` to it. The visitor may be NULL. */
PetscErrorCode recover_fluxes(const Solution *solution, const RecoveryVisitor *visitor, json_t *summary,
                              ErrorEstimate *estimate);
PetscErrorCode error_estimate_destroy(ErrorEstimate *estimate);
/* The same without the estimate. */
PetscErrorCode visit_recovered_fluxes(const Solution *solution, const RecoveryVisitor *visitor);

/* The side of a cube that is the cell, or that would be split into such cells. */
static inline double size_of_cell(const Elements *cells, const CellEnergies *energies) {
  return pow(energies->volume * cells_per_cube(type_of(cells)), 1.0 / cells->dim);
}

/* The error in one cell, over the flux there. */
double local_relative_error(const ErrorEstimate *estimate, int32_t cell);
/* Whether the estimate is large enough for a warning, and can be believed. */
bool is_mesh_too_coarse(const Model *model, const ErrorEstimate *estimate);
/* The remedies for a coarse mesh that this problem has. */
Phrase refinement_advice(const Problem *problem);
void warn_of_coarse_mesh(const Model *model, const ErrorEstimate *estimate);
