#include "model/inner_parts.h"

static bool is_in_earlier_group(const CoarseMesh *coarse, const GroupList *named, int index, TreePart part) {
  for (int g = 0; g < index; g++)
    if (group_has(coarse, named->groups[g], part)) return true;
  return false;
}

static PetscErrorCode list_group(Model *model, int32_t entry_index, int index, size_t *capacity) {
  PetscFunctionBeginUser;
  const Mesh *mesh = model->mesh;
  const GroupList *named = &model->domain->boundary_groups[entry_index];
  const int32_t group = named->groups[index];
  for (int32_t cell = 0; cell < mesh->cell_count && mesh->coarse->groups[group].has_inner_parts; cell++)
    for (const TreePart *end, *part = group_parts_in(mesh->coarse, group, mesh->cells[cell].tree, &end); part != end;
         part++) {
      if (!cell_touches_part(mesh->coarse, &mesh->cells[cell], *part) || is_boundary_part(mesh->coarse, *part) ||
          is_in_earlier_group(mesh->coarse, named, index, *part))
        continue;
      if (model->inner_count == *capacity)
        PetscCall(PetscRealloc((*capacity = 2 * *capacity + 16) * sizeof(InnerPart), &model->inner_parts));
      model->inner_parts[model->inner_count++] = (InnerPart){entry_index, cell, *part};
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode list_inner_parts(Model *model) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->boundaries;
  size_t capacity = 0;
  for (int32_t b = 0; b < list->count; b++)
    for (int g = 0; g < model->domain->boundary_groups[b].count; g++) PetscCall(list_group(model, b, g, &capacity));
  PetscFunctionReturn(PETSC_SUCCESS);
}
