#include "model/selection.h"
#include "expression/interval.h"
#include "model/joints/covered_faces.h"
#include "model/joints/find.h"
#include "model/loads/totals.h"
#include "model/mesh/selectors.h"
#include <omp.h>

enum { UNSELECTED = -1 };
/* Elements go in blocks, which are halved for as long as many entries may select something in them. So many entries
 * cost little more than a few. */
enum { BLOCK = 4096, SMALLEST_BLOCK = 8, FEW_ENTRIES = 4 };

static CellFace element_of(const Model *model, int region, int32_t element) {
  return region == CELLS ? (CellFace){element, NO_FACE} : model->faces[element];
}

static const GroupList *groups_of(const Model *model, int region, int entry) {
  return &(region == CELLS ? model->domain->material_groups : model->domain->boundary_groups)[entry];
}

static void center_of(const Model *model, CellFace element, double center[3]) {
  selection_center(model->domain, &model->mesh->cells[element.cell], element.face, center);
}

static double selects(const Model *model, int index, CellFace element, const double *known_center) {
  return entry_selects(model->domain, index, &model->mesh->cells[element.cell], element.face, known_center);
}

bool boundary_selects(const Model *model, int entry, int32_t face) {
  const Entry *boundary = &model->problem->boundaries.entries[entry];
  if (boundary->role != ROLE_REPORTED || boundary->is_default)
    return model->regions[FACES].elements.materials[face] == entry;
  return selects(model, entry, model->faces[face], NULL) != 0;
}

typedef struct {
  Model *model;
  int region;
  const Entries *list;
  int fallback;
  int *used;
  bool has_conditions;
} Selection;

/* Some entries, in ascending order. */
typedef struct {
  int count, *entries;
} Candidates;

/* Sets the element's entry and marks it as used; or returns false, and says why if `message` is not NULL. */
static bool assign(const Selection *selection, Candidates candidates, int32_t index, const double *known_center,
                   char *message) {
  Model *model = selection->model;
  const int region = selection->region, fallback = selection->fallback;
  const Entries *list = selection->list;
  const CellFace element = element_of(model, region, index);
  const char *noun = region == CELLS ? "cell" : "face";
  int chosen = UNSELECTED, rival = UNSELECTED, broken = UNSELECTED;
  for (int k = 0; k < candidates.count; k++) {
    const int e = candidates.entries[k];
    const Entry *entry = &list->entries[e];
    const double truth = selects(model, e, element, known_center);
    if (isnan(truth)) broken = e;
    if (truth != 0 && entry->role == ROLE_REPORTED) selection->used[e] = true;
    if (truth != 0 && entry->role != ROLE_REPORTED) *(chosen == UNSELECTED ? &chosen : &rival) = e;
  }
  if (chosen == UNSELECTED) chosen = fallback;
  if (chosen != UNSELECTED && rival == UNSELECTED && broken == UNSELECTED) {
    model->regions[region].elements.materials[index] = chosen;
    selection->used[chosen] = true;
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

static bool has_member_in_trees(const CoarseMesh *coarse, const GroupList *named, int32_t first, int32_t last) {
  for (int g = 0; g < named->count; g++)
    if (group_reaches(coarse, named->groups[g], first, last)) return true;
  return named->face_count > 0 && part_tree(named->faces[0]) <= last &&
         part_tree(named->faces[named->face_count - 1]) >= first;
}

/* Moves the entries that may select one of the elements to `kept`. */
static void narrow_down(const Selection *selection, int32_t first, int32_t end, const double (*centers)[3],
                        Candidates all, Candidates *kept) {
  const Model *model = selection->model;
  const Cell *cells = model->mesh->cells;
  const int32_t first_tree = cells[element_of(model, selection->region, first).cell].tree,
                last_tree = cells[element_of(model, selection->region, end - 1).cell].tree;
  Interval box[3] = {EMPTY_INTERVAL, EMPTY_INTERVAL, EMPTY_INTERVAL};
  for (int32_t k = 0; selection->has_conditions && k < 3 * (end - first); k++)
    box[k % 3] = interval_hull(box[k % 3], interval_at(centers[k / 3][k % 3]));
  kept->count = 0;
  for (const int *e = all.entries; e < all.entries + all.count; e++) {
    const Entry *entry = &selection->list->entries[*e];
    if (entry->where
            ? !expression_vanishes(&entry->condition, box)
            : has_member_in_trees(model->mesh->coarse, groups_of(model, selection->region, *e), first_tree, last_tree))
      kept->entries[kept->count++] = *e;
  }
}

/* Returns the first element that cannot be assigned, or INT32_MAX. `spare` has room for the lists of smaller blocks. */
static int32_t assign_block(const Selection *selection, int32_t first, int32_t end, const double (*centers)[3],
                            Candidates candidates, int *spare) {
  if (candidates.count > FEW_ENTRIES) {
    Candidates kept = {0, spare};
    narrow_down(selection, first, end, centers, candidates, &kept);
    candidates = kept;
    spare += kept.count;
  }
  if (candidates.count > FEW_ENTRIES && end - first > SMALLEST_BLOCK) {
    const int32_t half = (end - first) / 2,
                  bad = assign_block(selection, first, first + half, centers, candidates, spare);
    return bad < INT32_MAX ? bad : assign_block(selection, first + half, end, centers + half, candidates, spare);
  }
  for (int32_t e = first; e < end; e++)
    if (!assign(selection, candidates, e, centers[e - first], NULL)) return e;
  return INT32_MAX;
}

static PetscErrorCode assign_elements(Selection selection, char message[MESSAGE_BYTES]) {
  PetscFunctionBeginUser;
  const Entries *list = selection.list;
  const int32_t count = selection.model->regions[selection.region].elements.count;
  const size_t slots = (size_t)list->count + 1, spare_length = slots * (size_t)log2(2.0 * BLOCK);
  Candidates all = {0};
  int *spare, *used = selection.used;
  PetscCall(PetscMalloc2(slots, &all.entries, spare_length * omp_get_max_threads(), &spare));
  for (int e = 0; e < list->count; e++) {
    *(list->entries[e].is_default ? &selection.fallback : &all.entries[all.count++]) = e;
    selection.has_conditions |= list->entries[e].where != NULL;
  }
  int32_t first_bad = INT32_MAX;
#pragma omp parallel for schedule(dynamic) firstprivate(selection) reduction(min                                       \
                                                                             : first_bad) reduction(|                  \
                                                                                                    : used[:slots])
  for (int32_t first = 0; first < count; first += BLOCK) {
    const int32_t end = PetscMin(count, first + BLOCK);
    double centers[BLOCK][3];
    for (int32_t e = first; e < end && selection.has_conditions; e++)
      center_of(selection.model, element_of(selection.model, selection.region, e), centers[e - first]);
    selection.used = used;
    const int32_t bad = assign_block(&selection, first, end, (const double(*)[3])centers, all,
                                     &spare[spare_length * omp_get_thread_num()]);
    first_bad = PetscMin(first_bad, bad);
  }
  if (first_bad < INT32_MAX) assign(&selection, all, first_bad, NULL, message);
  PetscCall(PetscFree2(all.entries, spare));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode assign_all(Model *model, int region, const Entries *list) {
  PetscFunctionBeginUser;
  Elements *elements = &model->regions[region].elements;
  const int slots = list->count + 1;
  int *used;
  PetscCall(PetscMalloc1(elements->count, &elements->materials));
  PetscCall(PetscCalloc1(slots, &used));
  char message[MESSAGE_BYTES] = "";
  PetscCall(assign_elements((Selection){model, region, list, region == FACES ? list->count : UNSELECTED, used, false},
                            message));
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

/* The axis is inside the body. So the default does not reach it, and only a solid's support can act on it. */
static PetscErrorCode release_axis(Model *model) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->boundaries;
  Elements *faces = &model->regions[FACES].elements;
  enum { ON_AXIS = 1, OFF_AXIS = 2 };
  int *reach;
  PetscCall(PetscCalloc1(list->count + 1, &reach));
  for (int32_t face = 0; face < faces->count; face++) {
    int32_t *entry = &faces->materials[face];
    if (lies_on_axis(faces, face) && *entry < list->count && list->entries[*entry].is_default) *entry = list->count;
    reach[*entry] |= lies_on_axis(faces, face) ? ON_AXIS : OFF_AXIS;
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, reach, list->count, MPI_INT, MPI_BOR, model->mesh->comm));
  const Entry *idle = NULL, *fixed = NULL;
  for (int e = 0; e < list->count; e++) {
    if (reach[e] == ON_AXIS && list->entries[e].is_loaded) idle = &list->entries[e];
    if (reach[e] & ON_AXIS && list->entries[e].role == ROLE_FIXED && !faces->is_vector) fixed = &list->entries[e];
  }
  PetscCall(PetscFree(reach));
  if (idle) RefuseValue(idle->origin, " %s", "lies on the axis, which has no area");
  if (fixed)
    RefuseValue(fixed->origin, " %s",
                "fixes a value on the axis, which is a line inside the body; leave out the faces at x = 0");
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
    if (r == FACES && region->elements.is_axisymmetric) PetscCall(release_axis(model));
    PetscCall(r == CELLS ? find_joints(model, false) : release_covered_faces(model));
    PetscCall(spread_totals(model, r));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
