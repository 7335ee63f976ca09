/* From the names in `materials` and `boundaries` to the mesh's groups. */
#pragma once
#include "problem/problem.h"

/* The groups that one entry names, as ascending positions in the coarse mesh's list. */
typedef struct {
  int count;
  int32_t *groups;
  size_t face_count; /* of those that `near` has found, which are sorted */
  TreePart *faces;
} GroupList;

/* `lists` is a new array with a list for each entry. Refuses a name that the mesh does not have. */
PetscErrorCode find_groups(const Problem *problem, const CoarseMesh *coarse, const Entries *entries, GroupList **lists);
/* Whether the entry's name is that of a group of the kind that suits its role. */
bool names_a_group(const CoarseMesh *coarse, const Entry *entry);
PetscErrorCode group_lists_destroy(const Entries *entries, GroupList **lists);

/* Whether the group has a member in one of the trees from `first` to `last`. */
bool group_reaches(const CoarseMesh *coarse, int32_t group, int32_t first, int32_t last);
bool group_list_has(const CoarseMesh *coarse, const GroupList *list, TreePart part);

/* Its name, or else its number. */
Label group_label(const MeshGroup *group);
