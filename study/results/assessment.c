#include "study/results/assessment.h"
#include "device/profile.h"
#include "study/results/lines.h"

PetscErrorCode assess_solution(const Physics *physics, const Solution *solution, NodalField *nodal, json_t *summary,
                               json_t **line_tables) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  const FieldKind kind = model->problem->output.field;
  const bool fills_field = nodal && (kind == FIELD_COMPACT || kind == FIELD_SURFACE);
  RecoveryVisitor visitor;
  PetscCall(profile_begin(EVENT_RECOVERY));
  if (fills_field) PetscCall(nodal_field_begin(model, nodal, &visitor));
  PetscCall(physics->assess(solution, fills_field ? &visitor : NULL, summary));
  if (fills_field) PetscCall(nodal_field_end(model, nodal));
  PetscCall(profile_end(EVENT_RECOVERY));
  json_decref(*line_tables);
  PetscCall(measure_lines(physics, solution, summary, line_tables));
  PetscFunctionReturn(PETSC_SUCCESS);
}
