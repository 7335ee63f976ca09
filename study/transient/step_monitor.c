#include "study/transient/step_monitor.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "ghost/loops.h"
#include "model/joints/results.h"
#include "model/measure/boundary_results.h"

static void mark_cell(const Model *model, int32_t cell, bool *is_read) {
  for (int node = 0; node < model->dofs.per_cell; node++)
    is_read[model->dofs.of_cells[(size_t)cell * model->dofs.per_cell + node]] = true;
}

PetscErrorCode step_monitor_create(const Model *model, const Probes *probes, StepMonitor *monitor) {
  PetscFunctionBeginUser;
  const size_t length = local_length(&model->layout);
  bool *is_read;
  *monitor = (StepMonitor){.probes = probes};
  PetscCall(boundary_integrals_create(model, model->hardware.device, &monitor->integrals));
  PetscCall(PetscCalloc1(length, &is_read));
  for (size_t h = 0; h < probes->count; h++) mark_cell(model, probes->hits[h].cell, is_read);
  for (size_t p = 0; p < model->inner_count; p++) mark_cell(model, model->inner_parts[p].cell, is_read);
  const ReactionShares *shares = &monitor->integrals.shares;
  for (int32_t k = 0; k < shares->border_count; k++)
    mark_cell(model, model->faces[shares->border_faces[k]].cell, is_read);
  for (int32_t k = 0; k < shares->lone_count; k++) is_read[shares->lone[k]] = true;
  for (size_t i = 0; i < length; i++) monitor->count += is_read[i];
  PetscCall(PetscMalloc2(monitor->count, &monitor->entries, monitor->count, &monitor->buffer));
  for (int32_t i = 0, next = 0; next < monitor->count; i++)
    if (is_read[i]) monitor->entries[next++] = i;
  PetscCall(memory_clone(model->hardware.device, monitor->entries, monitor->count * sizeof(int32_t),
                         &monitor->device_entries));
  PetscCall(memory_allocate(model->hardware.device, monitor->count * sizeof(double), &monitor->device_buffer));
  PetscCall(PetscFree(is_read));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fetch_entries(const StepMonitor *monitor, GhostedVector *on_device, GhostedVector *on_host) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = on_device->layout;
  const PackArgs args = {FP64, monitor->device_entries, on_device->values, monitor->device_buffer,
                         (int32_t)local_length(layout)};
  PetscCall(update_ghosts(on_device));
  RUN_LOOP(layout->device, pack_export, monitor->count, &args);
  PetscCall(memory_transfer(layout->device, monitor->buffer, monitor->device_buffer, monitor->count * sizeof(double)));
  for (int32_t k = 0; k < monitor->count; k++) on_host->values[monitor->entries[k]] = monitor->buffer[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode step_monitor_add_results(StepMonitor *monitor, GhostedVector *values, GhostedVector *reactions,
                                        Solution *solution, json_t *summary) {
  PetscFunctionBeginUser;
  FaceSums *sums;
  PetscCall(PetscCalloc1(solution->model->problem->boundaries.count, &sums));
  PetscCall(fetch_entries(monitor, values, &solution->values));
  PetscCall(fetch_entries(monitor, reactions, &solution->reactions));
  PetscCall(boundary_integrals_evaluate(&monitor->integrals, values->values, reactions->values, sums));
  PetscCall(zero_out_ghosts(values));
  PetscCall(zero_out_ghosts(reactions));
  PetscCall(add_probe_results(solution, monitor->probes, summary));
  PetscCall(add_integrated_boundary_results(solution, &monitor->integrals, sums, false, summary));
  PetscCall(add_joint_results(solution->model, solution->quantities, values, summary));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode step_monitor_destroy(StepMonitor *monitor) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(monitor->integrals.device, &monitor->device_entries));
  PetscCall(memory_free(monitor->integrals.device, &monitor->device_buffer));
  PetscCall(PetscFree2(monitor->entries, monitor->buffer));
  PetscCall(boundary_integrals_destroy(&monitor->integrals));
  PetscFunctionReturn(PETSC_SUCCESS);
}
