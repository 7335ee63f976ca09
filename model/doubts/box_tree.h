/* Boxes around ever shorter stretches of consecutive elements. They find the few elements in which one of many
 * conditions may hold, without a look at all the others. */
#pragma once
#include "expression/interval.h"
#include "operator/geometry/elements.h"
#include <petscsys.h>

typedef struct {
  int32_t element_count, leaf_count;
  Interval (*boxes)[3]; /* box k holds boxes 2 k and 2 k + 1; the leaves start at leaf_count */
} BoxTree;

PetscErrorCode box_tree_create(const Elements *elements, BoxTree *tree);
PetscErrorCode box_tree_destroy(BoxTree *tree);

/* Lists, in ascending order, some elements outside of which the condition is surely false. Returns their number. */
int32_t box_tree_search(const BoxTree *tree, const Expression *condition, int32_t *found);
