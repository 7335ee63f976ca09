#include "model/supports/facets.h"
#include "model/measure/peaks.h"
#include "problem/warnings.h"

/* In degrees. If the solution has more nodes than the shape, even slight kinks act as teeth. */
static const double LARGEST_KINK = 3, LARGEST_KINK_BETWEEN_NODES = 0.05;

PetscErrorCode warn_of_faceted_supports(const Model *model) {
  PetscFunctionBeginUser;
  const MeshSettings *mesh = &model->problem->mesh;
  Kink kink;
  PetscCall(find_largest_kink(model->mesh->comm, &model->regions[FACES], ghost_pattern_of(&model->dofs), &kink));
  Peak largest = {kink.angle * 180 / PETSC_PI, {kink.at[0], kink.at[1], kink.at[2]}};
  PetscCall(reduce_peaks(model->mesh->comm, 1, &largest));
  const bool has_more_nodes = mesh->asked_shape_degree < model->problem->degree ||
                              (mesh->file_origin && deepest_possible_level(model->problem) > 0);
  if (largest.value > (has_more_nodes ? LARGEST_KINK_BETWEEN_NODES : LARGEST_KINK))
    warn(WARNING_LOCKING,
         "a support without friction has kinks of up to %.2g degrees, at %s, so it may carry a moment or let a node "
         "pass; if "
         "it is round, mesh it finely with curved cells of order %d, and do not refine them",
         largest.value, point_phrase(mesh->dim, largest.at).text, PetscMax(2, model->problem->degree));
  PetscFunctionReturn(PETSC_SUCCESS);
}
