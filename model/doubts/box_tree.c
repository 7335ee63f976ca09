#include "model/doubts/box_tree.h"

enum { LEAF_ELEMENTS = 8 };

PetscErrorCode box_tree_create(const Elements *elements, BoxTree *tree) {
  PetscFunctionBeginUser;
  *tree = (BoxTree){.element_count = elements->count, .leaf_count = 1};
  while ((int64_t)tree->leaf_count * LEAF_ELEMENTS < elements->count) tree->leaf_count *= 2;
  PetscCall(PetscMalloc1(2 * (size_t)tree->leaf_count, &tree->boxes));
#pragma omp parallel for
  for (int32_t leaf = 0; leaf < tree->leaf_count; leaf++) {
    Interval *box = tree->boxes[tree->leaf_count + leaf];
    for (int d = 0; d < 3; d++) box[d] = EMPTY_INTERVAL;
    for (int32_t e = leaf * LEAF_ELEMENTS; e < PetscMin((leaf + 1) * LEAF_ELEMENTS, elements->count); e++)
      for (int k = 0; k < 3 * shape_node_count(elements, e); k++)
        box[k % 3] = interval_hull(box[k % 3], interval_at(shape_nodes(elements, e)[k]));
  }
  for (size_t k = (size_t)tree->leaf_count - 1; k > 0; k--)
    for (int d = 0; d < 3; d++) tree->boxes[k][d] = interval_hull(tree->boxes[2 * k][d], tree->boxes[2 * k + 1][d]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode box_tree_destroy(BoxTree *tree) { return PetscFree(tree->boxes); }

static int32_t search_below(const BoxTree *tree, int32_t box, const Expression *condition, int32_t *found) {
  const Interval *sides = tree->boxes[box];
  if (sides->low > sides->high || expression_vanishes(condition, sides)) return 0;
  if (box < tree->leaf_count) {
    const int32_t count = search_below(tree, 2 * box, condition, found);
    return count + search_below(tree, 2 * box + 1, condition, found + count);
  }
  const int32_t first = (box - tree->leaf_count) * LEAF_ELEMENTS,
                count = PetscMin(LEAF_ELEMENTS, tree->element_count - first);
  for (int32_t k = 0; k < count; k++) found[k] = first + k;
  return count;
}

int32_t box_tree_search(const BoxTree *tree, const Expression *condition, int32_t *found) {
  return search_below(tree, 1, condition, found);
}
