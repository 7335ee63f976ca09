#include "physics/solid/pieces.h"
#include "partition/disjoint_sets.h"

/* As a share of a face's size. Files hold periodic sides to a few digits only. */
static const double SAME_PLACE = 1e-4;

void tree_corner(const Problem *problem, int32_t tree, int corner, double point[3]) {
  const Mesh mesh = {.coarse = &problem->coarse, .dim = problem->dim};
  transformed_point(&mesh, &problem->transform, &(Cell){.tree = tree},
                    (double[]){corner & 1, corner >> 1 & 1, corner >> 2}, point);
}

static double distance(const double a[3], const double b[3]) {
  return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

static const Value *periodic_origin(const Problem *problem) {
  if (problem->file_origin) return problem->is_periodic ? value_find(problem->mesh_origin, "periodic") : NULL;
  return value_find(value_find(problem->mesh_origin, "box"), "periodic");
}

/* A displacement would have to turn with a rotation, but both sides have the same DoFs. */
static PetscErrorCode compare_sides(const Problem *problem, int32_t tree, int face, int32_t neighbor, bool *coincide) {
  PetscFunctionBeginUser;
  int across[4];
  double own[4][3] = {{0}}, shifts[4][3] = {{0}}, size = 0, twist = 0;
  const int other_face = corners_across(&problem->coarse, tree, face, across);
  for (int k = 0; k < 1 << (problem->dim - 1); k++) {
    tree_corner(problem, tree, face_corner(face, k), own[k]);
    tree_corner(problem, neighbor, face_corner(other_face, across[k]), shifts[k]);
    for (int c = 0; c < 3; c++) shifts[k][c] -= own[k][c];
    size = fmax(size, distance(own[k], own[0]));
    twist = fmax(twist, distance(shifts[k], shifts[0]));
  }
  if (twist > SAME_PLACE * size)
    RefuseValue(periodic_origin(problem),
                ": elasticity takes periodicity by a shift only, but at %s the sides are joined by a rotation or "
                "differ in shape",
                point_phrase(problem->dim, own[0]).text);
  *coincide = distance(shifts[0], (double[3]){0}) <= SAME_PLACE * size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode label_pieces(const Problem *problem, Pieces *pieces) {
  PetscFunctionBeginUser;
  const CoarseMesh *coarse = &problem->coarse;
  const bool is_periodic = periodic_origin(problem);
  int32_t *sets = pieces->of_tree;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++) sets[tree] = -1;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < 2 * coarse->dim; face++) {
      const int32_t neighbor = coarse->face_neighbors[(size_t)tree * 2 * coarse->dim + face];
      if (neighbor < tree || is_boundary(coarse, tree, face)) continue;
      bool coincide = true;
      if (is_periodic) PetscCall(compare_sides(problem, tree, face, neighbor, &coincide));
      if (coincide) unite(sets, tree, neighbor);
    }
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    sets[tree] = sets[tree] < 0 ? pieces->count++ : sets[sets[tree]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_joints(const Problem *problem, Pieces *pieces) {
  PetscFunctionBeginUser;
  const Junctions *corners = &problem->coarse.corners;
  size_t capacity = 0;
  for (int32_t j = 0; j < corners->count; j++)
    for (int32_t m = corners->start[j] + 1; m < corners->start[j + 1]; m++) {
      Joint joint;
      double opposite[3];
      for (int end = 0; end < 2; end++) {
        joint.pieces[end] = pieces->of_tree[corners->trees[m - end]];
        tree_corner(problem, corners->trees[m - end], corners->positions[m - end], joint.points[end]);
      }
      tree_corner(problem, corners->trees[m], corners->positions[m] ^ ((1 << problem->dim) - 1), opposite);
      if (joint.pieces[0] == joint.pieces[1] &&
          distance(joint.points[0], joint.points[1]) <= SAME_PLACE * distance(joint.points[0], opposite))
        continue;
      if (pieces->joint_count == capacity)
        PetscCall(PetscRealloc((capacity = 2 * capacity + 16) * sizeof joint, &pieces->joints));
      pieces->joints[pieces->joint_count++] = joint;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_create(const Problem *problem, Pieces *pieces) {
  PetscFunctionBeginUser;
  *pieces = (Pieces){0};
  PetscCall(PetscMalloc1(problem->coarse.tree_count, &pieces->of_tree));
  PetscCall(label_pieces(problem, pieces));
  if (pieces->count > problem->coarse.body_count || periodic_origin(problem)) PetscCall(list_joints(problem, pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_destroy(Pieces *pieces) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(pieces->of_tree));
  PetscCall(PetscFree(pieces->joints));
  PetscFunctionReturn(PETSC_SUCCESS);
}
