#include "study/catalog.h"
#include "study/loading/loading.h"
#include "study/modes/modes.h"
#include "study/steady/adaptive.h"
#include "study/steady/steady.h"
#include "study/transient/transient.h"

const StudyType *study_type_of(const Problem *problem) {
  if (problem->modes.origin) return &modal_study;
  if (problem->loading.origin)
    return problem->output.times_origin || problem->output.field_every < INT_MAX ? &loading_series_study
                                                                                 : &loading_study;
  return problem->time.origin ? &transient_study : problem->adapt.origin ? &adaptive_study : &steady_study;
}

PetscErrorCode study_create(StudyContext context, Study **study) {
  PetscFunctionBeginUser;
  const StudyType *type = study_type_of(context.domain->problem);
  if (!*study) PetscCall(PetscCalloc(type->bytes, study));
  **study = (Study){.type = type, .context = context, .report.converged = true};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode study_destroy(Study **study) {
  PetscFunctionBeginUser;
  if (!*study) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall((*study)->type->destroy(*study));
  PetscCall(PetscFree(*study));
  PetscFunctionReturn(PETSC_SUCCESS);
}
