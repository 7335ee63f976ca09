#include "problem/entries/joints.h"
#include "problem/values.h"
#include <strings.h>

enum { MOST_JOINTS = 1000 };
static const double WEAKEST = 1e-30;

static PetscErrorCode read_sides(JointEntry *joint) {
  PetscFunctionBeginUser;
  Value *between = value_find(joint->origin, "between");
  if (strcasecmp(joint->name, "default") == 0) {
    if (between) RefuseValue(joint->origin, " %s", "joins all other parts that touch, so it cannot have between");
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(require_key(joint->origin, "between", &between));
  PetscCall(require_list(between, 2, "names"));
  joint->sides[0] = between->first, joint->sides[1] = between->last;
  for (int k = 0; k < 2; k++) PetscCall(read_text(joint->sides[k], &(const char *){NULL}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode read_joint(const ProblemReader *reader, const Value *origin, JointEntry *joint) {
  PetscFunctionBeginUser;
  const Value *conductance = value_find(origin, "conductance"), *gap = value_find(origin, "gap"),
              *at = value_find(origin, "at");
  *joint = (JointEntry){origin->key, origin, .conductance = INFINITY, .gap = NAN};
  PetscCall(read_sides(joint));
  if (conductance && reader->is_vector && !reader->is_coupled)
    RefuseValue(conductance, " %s", "passes heat, which this equation does not solve for; a solid's joints are bonds");
  if (at && !reader->is_vector && !reader->is_coupled)
    RefuseValue(at, " %s", "is the point that a moment is taken about, and this equation has no moments");
  if (conductance) PetscCall(read_positive(reader->compiler, conductance, &joint->conductance));
  if (joint->conductance < WEAKEST) RefuseValue(conductance, " is below the limit of %g", WEAKEST);
  if (gap) PetscCall(read_positive(reader->compiler, gap, &joint->gap));
  if (at) PetscCall(read_point(reader->compiler, at, reader->dim, joint->pivot));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode read_joints(const ProblemReader *reader, JointEntries *joints) {
  PetscFunctionBeginUser;
  const Value *section = value_find(reader->document->root, "joints"), **items, *fallback = NULL;
  *joints = (JointEntries){.count = section ? section->count : 0};
  if (joints->count == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (joints->count > MOST_JOINTS) RefuseValue(section, " has more than the limit of %d entries", MOST_JOINTS);
  PetscCall(value_sort_items(reader->document, section, &items));
  PetscCall(document_allocate(reader->document, (size_t)joints->count * sizeof(JointEntry), &joints->entries));
  for (int j = 0; j < joints->count; j++) {
    PetscCall(read_joint(reader, items[j], &joints->entries[j]));
    if (joints->entries[j].sides[0]) continue;
    if (fallback) RefuseValue(items[j], " repeats the key \"%s\"", fallback->key);
    fallback = items[j];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}
