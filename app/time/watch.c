#include "app/time/watch.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "ghost/loops.h"

static void mark_cell(const Model *model, int32_t cell, bool *is_read) {
  for (int node = 0; node < model->dofs.per_cell; node++)
    is_read[model->dofs.of_cells[(size_t)cell * model->dofs.per_cell + node]] = true;
}

PetscErrorCode watch_create(const Model *model, const Probes *probes, Watch *watch) {
  PetscFunctionBeginUser;
  const size_t length = local_length(&model->layout);
  bool *is_read;
  *watch = (Watch){.probes = probes};
  PetscCall(survey_create(model, model->place, &watch->survey));
  PetscCall(PetscCalloc1(length, &is_read));
  for (size_t h = 0; h < probes->count; h++) mark_cell(model, probes->hits[h].cell, is_read);
  for (size_t p = 0; p < model->inner_count; p++) mark_cell(model, model->inner_parts[p].cell, is_read);
  for (int32_t k = 0; k < watch->survey.lone_count; k++) is_read[watch->survey.lone[k]] = true;
  for (size_t i = 0; i < length; i++) watch->count += is_read[i];
  PetscCall(PetscMalloc2(watch->count, &watch->entries, watch->count, &watch->buffer));
  for (int32_t i = 0, next = 0; next < watch->count; i++)
    if (is_read[i]) watch->entries[next++] = i;
  PetscCall(memory_clone(model->place, watch->entries, watch->count * sizeof(int32_t), &watch->placed_entries));
  PetscCall(memory_allocate(model->place, watch->count * sizeof(double), &watch->placed_buffer));
  PetscCall(PetscFree(is_read));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fetch_entries(const Watch *watch, GhostedVector *placed, GhostedVector *on_host) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = placed->layout;
  const PackArgs args = {FP64, watch->placed_entries, placed->values, watch->placed_buffer,
                         (int32_t)local_length(layout)};
  PetscCall(update_ghosts(placed));
  RUN_LOOP(layout->place, pack_export, watch->count, &args);
  PetscCall(memory_transfer(layout->place, watch->buffer, watch->placed_buffer, watch->count * sizeof(double)));
  for (int32_t k = 0; k < watch->count; k++) on_host->values[watch->entries[k]] = watch->buffer[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode watch_add_results(Watch *watch, GhostedVector *values, GhostedVector *reactions, Solution *solution,
                                 json_t *summary) {
  PetscFunctionBeginUser;
  FaceSums *sums;
  PetscCall(PetscCalloc1(solution->model->problem->boundaries.count, &sums));
  PetscCall(fetch_entries(watch, values, &solution->values));
  PetscCall(fetch_entries(watch, reactions, &solution->reactions));
  PetscCall(survey_measure(&watch->survey, values->values, reactions->values, sums));
  PetscCall(zero_out_ghosts(values));
  PetscCall(zero_out_ghosts(reactions));
  PetscCall(add_probe_results(solution, watch->probes, summary));
  PetscCall(add_surveyed_results(solution, &watch->survey, sums, false, summary));
  PetscCall(PetscFree(sums));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode watch_destroy(Watch *watch) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(watch->survey.place, &watch->placed_entries));
  PetscCall(memory_free(watch->survey.place, &watch->placed_buffer));
  PetscCall(PetscFree2(watch->entries, watch->buffer));
  PetscCall(survey_destroy(&watch->survey));
  PetscFunctionReturn(PETSC_SUCCESS);
}
