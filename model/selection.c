#include "model/selection.h"

enum { UNSELECTED = -1, NO_FACE = -1 };

static CellFace element_of(const Model *model, int region, int32_t element) {
  return region == CELLS ? (CellFace){element, NO_FACE} : model->faces[element];
}

static const GroupList *groups_of(const Model *model, int region, int entry) {
  return &(region == CELLS ? model->domain->material_groups : model->domain->boundary_groups)[entry];
}

/* The center of the element's ancestor in the initial mesh, so that adaptive refinement changes no selection. */
static void center_of(const Model *model, CellFace element, double center[3]) {
  double reference[3];
  center_point(mesh_type(model->mesh), reference);
  if (element.face != NO_FACE) face_center_point(mesh_type(model->mesh), element.face, reference);
  const Cell *cell = &model->mesh->cells[element.cell],
             ancestor = cell_ancestor(model->mesh->coarse, *cell, cell->initial_level);
  domain_point(model->domain, &ancestor, reference, center);
}

/* Nonzero if the entry selects the element; NaN if its condition is not a number. */
static double selects(const Model *model, int region, int index, CellFace element) {
  const Entry *entry = &region_entries(model, region)->entries[index];
  const GroupList *named = groups_of(model, region, index);
  if (entry->is_default) return false;
  if (entry->where) {
    double center[3];
    center_of(model, element, center);
    return expression_value(&entry->condition, center);
  }
  const CellType type = mesh_type(model->mesh);
  const int32_t tree = model->mesh->cells[element.cell].tree;
  const TreePart part = element.face == NO_FACE ? whole_part(type, tree) : face_part(type, tree, element.face);
  for (int g = 0; g < named->count; g++)
    if (group_has(model->mesh->coarse, named->groups[g], part)) return true;
  return false;
}

bool boundary_selects(const Model *model, int entry, int32_t face) {
  const Entry *boundary = &model->problem->boundaries.entries[entry];
  if (boundary->role != ROLE_REPORTED || boundary->is_default)
    return model->regions[FACES].elements.materials[face] == entry;
  return selects(model, FACES, entry, model->faces[face]) != 0;
}

/* Sets the element's entry and marks it as used; or returns false, and says why if `message` is not NULL. */
static bool assign(Model *model, int region, const Entries *list, int32_t index, int *used, char *message) {
  const CellFace element = element_of(model, region, index);
  const char *noun = region == CELLS ? "cell" : "face";
  int chosen = UNSELECTED, fallback = region == FACES ? list->count : UNSELECTED, rival = UNSELECTED,
      broken = UNSELECTED;
  for (int e = 0; e < list->count; e++) {
    const Entry *entry = &list->entries[e];
    const double truth = selects(model, region, e, element);
    if (entry->is_default) fallback = e;
    if (isnan(truth)) broken = e;
    if (truth != 0 && entry->role == ROLE_REPORTED) used[e] = true;
    if (truth != 0 && entry->role != ROLE_REPORTED) *(chosen == UNSELECTED ? &chosen : &rival) = e;
  }
  if (chosen == UNSELECTED) chosen = fallback;
  if (chosen != UNSELECTED && rival == UNSELECTED && broken == UNSELECTED) {
    model->regions[region].elements.materials[index] = chosen;
    used[chosen] = true;
    return true;
  }
  if (!message) return false;
  double center[3];
  center_of(model, element, center);
  const Phrase where = point_phrase(model->mesh->dim, center);
  if (broken != UNSELECTED)
    snprintf(message, MESSAGE_BYTES, "%s is not a number at %s", value_label(list->entries[broken].where).text,
             where.text);
  else if (rival != UNSELECTED)
    snprintf(message, MESSAGE_BYTES, "%s and %s both select the %s at %s",
             value_label(list->entries[chosen].origin).text, value_path(list->entries[rival].origin).text, noun,
             where.text);
  else
    snprintf(message, MESSAGE_BYTES, "%s: the cell at %s has no material; add a default",
             value_label(list->origin).text, where.text);
  return false;
}

static PetscErrorCode assign_all(Model *model, int region, const Entries *list) {
  PetscFunctionBeginUser;
  Elements *elements = &model->regions[region].elements;
  const int slots = list->count + 1;
  int *used;
  PetscCall(PetscMalloc1(elements->count, &elements->materials));
  PetscCall(PetscCalloc1(slots, &used));
  int32_t first_bad = INT32_MAX;
#pragma omp parallel for reduction(min : first_bad) reduction(| : used[:slots])
  for (int32_t e = 0; e < elements->count; e++)
    if (e < first_bad && !assign(model, region, list, e, used, NULL)) first_bad = e;
  char message[MESSAGE_BYTES] = "";
  if (first_bad < INT32_MAX) assign(model, region, list, first_bad, used, message);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, used, slots, MPI_INT, MPI_LOR, model->mesh->comm));
  for (int e = 0; e < list->count; e++) {
    const Entry *entry = &list->entries[e];
    const GroupList *named = groups_of(model, region, e);
    for (int g = 0; g < named->count; g++) used[e] |= model->mesh->coarse->groups[named->groups[g]].has_inner_parts;
    if (used[e]) PetscCall(require_complete(entry));
    if (!used[e] && (!entry->is_default || entry->total))
      RefuseValue(entry->origin, " selects nothing%s",
                  !entry->where     ? ""
                  : region == CELLS ? ": where is judged at the centers of the cells"
                                    : ": where is judged at the centers of the boundary faces");
  }
  PetscCall(PetscFree(used));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Measures what each total is spread over. The operator's own quadrature makes the total come out exactly. */
static PetscErrorCode spread_totals(const Model *model, Region *region, const Entries *list) {
  PetscFunctionBeginUser;
  const Elements *elements = &region->elements;
  const Basis basis = basis_of(elements, operator_rule(model->problem));
  double *sizes;
  PetscCall(PetscCalloc1(list->count + 1, &sizes));
  for (int32_t e = 0; e < elements->count; e++) {
    const int entry = elements->materials[e];
    if (entry == list->count || !list->entries[entry].total) continue;
    for (int line = 0; line < basis.lines; line++) {
      MappedLine mapped;
      map_line(elements, &basis, e, line, &mapped);
      for (int q = 0; q < basis.per_line; q++) sizes[entry] += map_point(&mapped, q).volume;
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sizes, list->count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  for (int e = 0; e < list->count; e++)
    if (list->entries[e].total) region->materials[e].spread_over = sizes[e];
  PetscCall(PetscFree(sizes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_select(Model *model) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) {
    const Entries *list = region_entries(model, r);
    Region *region = &model->regions[r];
    region->material_count = list->count + (r == FACES);
    PetscCall(PetscCalloc1(region->material_count, &region->materials));
    for (int e = 0; e < list->count; e++) region->materials[e] = list->entries[e].material;
    PetscCall(assign_all(model, r, list));
    PetscCall(spread_totals(model, region, list));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
