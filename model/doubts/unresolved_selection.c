#include "model/doubts/unresolved_selection.h"
#include "model/doubts/box_tree.h"
#include "model/doubts/comparison.h"
#include "model/doubts/fine_integral.h"
#include "problem/warnings.h"

/* The share by which the selected size and the written one may differ. */
static const double TOLERANCE = 0.15;
/* A part that is smaller than this share of the whole is a gap between two conditions that nobody meant. */
static const double SLIVER = 1e-4;

/* Normals are sorted into bins, with five for each component. Two bins that are less than 41 degrees apart may belong
 * to one smooth surface. */
enum { NORMAL_BINS = 125 };
static const double SMOOTH_COSINE = 0.75;

static const char *const measure_names[] = {[1] = "a length", "an area", "a volume"};

static bool differ(double selected, double written, double uncertainty) {
  return fabs(selected - written) > TOLERANCE * fmin(selected, written) + uncertainty;
}

static Phrase ratio_phrase(double selected, double written) {
  Phrase phrase = {"far more"};
  if (selected < 1000 * written)
    snprintf(phrase.text, sizeof phrase.text, "%.*f times as much", selected > 2 * written ? 1 : 2, selected / written);
  return phrase;
}

/* 1 where the condition holds, and 0 elsewhere. `code` is a new array. */
static PetscErrorCode create_indicator(const Expression *condition, Expression *indicator, Instruction **code) {
  PetscFunctionBeginUser;
  PetscCall(PetscMalloc1(condition->length + SCALING_STEPS, code));
  *indicator = expression_indicator(condition, *code);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int normal_bin(const Elements *faces, const Basis *center, int32_t face) {
  const MappedPoint point = map_element_point(faces, center, face, 0);
  int bin = 0;
  for (int c = 0; c < 3; c++) bin = 5 * bin + 2 + (int)lround(2 * point.normal[c]);
  return bin;
}

static bool bins_are_near(int first, int second) {
  double a[3], b[3];
  for (int c = 0; c < 3; c++, first /= 5, second /= 5) {
    a[c] = first % 5 - 2;
    b[c] = second % 5 - 2;
  }
  return dot_product(a, b) > SMOOTH_COSINE * sqrt(dot_product(a, a) * dot_product(b, b));
}

/* `x > 0.99` means the side at x = 1, though it also holds on a strip of each side around the corner. So the faces that
 * look another way than all the selected ones are taken as rightly left out. `is_trusted` is a new array. */
static PetscErrorCode trust_other_sides(const Model *model, int entry, bool **is_trusted) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const Basis center = basis_of(faces, gauss_rule(1));
  bool is_selected[NORMAL_BINS] = {false}, is_near[NORMAL_BINS] = {false};
  for (int32_t f = 0; f < faces->count; f++)
    if (faces->materials[f] == entry) is_selected[normal_bin(faces, &center, f)] = true;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_selected, NORMAL_BINS, MPI_C_BOOL, MPI_LOR, model->mesh->comm));
  for (int a = 0; a < NORMAL_BINS; a++)
    for (int b = 0; is_selected[a] && b < NORMAL_BINS; b++) is_near[b] |= bins_are_near(a, b);
  PetscCall(PetscMalloc1(faces->count, is_trusted));
#pragma omp parallel for
  for (int32_t f = 0; f < faces->count; f++) (*is_trusted)[f] = !is_near[normal_bin(faces, &center, f)];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* `tree` may be NULL. */
static PetscErrorCode compare_selection(const Model *model, int region, int entry, const Expression *condition,
                                        const BoxTree *tree, Comparison *comparison) {
  PetscFunctionBeginUser;
  const int count = model->regions[region].material_count;
  Expression *expressions, indicator;
  Instruction *code;
  bool *is_trusted = NULL;
  PetscCall(create_indicator(condition, &indicator, &code));
  PetscCall(PetscMalloc1(count, &expressions));
  for (int m = 0; m < count; m++) expressions[m] = indicator;
  if (region == FACES) PetscCall(trust_other_sides(model, entry, &is_trusted));
  int32_t *support = NULL;
  if (tree) PetscCall(PetscMalloc1(tree->element_count + 1, &support));
  const Datum datum = {region,
                       expressions,
                       operator_rule(model->problem),
                       .selection = entry,
                       .is_trusted = is_trusted,
                       .support = support,
                       .support_count = tree ? box_tree_search(tree, condition, support) : 0};
  PetscCall(compare_with_finer(model, &datum, comparison));
  PetscCall(PetscFree(support));
  PetscCall(PetscFree(is_trusted));
  PetscCall(PetscFree(expressions));
  PetscCall(PetscFree(code));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void give_warning(const Model *model, int region, const Entry *entry, const Comparison *found) {
  const double written = fmax(0, found->taken + found->missed);
  const char *noun = region == CELLS ? "cells" : "faces";
  warn(WARNING_UNRESOLVED_SELECTION,
       "%s %s %s of %.3g, but its %s come to %.3g, which is %s: where is judged at their centers. The worst place "
       "is %s; let the cells' borders follow the condition, or refine there with mesh.refine_where",
       value_label(entry->where ? entry->where : entry->origin).text, entry->where ? "holds in" : "is left",
       measure_names[model->regions[region].elements.dim], written, noun, found->taken,
       ratio_phrase(found->taken, written).text, point_phrase(model->mesh->dim, found->worst.point).text);
}

/* The default material gains what the others lose, which matters if it is the thin one. `others` has their sums. */
static PetscErrorCode judge_default(const Model *model, const Comparison *others) {
  PetscFunctionBeginUser;
  const Entries *list = &model->problem->materials;
  for (int e = 0; e < list->count && fabs(others->missed) > others->uncertainty + SLIVER * others->taken; e++) {
    if (!list->entries[e].is_default) continue;
    Comparison rest;
    /* A condition that never holds misses all that the entry has. */
    PetscCall(compare_selection(model, CELLS, e, &(Expression){0}, NULL, &rest));
    rest.missed = -others->missed;
    rest.worst = others->worst;
    if (differ(rest.taken, rest.taken + rest.missed, others->uncertainty))
      give_warning(model, CELLS, &list->entries[e], &rest);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge_region(const Model *model, int region) {
  PetscFunctionBeginUser;
  const Entries *list = region_entries(model, region);
  Comparison sum = {0};
  bool is_explained = false;
  /* Each of many materials has only a small part of the cells. */
  enum { FEW_MATERIALS = 16 };
  BoxTree tree = {0};
  if (region == CELLS && list->count > FEW_MATERIALS)
    PetscCall(box_tree_create(&model->regions[CELLS].elements, &tree));
  for (int e = 0; e < list->count; e++) {
    const Entry *entry = &list->entries[e];
    if (!entry->where || entry->role == ROLE_REPORTED) continue;
    Comparison found;
    PetscCall(compare_selection(model, region, e, &entry->condition, tree.boxes ? &tree : NULL, &found));
    const double written = found.taken + found.missed;
    /* An equation that holds only at the centers is a way to name single cells or faces. */
    const bool names_centers = expression_uses(&entry->condition, OP_EQUAL) && written < TOLERANCE * found.taken;
    const bool is_wrong = differ(found.taken, written, found.uncertainty);
    if (is_wrong && !names_centers) give_warning(model, region, entry, &found);
    is_explained |= is_wrong;
    sum.taken += found.taken;
    sum.missed += found.missed;
    sum.uncertainty += found.uncertainty;
    if (found.worst.error > sum.worst.error) sum.worst = found.worst;
  }
  PetscCall(box_tree_destroy(&tree));
  if (region == CELLS && !is_explained) PetscCall(judge_default(model, &sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode warn_of_unresolved_selections(const Model *model) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(judge_region(model, r));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void place_in_box(const void *context, const double reference[3], double point[3]) {
  const Box *box = context;
  for (int d = 0; d < 3; d++) point[d] = d < box->dim ? between(box->lower[d], box->upper[d], reference[d]) : 0;
}

/* Whichever is the smaller counts: the hole, or what is left around it. */
PetscErrorCode warn_of_unresolved_removal(const Problem *problem) {
  PetscFunctionBeginUser;
  const MeshSettings *mesh = &problem->mesh;
  const Box *box = &mesh->box;
  if (!box->removed || !is_first_rank()) PetscFunctionReturn(PETSC_SUCCESS);
  Expression indicator;
  Instruction *code;
  PetscCall(create_indicator(&mesh->removal, &indicator, &code));
  const FineIntegral fine =
      integrate_finely(&indicator, (Placement){box->dim, place_in_box, box, false}, MAX_PIECES, 0);
  PetscCall(PetscFree(code));
  const double kept = ldexp(uniform_cell_count(mesh), -box->dim * mesh->refinements) / box->cells[0] / box->cells[1] /
                      box->cells[2] / cells_per_cube(mesh->type);
  const double written = fine.value / fine.volume, uncertainty = 2 * fine.error / fine.volume + SLIVER;
  const bool names_centers = expression_uses(&mesh->removal, OP_EQUAL) && written < TOLERANCE * (1 - kept);
  if (kept < 1 && !names_centers && (differ(1 - kept, written, uncertainty) || differ(kept, 1 - written, uncertainty)))
    warn(
        WARNING_UNRESOLVED_SELECTION,
        "%s holds in %.3g%% of the box, but removes %.3g%%: it is judged at the centers of the box's own cells; choose "
        "box.cells so that their borders follow it, or use more of them in place of mesh.refine",
        value_label(value_find(value_find(mesh->origin, "box"), "remove")).text, 100 * written, 100 * (1 - kept));
  PetscFunctionReturn(PETSC_SUCCESS);
}
