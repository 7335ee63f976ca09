#include "model/mesh/near.h"
#include "model/mesh/tree_faces.h"
#include "partition/cad/protocol.h"
#include "partition/vectors.h"
#include "problem/warnings.h"

/* Two distances count as equal within the mesh's error on a curved face, or within rounding. */
static const double TIE_SHARE = 2e-3, ROUNDING = 1e-7;

typedef struct {
  const Problem *problem;
  TreeFaces faces;
  int32_t *regions; /* [face]: its whole face. That is the CAD face's group, or else the lowest of its faces */
  bool *is_chosen;  /* [region] */
  int32_t region_count;
  double *distances; /* [face]: from the latest point; infinite if the face is surely not among the closest */
  double size;       /* of the body */
} Search;

static int compare_to_tree_face(const void *part, const void *item) {
  return part_tree(*(const TreePart *)part) - ((const TreeFace *)item)->tree;
}

static void number_cad_faces(Search *search) {
  const TreeFaces *faces = &search->faces;
  const CoarseMesh *coarse = faces->coarse;
  for (int32_t g = 0; g < coarse->group_count; g++) {
    const MeshGroup *group = &coarse->groups[g];
    for (size_t m = 0; is_entity_number(group->number) && group->dim == 2 && m < group->count; m++) {
      const TreePart *part = &coarse->members[group->first + m];
      const TreeFace *found = bsearch(part, faces->list, (size_t)faces->count, sizeof *found, compare_to_tree_face);
      const int32_t middle = found ? (int32_t)(found - faces->list) : -1, reach = face_count(tree_type(coarse));
      for (int32_t k = PetscMax(0, middle - reach); found && k < PetscMin(faces->count, middle + reach); k++)
        if (part_of_tree_face(faces, k) == *part) search->regions[k] = g;
    }
  }
}

static PetscErrorCode search_create(const Problem *problem, const CoarseMesh *coarse, Search *search) {
  PetscFunctionBeginUser;
  *search = (Search){.problem = problem};
  PetscCall(tree_faces_create(coarse, &problem->mesh.transform, &search->faces));
  const int32_t count = search->faces.count;
  search->region_count = PetscMax(count, coarse->group_count);
  PetscCall(PetscCalloc3(count, &search->regions, search->region_count, &search->is_chosen, count, &search->distances));
  if (problem->mesh.file.cad_path)
    number_cad_faces(search);
  else
    PetscCall(number_smooth_regions(&search->faces, search->regions));
  for (const TreeFace *face = search->faces.list; face < search->faces.list + count; face++)
    search->size = fmax(search->size, distance_between(face->center, search->faces.list->center) + face->radius);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t closest_face(const Search *search, const double point[3]) {
  const TreeFaces *faces = &search->faces;
  double bound = INFINITY;
  for (int32_t k = 0; k < faces->count; k++) bound = fmin(bound, distance_between(point, faces->list[k].center));
  bound += TIE_SHARE * bound + ROUNDING * search->size;
#pragma omp parallel for schedule(dynamic, 64)
  for (int32_t k = 0; k < faces->count; k++)
    search->distances[k] = distance_between(point, faces->list[k].center) - faces->list[k].radius <= bound
                               ? distance_to_face(faces, k, point)
                               : INFINITY;
  int32_t closest = 0;
  for (int32_t k = 0; k < faces->count; k++)
    if (search->distances[k] < search->distances[closest]) closest = k;
  return closest;
}

static Label region_label(const Search *search, int32_t region) {
  Interval box[3] = {EMPTY_INTERVAL, EMPTY_INTERVAL, EMPTY_INTERVAL};
  for (int32_t k = 0; k < search->faces.count; k++)
    if (search->regions[k] == region) enclose_face(&search->faces, k, box);
  double ends[2][3];
  for (int k = 0; k < 6; k++) {
    const double end = k < 3 ? box[k].low : box[k - 3].high;
    ends[k / 3][k % 3] = fabs(end) < ROUNDING * search->size ? 0 : end;
  }
  Label label;
  const int dim = search->problem->mesh.dim;
  snprintf(label.text, sizeof label.text, "%.100s from %s to %s",
           search->problem->mesh.file.cad_path ? group_label(&search->faces.coarse->groups[region]).text : "the face",
           point_phrase(dim, ends[0]).text, point_phrase(dim, ends[1]).text);
  return label;
}

/* A point in meters lies all but at the origin of a mesh in millimeters, which is often a corner of the part. */
static bool seems_in_meters(const Search *search, const double point[3], int32_t region) {
  const double in_millimeters[3] = {1000 * point[0], 1000 * point[1], 1000 * point[2]};
  if (distance_between(point, (double[3]){0}) > search->size / 200) return false;
  const int32_t closest = closest_face(search, in_millimeters);
  return search->regions[closest] != region && search->distances[closest] < search->size / 4;
}

/* A face that the entry has chosen by another point is no rival. */
static PetscErrorCode judge_point(const Search *search, const Entry *entry, const double point[3]) {
  PetscFunctionBeginUser;
  const int32_t closest = closest_face(search, point);
  const double distance = search->distances[closest];
  const Phrase where = point_phrase(search->problem->mesh.dim, point);
  const Label label = region_label(search, search->regions[closest]);
  if (!isfinite(distance)) RefuseValue(entry->near, ": no face has a finite distance from %s", where.text);
  const double tie =
      search->faces.transform->bends * TIE_SHARE * fmin(distance, 2 * search->faces.list[closest].radius) +
      ROUNDING * search->size;
  const char *advice =
      distance > search->size ? "the point lies far outside the mesh, so check its units against mesh.scale" : NULL;
  for (int32_t k = 0; k < search->faces.count; k++)
    if (search->distances[k] <= distance + tie && !search->is_chosen[search->regions[k]])
      RefuseValue(entry->near, ": %s is as close to %s as to %s; %s", where.text, label.text,
                  region_label(search, search->regions[k]).text,
                  advice ? advice : "move it onto the face that you mean, and list a point for each face");
  if (!advice && seems_in_meters(search, point, search->regions[closest]))
    advice = "the point lies next to the origin, as one in meters would, so check its units against mesh.scale";
  if (advice)
    warn(WARNING_DISTANT_POINT, "%s selects %s, at a distance of %.3g from %s; %s", value_label(entry->near).text,
         label.text, distance, where.text, advice);
  say("Boundary %s: near %s is %s", entry->name, where.text, label.text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode select_faces(const Search *search, const Entry *entry, GroupList *list) {
  PetscFunctionBeginUser;
  const TreeFaces *faces = &search->faces;
  if (faces->count == 0) RefuseValue(entry->origin, " %s", "selects nothing: the mesh has no boundary");
  PetscCall(PetscArrayzero(search->is_chosen, search->region_count));
  for (int p = 0; p < entry->near_count; p++)
    search->is_chosen[search->regions[closest_face(search, entry->near_points[p])]] = true;
  for (int p = 0; p < entry->near_count; p++) PetscCall(judge_point(search, entry, entry->near_points[p]));
  for (int32_t k = 0; k < faces->count; k++) list->face_count += search->is_chosen[search->regions[k]];
  PetscCall(PetscMalloc1(list->face_count, &list->faces));
  for (int32_t k = 0, next = 0; k < faces->count; k++)
    if (search->is_chosen[search->regions[k]]) list->faces[next++] = part_of_tree_face(faces, k);
  qsort(list->faces, list->face_count, sizeof *list->faces, compare_parts);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_near_faces(const Problem *problem, const CoarseMesh *coarse, GroupList *lists) {
  PetscFunctionBeginUser;
  const Entries *entries = &problem->boundaries;
  if (!any_near(entries)) PetscFunctionReturn(PETSC_SUCCESS);
  Search search;
  PetscCall(search_create(problem, coarse, &search));
  for (int e = 0; e < entries->count; e++)
    if (entries->entries[e].near) PetscCall(select_faces(&search, &entries->entries[e], &lists[e]));
  PetscCall(PetscFree3(search.regions, search.is_chosen, search.distances));
  PetscCall(tree_faces_destroy(&search.faces));
  PetscFunctionReturn(PETSC_SUCCESS);
}
