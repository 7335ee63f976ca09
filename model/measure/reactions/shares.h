/* Divides the reaction at each fixed DoF among the faces that fix it.
 *
 * Within one boundary any division gives the same total, so the faces take shares by their areas. A DoF is *shared* if
 * its faces belong to different entries, whose fluxes may differ. Each face then takes the integral of its own flux
 * times the DoF's basis function, and only the rest goes by area. If an inner part wins the DoF, it takes that rest.
 * All of it is on the host, and collective. */
#pragma once
#include "model/model.h"

typedef struct {
  const Model *model;
  double *by_area;           /* [face][node][component] */
  int32_t lone_count, *lone; /* the owned DoFs that an inner part wins */

  /* The border faces are those with a shared DoF. */
  int32_t border_count, *border_faces;
  int32_t *border_index; /* [face]: its place among them, or -1 */
  bool *is_shared;       /* [border face][node][component] */
  double *corrections;   /* likewise: what the face takes beyond its share by area */

  bool has_shared;               /* on any rank */
  int32_t shared_count, *shared; /* the owned ones */
  GhostedVector own_sums;        /* at those, the sum of the faces' own integrals */
} ReactionShares;

/* `labels` and `areas` are by face. Faces have the same label if the same entries select them. A label has LABEL_BITS
 * bits. */
enum { LABEL_BITS = 50 };
PetscErrorCode reaction_shares_create(const Model *model, const uint64_t *labels, const double *areas,
                                      ReactionShares *shares);
PetscErrorCode reaction_shares_destroy(ReactionShares *shares);

/* Finds the corrections. It reads the solution only in the cells of the border faces. */
PetscErrorCode reaction_shares_update(ReactionShares *shares, const double *values);

static inline size_t dofs_per_face(const Elements *faces) {
  return (size_t)dofs_per_element(faces) * (size_t)components_of(faces);
}

/* `k` counts the components of the face's nodes. */
static inline int32_t dof_on_face(const Elements *faces, int32_t face, size_t k) {
  const int components = components_of(faces);
  return faces->dofs[(size_t)face * dofs_per_element(faces) + k / components] * components + (int)(k % components);
}

/* These two are for after an update, and are not collective. */
const double *corrections_of_face(const ReactionShares *shares, int32_t face); /* NULL unless it is a border face */
double lone_reaction(const ReactionShares *shares, const double *reactions, int32_t dof);
