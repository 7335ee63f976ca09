#include "physics/solid/pieces.h"
#include "partition/disjoint_sets.h"

/* As a share of a face's size. Files hold periodic sides to a few digits only. */
static const double SAME_PLACE = 1e-4;

void tree_corner(const Domain *domain, int32_t tree, int corner, double point[3]) {
  double at[3];
  corner_point(tree_type(domain->coarse), corner, at);
  domain_point(domain, &(Cell){.tree = tree}, at, point);
}

static double distance(const double a[3], const double b[3]) {
  return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

/* Refuses periodic sides that are joined by a rotation. The displacement would have to turn with it, but both sides
 * have the same DoFs. */
static PetscErrorCode compare_sides(const Domain *domain, int32_t tree, int face, int32_t neighbor, bool *coincide) {
  PetscFunctionBeginUser;
  const CellType type = tree_type(domain->coarse);
  int across[4];
  double own[4][3] = {{0}}, shifts[4][3] = {{0}}, size = 0, twist = 0;
  const int other_face = corners_across(domain->coarse, tree, face, across);
  for (int k = 0; k < corner_count(face_type(type)); k++) {
    tree_corner(domain, tree, face_corner(type, face, k), own[k]);
    tree_corner(domain, neighbor, face_corner(type, other_face, across[k]), shifts[k]);
    for (int c = 0; c < 3; c++) shifts[k][c] -= own[k][c];
    size = fmax(size, distance(own[k], own[0]));
    twist = fmax(twist, distance(shifts[k], shifts[0]));
  }
  if (twist > SAME_PLACE * size)
    RefuseValue(periodic_origin(&domain->problem->mesh),
                ": elasticity takes periodicity by a shift only, but at %s the sides are joined by a rotation or "
                "differ in shape",
                point_phrase(domain->coarse->dim, own[0]).text);
  *coincide = distance(shifts[0], (double[3]){0}) <= SAME_PLACE * size;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode label_pieces(const Domain *domain, Pieces *pieces) {
  PetscFunctionBeginUser;
  const CoarseMesh *coarse = domain->coarse;
  const bool is_periodic = periodic_origin(&domain->problem->mesh);
  int32_t *sets = pieces->of_tree;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++) sets[tree] = -1;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)); face++) {
      const int32_t neighbor = coarse->face_neighbors[side_of(coarse, tree, face)];
      if (neighbor < tree || is_boundary(coarse, tree, face)) continue;
      bool coincide = true;
      if (is_periodic) PetscCall(compare_sides(domain, tree, face, neighbor, &coincide));
      if (coincide) unite(sets, tree, neighbor);
    }
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    sets[tree] = sets[tree] < 0 ? pieces->count++ : sets[sets[tree]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_hinges(const Domain *domain, Pieces *pieces) {
  PetscFunctionBeginUser;
  const Junctions *corners = &domain->coarse->corners;
  size_t capacity = 0;
  for (int32_t j = 0; j < corners->count; j++)
    for (int32_t m = corners->start[j] + 1; m < corners->start[j + 1]; m++) {
      Hinge hinge;
      double beside[3];
      for (int end = 0; end < 2; end++) {
        hinge.pieces[end] = pieces->of_tree[corners->trees[m - end]];
        tree_corner(domain, corners->trees[m - end], corners->positions[m - end], hinge.points[end]);
      }
      tree_corner(domain, corners->trees[m], (corners->positions[m] + 1) % corner_count(tree_type(domain->coarse)),
                  beside);
      if (hinge.pieces[0] == hinge.pieces[1] &&
          distance(hinge.points[0], hinge.points[1]) <= SAME_PLACE * distance(hinge.points[0], beside))
        continue;
      if (pieces->hinge_count == capacity)
        PetscCall(PetscRealloc((capacity = 2 * capacity + 16) * sizeof hinge, &pieces->hinges));
      pieces->hinges[pieces->hinge_count++] = hinge;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_create(const Domain *domain, Pieces *pieces) {
  PetscFunctionBeginUser;
  *pieces = (Pieces){0};
  PetscCall(PetscMalloc1(domain->coarse->tree_count, &pieces->of_tree));
  PetscCall(label_pieces(domain, pieces));
  if (pieces->count > domain->coarse->body_count || periodic_origin(&domain->problem->mesh))
    PetscCall(list_hinges(domain, pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_destroy(Pieces *pieces) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(pieces->of_tree));
  PetscCall(PetscFree(pieces->hinges));
  PetscFunctionReturn(PETSC_SUCCESS);
}
