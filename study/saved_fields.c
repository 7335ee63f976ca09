#include "study/saved_fields.h"
#include "model/cell_values.h"

PetscErrorCode restore_fields(const Model *model, const SavedState *saved, GhostedVector *fields) {
  PetscFunctionBeginUser;
  const Mesh *mesh = model->mesh;
  Cell *cells;
  double *values;
  PetscCall(PetscMalloc2(mesh->cell_count, &cells, (size_t)mesh->cell_count * saved->values_per_cell, &values));
  bool is_same = saved->cell_count == mesh->global_cell_count;
  if (is_same) PetscCall(saved->read_cells(saved, mesh->first_cell, mesh->cell_count, cells));
  is_same = is_same && (mesh->cell_count == 0 || memcmp(cells, mesh->cells, mesh->cell_count * sizeof *cells) == 0);
  PetscCall(saved_state_require(saved, is_same, "its cells are not those of the problem"));
  for (int field = 0; field < saved->field_count; field++) {
    GhostedVector on_host;
    PetscCall(saved->read_field(saved, field, mesh->first_cell, mesh->cell_count, values));
    PetscCall(transfer_to_dofs(model, values, &on_host));
    PetscCall(vector_copy(&on_host, &fields[field]));
    PetscCall(vector_destroy(&on_host));
  }
  PetscCall(PetscFree2(cells, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
