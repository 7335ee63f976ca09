#include "model/joints/sides.h"
#include "model/mesh/selectors.h"
#include <strings.h>

static int find_entry(const Entries *list, const char *name) {
  int found = -1;
  for (int e = 0; e < list->count; e++)
    if (strcmp(list->entries[e].name, name) == 0 || (found < 0 && strcasecmp(list->entries[e].name, name) == 0))
      found = e;
  return found;
}

static PetscErrorCode find_side(const Domain *domain, const Value *name, JointSide *side) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  *side = (JointSide){.is_of_cells = true, .entry = find_entry(&problem->materials, name->text)};
  if (side->entry >= 0) PetscFunctionReturn(PETSC_SUCCESS);
  *side = (JointSide){.entry = find_entry(&problem->boundaries, name->text)};
  if (side->entry >= 0 && problem->boundaries.entries[side->entry].is_default)
    RefuseValue(name, ": %s",
                "the default boundary cannot be a side; to join all that touches, name the joint default");
  if (side->entry >= 0) PetscFunctionReturn(PETSC_SUCCESS);
  Entry of_faces = {.name = name->text, .origin = name, .role = ROLE_REPORTED}, of_cells = of_faces;
  of_cells.role = ROLE_MATERIAL;
  side->is_of_cells = !names_a_group(domain->coarse, &of_faces) && names_a_group(domain->coarse, &of_cells);
  PetscCall(find_groups(problem, domain->coarse, &(Entries){1, side->is_of_cells ? &of_cells : &of_faces, NULL},
                        &side->groups));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_joint_sides(Domain *domain) {
  PetscFunctionBeginUser;
  const JointEntries *joints = &domain->problem->joints;
  PetscCall(PetscCalloc1(joints->count, &domain->joint_sides));
  for (int j = 0; j < joints->count; j++)
    for (int k = 0; k < 2 && joints->entries[j].sides[k]; k++)
      PetscCall(find_side(domain, joints->entries[j].sides[k], &domain->joint_sides[j][k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode joint_sides_destroy(Domain *domain) {
  PetscFunctionBeginUser;
  for (int j = 0; domain->joint_sides && j < domain->problem->joints.count; j++)
    for (int k = 0; k < 2; k++)
      PetscCall(group_lists_destroy(&(Entries){.count = 1}, &domain->joint_sides[j][k].groups));
  PetscCall(PetscFree(domain->joint_sides));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool side_has(const Domain *domain, const JointSide *side, const Cell *cell, int face, int material) {
  if (side->entry < 0)
    return side->groups && groups_select(domain, side->groups, cell->tree, side->is_of_cells ? NO_FACE : face);
  return side->is_of_cells ? side->entry == material : entry_selects(domain, side->entry, cell, face, NULL) != 0;
}
