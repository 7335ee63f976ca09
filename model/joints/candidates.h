/* Finds the boundary faces of all ranks that may lie opposite this rank's. */
#pragma once
#include "model/model.h"

/* What a rank must know of another's face, besides its shape. */
typedef struct {
  Cell cell;
  int face, material;
  int64_t number; /* over all ranks */
  double area;
  double size, thickness; /* of the user's cell, before any refinement */
  double flux_bound;
  bool law_changes;   /* in the course of the run, so its flux cannot be stored */
  bool has_condition; /* an entry of `boundaries` names it */
} FaceFacts;

/* No joint bridges more than this share of a face's size, unless its `gap` says so. */
static const double SEARCHED_SHARE = 0.2;

typedef struct {
  FaceFacts *own, *of_others;
  int32_t *start, *others; /* each face's candidates, as positions in the joints' `others` */
} Candidates;

/* Collective. Also fills in the joints' `others`. Unless `everywhere`, only the seams are looked at. */
PetscErrorCode candidates_create(const Model *model, bool everywhere, Joints *joints, Candidates *candidates);
PetscErrorCode candidates_destroy(Candidates *candidates);

/* The map that takes the face to its partners. */
static inline int map_of_face(const Domain *domain, const FaceFacts *facts) {
  return domain->seams.map_of_side ? domain->seams.map_of_side[side_of(domain->coarse, facts->cell.tree, facts->face)]
                                   : 0;
}
