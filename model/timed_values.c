#include "model/timed_values.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "model/fixed_values.h"

static int by_dof(const void *a, const void *b) { return ((const FixedPoint *)a)->dof - ((const FixedPoint *)b)->dof; }

static PetscErrorCode list_values(TimedValues *timed) {
  PetscFunctionBeginUser;
  const Model *model = timed->model;
  const size_t point_count = model->timed_count;
  FixedPoint *sorted;
  TimedValue *list;
  double(*points)[3];
  for (int32_t dof = 0; dof < (int32_t)local_length(&model->layout); dof++)
    timed->count += fixed_value_moves(model, (size_t)dof);
  PetscCall(PetscMalloc3(point_count + 1, &sorted, point_count, &points, timed->count, &list));
  PetscCall(PetscArraycpy(sorted, model->timed_points, point_count));
  qsort(sorted, point_count, sizeof *sorted, by_dof);
  for (int32_t dof = 0, i = 0, next = 0; i < timed->count; dof++) {
    if (!fixed_value_moves(model, (size_t)dof)) continue;
    list[i] = (TimedValue){dof, model->fixed_by[dof], next, next};
    for (; (size_t)next < point_count && sorted[next].dof == dof; next++)
      memcpy(points[next], sorted[next].x, sizeof points[next]);
    list[i++].end = next;
  }
  PetscCall(memory_clone(model->hardware.device, list, timed->count * sizeof *list, &timed->args.list));
  PetscCall(memory_clone(model->hardware.device, points, point_count * sizeof *points, &timed->args.points));
  PetscCall(PetscFree3(sorted, points, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode timed_values_create(const Model *model, TimedValues *timed) {
  PetscFunctionBeginUser;
  const Entries *boundaries = &model->problem->boundaries;
  *timed = (TimedValues){.model = model, .entries.material_count = boundaries->count};
  PetscCall(vector_create(&model->layout, &timed->values));
  PetscCall(vector_copy(&model->fixed_values, &timed->values));
  PetscCall(PetscCalloc1(boundaries->count, &timed->entries.materials));
  for (int b = 0; b < boundaries->count; b++) {
    timed->entries.materials[b].properties[SOURCE] = model->boundary_values[b][0];
    timed->depends_on_time |= expression_uses(boundaries->entries[b].values, OP_TIME);
  }
  PetscCall(region_upload(&timed->entries, model->hardware.device));
  PetscCall(list_values(timed));
  timed->args.entries = timed->entries.device_materials;
  timed->args.values = timed->values.values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode timed_values_evaluate(TimedValues *timed) {
  PetscFunctionBeginUser;
  if (!timed->depends_on_time) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(region_update_materials(&timed->entries));
  PetscCall(update_ghosts(&timed->values)); /* so that the ghosts of the other values agree with their owners */
  RUN_SETUP_LOOP(timed->model->hardware.device, evaluate_timed_value, timed->count, &timed->args);
  PetscCall(share_maximum(&timed->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode timed_values_require_finite(const TimedValues *timed) {
  const Model *model = timed->model;
  char message[MESSAGE_BYTES] = "";
  for (const FixedPoint *point = model->timed_points; point != model->timed_points + model->timed_count; point++)
    fixed_value_at(model, point->dof, point->x, message);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}

PetscErrorCode timed_values_destroy(TimedValues *timed) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(timed->entries.device, &timed->args.list));
  PetscCall(memory_free(timed->entries.device, &timed->args.points));
  PetscCall(region_free_upload(&timed->entries));
  PetscCall(PetscFree(timed->entries.materials));
  PetscCall(vector_destroy(&timed->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
