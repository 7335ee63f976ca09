#include "model/mesh/groups.h"
#include "problem/spelling.h"
#include "problem/values.h"
#include <ctype.h>
#include <strings.h>

enum { NO_MATCH = INT_MAX, MOST_LISTED = 24 };

Label group_label(const MeshGroup *group) {
  Label label;
  if (*group->name)
    snprintf(label.text, sizeof label.text, "%s", group->name);
  else
    snprintf(label.text, sizeof label.text, "%" PRId64, group->number);
  return label;
}

static bool suits(const CoarseMesh *coarse, const Entry *entry, const MeshGroup *group) {
  return group->dim == NO_DIMENSION || (group->dim == coarse->dim) == (entry->role == ROLE_MATERIAL);
}

/* How well a name matches a group: the lower, the better. A number means the group of the highest dimension, as Gmsh
 * counts each from 1. */
static int closeness(const Entry *entry, const MeshGroup *group, const char *name) {
  char number[24];
  snprintf(number, sizeof number, "%" PRId64, group->number);
  const int match = strcmp(name, group->name) == 0                            ? 0
                    : strcasecmp(name, group->name) == 0                      ? 1
                    : strcasecmp(name, group->name + group->short_name) == 0  ? 2
                    : group->number != NO_NUMBER && strcmp(name, number) == 0 ? 3
                                                                              : NO_MATCH;
  if (match == NO_MATCH || !*name) return NO_MATCH;
  const int depth = match == 3 || entry->is_loaded ? 3 - group->dim : 0;
  return 1000 * (group->dim == NO_DIMENSION) + 100 * match + 10 * (int)group->precedence + depth;
}

static PetscErrorCode refuse_unknown(const Problem *problem, const CoarseMesh *coarse, const Entry *entry,
                                     const Value *origin, const char *name) {
  PetscFunctionBeginUser;
  const bool of_cells = entry->role == ROLE_MATERIAL;
  if (of_cells && !problem->mesh.file_origin)
    RefuseValue(origin, ": %s",
                "unknown group: a box has no groups of cells; select them with where, or name the material default");
  for (int d = 0; d < problem->mesh.dim; d++)
    if (problem->mesh.box.periodic[d] && tolower((unsigned char)name[0]) == "xyz"[d] &&
        (strcasecmp(name + 1, "min") == 0 || strcasecmp(name + 1, "max") == 0))
      RefuseValue(origin, ": the side %s is periodic, so it is no boundary", name);
  Label labels[MOST_LISTED];
  const char *names[MOST_LISTED + 1], *other_kind = "";
  int count = 0;
  for (const MeshGroup *group = coarse->groups; group < coarse->groups + coarse->group_count; group++) {
    if (!suits(coarse, entry, group) && closeness(entry, group, name) != NO_MATCH)
      other_kind = of_cells ? " (the one of that name has no cells)" : " (the one of that name holds cells)";
    if (!suits(coarse, entry, group) || group->size == 0 || count > MOST_LISTED) continue;
    if (count < MOST_LISTED) labels[count] = group_label(group);
    names[count] = count < MOST_LISTED ? labels[count].text : "and more, which tessera check lists";
    count += count == 0 || strcmp(names[count], names[count - 1]) != 0;
  }
  const Label groups =
      count ? listing("; its groups are ", names, count) : (Label){"; it has none, so select with where or default"};
  RefuseValue(origin, ": the mesh has no %s group \"%.80s\"%s%s", of_cells ? "cell" : "boundary", name, other_kind,
              groups.text);
}

static PetscErrorCode mark_named(const Problem *problem, const CoarseMesh *coarse, const Entry *entry,
                                 const Value *origin, const char *name, bool *chosen) {
  PetscFunctionBeginUser;
  int best = NO_MATCH;
  for (int32_t g = 0; g < coarse->group_count; g++)
    if (suits(coarse, entry, &coarse->groups[g])) best = PetscMin(best, closeness(entry, &coarse->groups[g], name));
  if (best == NO_MATCH) PetscCall(refuse_unknown(problem, coarse, entry, origin, name));
  for (int32_t g = 0; g < coarse->group_count; g++) {
    const MeshGroup *group = &coarse->groups[g];
    if (!suits(coarse, entry, group) || closeness(entry, group, name) != best) continue;
    if (group->has_unmatched_members)
      RefuseValue(origin,
                  ": the group \"%.80s\" has members that the mesh file does not define or list, or that are no part "
                  "of its cells",
                  name);
    if (group->size == 0) RefuseValue(origin, ": the group \"%.80s\" is empty", name);
    if (group->has_inner_parts && entry->is_loaded)
      RefuseValue(origin, ": %s act on boundary faces only, but the group \"%.80s\" has %s",
                  problem->equation->boundary_loads, name,
                  group->dim == coarse->dim - 1 ? "faces inside the mesh, or periodic ones"
                  : group->dim                  ? "lines"
                                                : "points");
    chosen[g] = true;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_entry_groups(const Problem *problem, const CoarseMesh *coarse, const Entry *entry,
                                        bool *chosen, GroupList *list) {
  PetscFunctionBeginUser;
  if (entry->where || entry->near || entry->is_default) PetscFunctionReturn(PETSC_SUCCESS);
  if (!entry->groups)
    PetscCall(mark_named(problem, coarse, entry, entry->origin, entry->name, chosen));
  else
    FOR_EACH_LISTED (name, entry->groups) PetscCall(mark_named(problem, coarse, entry, name, name->text, chosen));
  for (int32_t g = 0; g < coarse->group_count; g++) list->count += chosen[g];
  PetscCall(PetscMalloc1(list->count, &list->groups));
  for (int32_t g = 0, next = 0; next < list->count; chosen[g++] = false)
    if (chosen[g]) list->groups[next++] = g;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_groups(const Problem *problem, const CoarseMesh *coarse, const Entries *entries,
                           GroupList **lists) {
  PetscFunctionBeginUser;
  bool *chosen;
  PetscCall(PetscCalloc1(entries->count, lists));
  PetscCall(PetscCalloc1(coarse->group_count, &chosen));
  for (int e = 0; e < entries->count; e++)
    PetscCall(find_entry_groups(problem, coarse, &entries->entries[e], chosen, &(*lists)[e]));
  PetscCall(PetscFree(chosen));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool names_a_group(const CoarseMesh *coarse, const Entry *entry) {
  for (const MeshGroup *group = coarse->groups; group < coarse->groups + coarse->group_count; group++)
    if (suits(coarse, entry, group) && closeness(entry, group, entry->name) != NO_MATCH) return true;
  return false;
}

PetscErrorCode group_lists_destroy(const Entries *entries, GroupList **lists) {
  PetscFunctionBeginUser;
  for (int e = 0; *lists && e < entries->count; e++) {
    PetscCall(PetscFree((*lists)[e].groups));
    PetscCall(PetscFree((*lists)[e].faces));
  }
  PetscCall(PetscFree(*lists));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool group_list_has(const CoarseMesh *coarse, const GroupList *list, TreePart part) {
  for (int g = 0; g < list->count; g++)
    if (group_has(coarse, list->groups[g], part)) return true;
  return list->face_count > 0 && bsearch(&part, list->faces, list->face_count, sizeof part, compare_parts);
}

bool group_reaches(const CoarseMesh *coarse, int32_t index, int32_t first, int32_t last) {
  const MeshGroup *group = &coarse->groups[index];
  const TreePart *end, *member = group_parts_in(coarse, index, first, &end);
  return group->count > 0 && member < &coarse->members[group->first + group->count] && part_tree(*member) <= last;
}
