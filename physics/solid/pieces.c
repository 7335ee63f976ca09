#include "physics/solid/pieces.h"
#include "model/joints/periodic_maps.h"
#include "partition/disjoint_sets.h"

/* As a share of a face's size. Files hold periodic sides to a few digits only. */
static const double SAME_PLACE = 1e-4;

static double distance(const double a[3], const double b[3]) {
  return fabs(a[0] - b[0]) + fabs(a[1] - b[1]) + fabs(a[2] - b[2]);
}

static void label_pieces(const Model *model, Pieces *pieces) {
  const Domain *domain = model->domain;
  const CoarseMesh *coarse = domain->coarse;
  const bool is_periodic = periodic_origin(&domain->problem->mesh);
  int32_t *sets = pieces->of_tree;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++) sets[tree] = -1;
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    for (int face = 0; face < face_count(tree_type(coarse)); face++) {
      const int32_t neighbor = coarse->face_neighbors[side_of(coarse, tree, face)];
      if (neighbor < tree || is_boundary(coarse, tree, face)) continue;
      if (is_periodic) {
        const JoinedCorners corners = find_joined_corners(domain, tree, face);
        if (lie_apart(&corners)) continue;
      }
      unite(sets, tree, neighbor);
    }
  for (size_t k = 0; k < model->contacts.count; k++) {
    const Contact *contact = &model->contacts.list[k];
    if (contact->kind == CONTACT_JOINED && contact->is_firm && contact->map == 0)
      unite(sets, contact->trees[0], contact->trees[1]);
  }
  for (int32_t tree = 0; tree < coarse->tree_count; tree++)
    sets[tree] = sets[tree] < 0 ? pieces->count++ : sets[sets[tree]];
}

static PetscErrorCode add_hinge(Hinge hinge, Pieces *pieces) {
  PetscFunctionBeginUser;
  if (pieces->hinge_count == pieces->hinge_capacity)
    PetscCall(PetscRealloc((pieces->hinge_capacity = 2 * pieces->hinge_capacity + 16) * sizeof hinge, &pieces->hinges));
  pieces->hinges[pieces->hinge_count++] = hinge;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Two rigid motions that agree on a face agree everywhere, so the corners of its tree can stand for it. */
static PetscErrorCode hinge_periodic_seams(const Model *model, Pieces *pieces) {
  PetscFunctionBeginUser;
  for (size_t k = 0; k < model->contacts.count; k++) {
    const Contact *contact = &model->contacts.list[k];
    Hinge hinge = {{pieces->of_tree[contact->trees[0]], pieces->of_tree[contact->trees[1]]}, .map = contact->map};
    for (int corner = 0; contact->map > 0 && corner < corner_count(mesh_type(model->mesh)); corner++) {
      tree_corner(model->domain, contact->trees[0], corner, hinge.points[0]);
      map_forth(&model->domain->seams.maps[hinge.map], hinge.points[0], hinge.points[1]);
      PetscCall(add_hinge(hinge, pieces));
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_hinges(const Domain *domain, Pieces *pieces) {
  PetscFunctionBeginUser;
  const Junctions *corners = &domain->coarse->corners;

  for (int32_t j = 0; j < corners->count; j++)
    for (int32_t m = corners->start[j] + 1; m < corners->start[j + 1]; m++) {
      Hinge hinge = {0};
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
      PetscCall(add_hinge(hinge, pieces));
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_create(const Model *model, Pieces *pieces) {
  PetscFunctionBeginUser;
  const Domain *domain = model->domain;
  *pieces = (Pieces){0};
  PetscCall(PetscMalloc1(domain->coarse->tree_count, &pieces->of_tree));
  label_pieces(model, pieces);
  if (pieces->count > (model->contacts.exists ? 1 : domain->coarse->body_count) ||
      periodic_origin(&domain->problem->mesh))
    PetscCall(list_hinges(domain, pieces));
  PetscCall(hinge_periodic_seams(model, pieces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pieces_destroy(Pieces *pieces) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(pieces->of_tree));
  PetscCall(PetscFree(pieces->hinges));
  PetscFunctionReturn(PETSC_SUCCESS);
}
