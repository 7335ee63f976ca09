#include "model/doubts/doubts.h"
#include "model/doubts/overlap.h"
#include "model/doubts/periodic_sides.h"
#include "model/doubts/unresolved_data.h"
#include "model/doubts/unresolved_selection.h"
#include "model/joints/warnings.h"
#include "model/supports/facets.h"

PetscErrorCode warn_of_domain(const Domain *domain) {
  PetscFunctionBeginUser;
  PetscCall(warn_of_unresolved_removal(domain->problem));
  Domain uncut = *domain;
  uncut.coarse = domain->uncut;
  PetscCall(warn_of_overlap(&uncut));
  warn_of_periodic_mismatch(&uncut);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_model(const Model *model, bool with_data) {
  PetscFunctionBeginUser;
  PetscCall(warn_of_unresolved_selections(model));
  PetscCall(warn_of_faceted_supports(model));
  PetscCall(warn_of_joints(model));
  if (with_data) PetscCall(warn_of_unresolved_data(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
