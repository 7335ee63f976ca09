#include "model/joints/covered_faces.h"

/* A link takes its flux from a face without a condition if it can. So one that has it anyway has them on both sides. */
static PetscErrorCode refuse_unclear_conditions(const Model *model) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->boundaries;
  const Elements *faces = &model->regions[FACES].elements;
  const Link *link = model->contacts.joints.links, *end = link ? link + model->contacts.joints.link_count : NULL;
  char message[MESSAGE_BYTES] = "";
  for (int32_t face = 0; face < faces->count && !*message; face++) {
    const int32_t tree = model->mesh->cells[model->faces[face].cell].tree;
    bool gives_flux = false;
    for (; link != end && link->face == face; link++) gives_flux |= link->uses_flux;
    if (faces->materials[face] == list->count || joined_share(model, face) <= 0.5) continue;
    const bool is_cut = is_seam(model->domain, tree, model->faces[face].face);
    if (is_cut || gives_flux)
      snprintf(message, sizeof message, "%s acts on a face of %.200s that %s",
               value_label(list->entries[faces->materials[face]].origin).text, tree_label(model->domain, tree).text,
               is_cut ? "is periodic, or is inside the mesh where it is cut for a joint; put it on the surface, or in "
                        "a thin material"
                      : "is joined, as does an entry on the other side; put it on one side only");
  }
  PetscFunctionReturn(fail_together(PETSC_ERR_USER_INPUT, message));
}

PetscErrorCode release_covered_faces(Model *model) {
  PetscFunctionBeginUser;
  if (!model->contacts.exists) PetscFunctionReturn(PETSC_SUCCESS);
  const Entries *list = &model->problem->boundaries;
  Elements *faces = &model->regions[FACES].elements;
  int *is_exposed;
  PetscCall(PetscCalloc1(list->count + 1, &is_exposed));
  for (int e = 0; e < list->count; e++) is_exposed[e] = list->entries[e].is_default;
  for (int32_t face = 0; face < faces->count; face++)
    is_exposed[faces->materials[face]] |= joined_share(model, face) <= 0.5;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_exposed, list->count, MPI_INT, MPI_LOR, model->mesh->comm));
  for (int32_t face = 0; face < faces->count; face++)
    if (joined_share(model, face) > 0.5 && is_exposed[faces->materials[face]]) faces->materials[face] = list->count;
  PetscCall(PetscFree(is_exposed));
  PetscCall(refuse_unclear_conditions(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}
