#include "model/doubts/doubts.h"
#include "model/doubts/overlap.h"
#include "model/doubts/periodic_sides.h"
#include "model/doubts/unresolved_data.h"
#include "model/doubts/unresolved_selection.h"
#include "model/supports/facets.h"

PetscErrorCode warn_of_domain(const Domain *domain) {
  PetscFunctionBeginUser;
  PetscCall(warn_of_unresolved_removal(domain->problem));
  PetscCall(warn_of_overlap(domain));
  warn_of_periodic_mismatch(domain);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_model(const Model *model, bool with_data) {
  PetscFunctionBeginUser;
  PetscCall(warn_of_unresolved_selections(model));
  PetscCall(warn_of_faceted_supports(model));
  if (with_data) PetscCall(warn_of_unresolved_data(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
