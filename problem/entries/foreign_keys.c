#include "problem/entries/foreign_keys.h"
#include "problem/messages.h"

typedef enum { AT_THE_TOP, IN_MATERIAL, IN_BOUNDARY } Section;

static bool declares(const Equation *equation, Section section, const char *name) {
  const Key *const lists[] = {equation->problem_keys, equation->material_keys, equation->boundary_keys};
  return lists[section] && find_key(lists[section], name);
}

static bool takes(const Equation *equation, Section section, const char *name) {
  for (int p = 0; p < PART_COUNT && equation->parts[p]; p++)
    if (declares(equation->parts[p], section, name)) return true;
  return declares(equation, section, name);
}

static PetscErrorCode look_through(const Value *map, Section section, const Equations *equations,
                                   const Equation *equation) {
  PetscFunctionBeginUser;
  FOR_EACH_ITEM (item, map)
    for (int e = 0; e < equations->count; e++)
      if (declares(equations->list[e], section, item->key) && !takes(equation, section, item->key))
        RefuseValue(item, " is a key of \"equation: %s\" only", equations->list[e]->name);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode refuse_foreign_keys(const Value *root, const Equations *equations, const Equation *equation) {
  PetscFunctionBeginUser;
  PetscCall(look_through(root, AT_THE_TOP, equations, equation));
  FOR_EACH_ITEM (entry, value_find(root, "materials")) PetscCall(look_through(entry, IN_MATERIAL, equations, equation));
  FOR_EACH_ITEM (entry, value_find(root, "boundaries"))
    PetscCall(look_through(entry, IN_BOUNDARY, equations, equation));
  PetscFunctionReturn(PETSC_SUCCESS);
}
