#include "app/time/moving_values.h"
#include "device/memory.h"
#include "ghost/exchange.h"

static int by_dof(const void *a, const void *b) { return ((const FixedPoint *)a)->dof - ((const FixedPoint *)b)->dof; }

static bool moves(const Model *model, int32_t dof) {
  return model->constrained[dof] &&
         expression_uses(model->problem->boundaries.entries[model->fixed_by[dof]].values, OP_TIME);
}

static PetscErrorCode list_values(MovingValues *moving) {
  PetscFunctionBeginUser;
  const Model *model = moving->model;
  const size_t point_count = model->timed_count;
  FixedPoint *sorted;
  MovingValue *list;
  double(*points)[3];
  for (int32_t dof = 0; dof < (int32_t)local_length(&model->layout); dof++) moving->count += moves(model, dof);
  PetscCall(PetscMalloc3(point_count + 1, &sorted, point_count, &points, moving->count, &list));
  PetscCall(PetscArraycpy(sorted, model->timed_points, point_count));
  qsort(sorted, point_count, sizeof *sorted, by_dof);
  for (int32_t dof = 0, i = 0, next = 0; i < moving->count; dof++) {
    if (!moves(model, dof)) continue;
    list[i] = (MovingValue){dof, model->fixed_by[dof], next, next};
    for (; (size_t)next < point_count && sorted[next].dof == dof; next++)
      memcpy(points[next], sorted[next].x, sizeof points[next]);
    list[i++].end = next;
  }
  PetscCall(memory_clone(model->place, list, moving->count * sizeof *list, &moving->args.list));
  PetscCall(memory_clone(model->place, points, point_count * sizeof *points, &moving->args.points));
  PetscCall(PetscFree3(sorted, points, list));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode moving_values_create(const Model *model, MovingValues *moving) {
  PetscFunctionBeginUser;
  const Entries *boundaries = &model->problem->boundaries;
  *moving = (MovingValues){.model = model, .entries.material_count = boundaries->count};
  PetscCall(vector_create(&model->layout, &moving->values));
  PetscCall(vector_copy(&model->fixed_values, &moving->values));
  PetscCall(PetscCalloc1(boundaries->count, &moving->entries.materials));
  for (int b = 0; b < boundaries->count; b++) {
    moving->entries.materials[b].properties[SOURCE] = boundaries->entries[b].values[0];
    moving->any_moves |= expression_uses(boundaries->entries[b].values, OP_TIME);
  }
  PetscCall(region_place(&moving->entries, model->place));
  PetscCall(list_values(moving));
  moving->args.entries = moving->entries.placed_materials;
  moving->args.values = moving->values.values;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode moving_values_evaluate(MovingValues *moving) {
  PetscFunctionBeginUser;
  if (!moving->any_moves) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(region_update_materials(&moving->entries));
  PetscCall(update_ghosts(&moving->values)); /* so that the ghosts of the other values agree with their owners */
  RUN_SETUP_LOOP(moving->model->place, evaluate_moving_value, moving->count, &moving->args);
  PetscCall(share_maximum(&moving->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode moving_values_require_finite(const MovingValues *moving) {
  const Model *model = moving->model;
  char message[MESSAGE_BYTES] = "";
  for (const FixedPoint *point = model->timed_points; point != model->timed_points + model->timed_count; point++)
    fixed_value_at(model, point->dof, point->x, message);
  return fail_together(PETSC_ERR_USER_INPUT, message);
}

PetscErrorCode moving_values_destroy(MovingValues *moving) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(moving->entries.place, &moving->args.list));
  PetscCall(memory_free(moving->entries.place, &moving->args.points));
  PetscCall(region_unplace(&moving->entries));
  PetscCall(PetscFree(moving->entries.materials));
  PetscCall(vector_destroy(&moving->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
