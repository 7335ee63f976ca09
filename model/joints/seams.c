/* A cut that ended inside the body would leave the nodes on its rim shared, and heat would pass there unhindered. So
 * one of a joint's two materials is cut out whole. Its other seams are bonded again. */
#include "model/joints/seams.h"
#include "model/joints/periodic_maps.h"
#include "model/joints/sides.h"
#include "model/mesh/selectors.h"
#include "partition/cut/cut.h"

int material_of_tree(const Domain *domain, int32_t tree) {
  const Entries *materials = &domain->problem->materials;
  int found = -1;
  for (int m = 0; m < materials->count; m++) {
    if (entry_selects(domain, m, &(Cell){.tree = tree}, NO_FACE, NULL) != 0) return m;
    if (materials->entries[m].is_default) found = m;
  }
  return found;
}

/* `members` has a bit for each side that has the tree. Returns the side that has fewer faces to cut, or -1 if the two
 * share no face. */
static int side_to_cut_out(const CoarseMesh *coarse, const uint8_t *members, const int32_t *labels) {
  int64_t outlines[2] = {0}, shared = 0;
#pragma omp parallel for reduction(+ : outlines[:2], shared)
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; members[tree] && face < face_count(tree_type(coarse)); face++) {
      const int32_t neighbor = coarse->face_neighbors[side_of(coarse, tree, face)];
      if (labels[tree] != labels[neighbor]) continue;
      shared += members[tree] == 1 && members[neighbor] == 2;
      for (int k = 0; k < 2; k++) outlines[k] += (members[tree] & ~members[neighbor]) >> k & 1;
    }
  return shared == 0 ? -1 : outlines[1] < outlines[0];
}

/* Trees that end with the same label are on the same side of every cut. */
static PetscErrorCode label_trees(const Domain *domain, int32_t *labels, int32_t *label_count) {
  PetscFunctionBeginUser;
  const int32_t trees = domain->coarse->tree_count;
  int32_t *materials, *renamed;
  uint8_t *members;
  PetscCall(PetscMalloc3(trees, &materials, trees + domain->problem->joints.count, &renamed, trees, &members));
#pragma omp parallel for
  for (int32_t tree = 0; tree < trees; tree++) materials[tree] = material_of_tree(domain, tree);
  for (int j = 0; j < domain->problem->joints.count; j++) {
    const JointSide *sides = domain->joint_sides[j];
    if (!sides[0].is_of_cells || !sides[1].is_of_cells) continue;
#pragma omp parallel for
    for (int32_t tree = 0; tree < trees; tree++)
      members[tree] = (uint8_t)(side_has(domain, &sides[0], &(Cell){.tree = tree}, NO_FACE, materials[tree]) |
                                side_has(domain, &sides[1], &(Cell){.tree = tree}, NO_FACE, materials[tree]) << 1);
    const int side = side_to_cut_out(domain->coarse, members, labels);
    if (side < 0) continue;
    /* Only a label that the cut divides needs a second number. */
    enum { UNDIVIDED = -1, DIVIDED = -2 };
    for (int32_t label = 0; label < *label_count; label++) renamed[label] = UNDIVIDED;
    for (int32_t tree = 0; tree < trees; tree++)
      if (!(members[tree] >> side & 1)) renamed[labels[tree]] = DIVIDED;
    for (int32_t tree = 0; tree < trees; tree++) {
      if (!(members[tree] >> side & 1) || renamed[labels[tree]] == UNDIVIDED) continue;
      if (renamed[labels[tree]] == DIVIDED) renamed[labels[tree]] = (*label_count)++;
      labels[tree] = renamed[labels[tree]];
    }
  }
  PetscCall(PetscFree3(materials, renamed, members));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cut_seams(Domain *domain) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  const bool is_periodic = periodic_origin(&problem->mesh),
             has_solid = problem->equation->is_vector || problem->follower;
  const bool is_turned = is_periodic && has_solid && has_twisted_sides(domain);
  Seams *seams = &domain->seams;
  int32_t label_count = 1;
  if (problem->joints.count == 0 && !is_turned) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscCalloc1(domain->coarse->tree_count, &seams->labels));
  if (problem->joints.count > 0) PetscCall(label_trees(domain, seams->labels, &label_count));
  if (label_count == 1 && !is_turned) PetscFunctionReturn(PetscFree(seams->labels));
  PetscCall(PetscCalloc1(side_of(domain->coarse, domain->coarse->tree_count, 0), &seams->map_of_side));
  if (is_periodic) PetscCall(find_periodic_maps(domain, has_solid, seams));
  PetscCall(coarse_mesh_cut(domain->uncut, seams->labels, &seams->trees));
  domain->coarse = &seams->trees;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode seams_destroy(Seams *seams) {
  PetscFunctionBeginUser;
  PetscCall(coarse_mesh_destroy(&seams->trees));
  PetscCall(PetscFree(seams->labels));
  PetscCall(PetscFree(seams->map_of_side));
  PetscFunctionReturn(PETSC_SUCCESS);
}
