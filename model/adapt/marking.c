/* The worst cells are refined, as many as hold a fixed share of the squared error. The threshold is an edge of a
 * histogram: that needs no sorting across ranks, and cells that differ only by rounding get the same mark. */
#include "model/adapt/marking.h"

enum { BINS = 256, BINS_PER_OCTAVE = 8 };
static const double REFINED_SHARE = 0.7;

static bool can_be_refined(const Model *model, int32_t cell) {
  return refinement_level(model->mesh, cell) < model->domain->deepest_level;
}

/* The largest error lies in the middle of bin 0. */
static int bin_of(double error, double largest) {
  return error >= largest ? 0 : (int)fmin(BINS - 1, 0.5 - BINS_PER_OCTAVE * log2(error / largest));
}

PetscErrorCode mark_by_error(const Model *model, const double *errors, uint8_t *marks, int64_t *refined) {
  PetscFunctionBeginUser;
  const Mesh *mesh = model->mesh;
  double largest = 0, squares[BINS] = {0}, total = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++)
    if (can_be_refined(model, cell)) largest = fmax(largest, errors[cell]);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, mesh->comm));
  for (int32_t cell = 0; cell < mesh->cell_count && largest > 0; cell++)
    if (can_be_refined(model, cell)) squares[bin_of(errors[cell], largest)] += pow(errors[cell] / largest, 2);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, squares, BINS, MPI_DOUBLE, MPI_SUM, mesh->comm));
  for (int bin = 0; bin < BINS; bin++) total += squares[bin];
  int last_refined = 0;
  double reached = squares[0];
  while (reached < REFINED_SHARE * total) reached += squares[++last_refined];

  /* Coarsening multiplies a cell's error by 2^(degree + dim/2). It must then still lie two octaves under the threshold.
   */
  const int first_coarsened = last_refined + (2 * model->problem->degree + mesh->dim + 4) * BINS_PER_OCTAVE / 2;
  *refined = 0;
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) {
    const int bin = bin_of(errors[cell], largest);
    marks[cell] = MARK_KEEP;
    if (bin <= last_refined && can_be_refined(model, cell)) marks[cell] = MARK_REFINE;
    if (bin >= first_coarsened && mesh->cells[cell].level > mesh->cells[cell].initial_level) marks[cell] = MARK_COARSEN;
    *refined += marks[cell] == MARK_REFINE;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, refined, 1, MPI_INT64_T, MPI_SUM, mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
