#include "model/field/face_labels.h"
#include "model/selection.h"

typedef struct {
  size_t count, capacity;
  FaceLabel *items;
  bool *is_labelled; /* [face] */
} Labels;

static PetscErrorCode add_label(int32_t face, int32_t label, Labels *labels) {
  PetscFunctionBeginUser;
  if (labels->count == labels->capacity)
    PetscCall(PetscRealloc((labels->capacity = 2 * labels->capacity + 64) * sizeof(FaceLabel), &labels->items));
  labels->items[labels->count++] = (FaceLabel){face, label};
  labels->is_labelled[face] = true;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t tree_of_face(const Model *model, int32_t face) {
  return model->mesh->cells[model->faces[face].cell].tree;
}

/* Both the faces and the group's members are sorted by their trees. So a stretch of faces is halved only as long as
 * the group has a member in it. */
static PetscErrorCode label_group(const Model *model, int32_t g, int32_t first, int32_t end, Labels *labels) {
  PetscFunctionBeginUser;
  const CoarseMesh *coarse = model->mesh->coarse;
  const int32_t tree = tree_of_face(model, first);
  if (!group_reaches(coarse, g, tree, tree_of_face(model, end - 1))) PetscFunctionReturn(PETSC_SUCCESS);
  if (end - first > 1) {
    PetscCall(label_group(model, g, first, (first + end) / 2, labels));
    PetscFunctionReturn(label_group(model, g, (first + end) / 2, end, labels));
  }
  const CellType type = tree_type(coarse);
  if (group_has(coarse, g,
                coarse->groups[g].dim == coarse->dim ? whole_part(type, tree)
                                                     : face_part(type, tree, model->faces[first].face)))
    PetscCall(add_label(first, g, labels));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int by_face_then_label(const void *a, const void *b) {
  const FaceLabel *x = a, *y = b;
  return x->face != y->face ? x->face - y->face : x->label - y->label;
}

PetscErrorCode list_face_labels(const Model *model, size_t *count, FaceLabel **list) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const Entries *entries = &model->problem->boundaries;
  const int32_t groups = model->mesh->coarse->group_count;
  Labels labels = {0};
  PetscCall(PetscCalloc1(faces->count, &labels.is_labelled));
  for (int32_t g = 0; g < groups && faces->count > 0; g++) PetscCall(label_group(model, g, 0, faces->count, &labels));
  for (int e = 0; e < entries->count; e++)
    for (int32_t face = 0; entries->entries[e].role == ROLE_REPORTED && face < faces->count; face++)
      if (faces->materials[face] != e && boundary_selects(model, e, face))
        PetscCall(add_label(face, groups + e, &labels));
  for (int32_t face = 0; face < faces->count; face++) {
    const bool has_entry = faces->materials[face] < entries->count;
    if (has_entry || !labels.is_labelled[face])
      PetscCall(add_label(face, has_entry ? groups + faces->materials[face] : NO_LABEL, &labels));
  }
  if (labels.count > 0) qsort(labels.items, labels.count, sizeof(FaceLabel), by_face_then_label);
  PetscCall(PetscFree(labels.is_labelled));
  *count = labels.count;
  *list = labels.items;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *name_entries(const Entries *entries) {
  json_t *names = json_array();
  for (int e = 0; e < entries->count; e++) json_array_append_new(names, json_text(entries->entries[e].name));
  return names;
}

json_t *name_labels(const Model *model) {
  const CoarseMesh *coarse = model->mesh->coarse;
  json_t *groups = json_array();
  for (int32_t g = 0; g < coarse->group_count; g++)
    json_array_append_new(groups, json_text(group_label(&coarse->groups[g]).text));
  return json_pack("{so so so}", "groups", groups, "boundaries", name_entries(&model->problem->boundaries), "materials",
                   name_entries(&model->problem->materials));
}
