/* The joints' part of the operator, by Nitsche's method in Juntunen and Stenberg's form. A link adds the energy
 *
 *   |jump - d flux|^2 / (d + 1 / conductance)  -  d |flux|^2.
 *
 * The jump is the face's own value less its partners'. The flux is that of the cell behind the face, and d is so small
 * that this cell's energy outweighs the second term. Both are expanded in *modes*: orthonormal polynomials on the part
 * of the face that the partners cover. So the energy is |R1 u|^2 - |R2 u|^2, and only R1 reaches the partners. */
#pragma once
#include "operator/joints/joints.h"
#include "operator/region.h"

/* A slot is one node of one link. The nodes of all links' own cells come first, and then those of their partners. */
typedef struct {
  int components, modes, cell_nodes;
  int32_t link_count, own_slots, slots;
  int32_t *partner_start; /* [link + 1], counted from the first slot of a partner */
  PetscInt *numbers;      /* [slot][component] */
  double *own;            /* [link][R1 or R2][mode][component][cell's node][component] */
  double *partners;       /* [partner's slot][mode]: the same for all components, after the link's map is undone */
  double *offsets;        /* [link][R1 or R2][mode][component]: what the thermal strain adds to the products */
  double (
      *integrals)[4]; /* [link][mode]: what a product of 1 in R1 passes to the partners, and that times x, y and z */
} LinkMatrices;

static inline size_t rows_per_link(const LinkMatrices *matrices) {
  return (size_t)2 * matrices->modes * matrices->components;
}

/* Collective. `numbers` has a global number for each owned entry and ghost, or -1 for one that is left out. Those of a
 * node are consecutive. */
PetscErrorCode link_matrices_create(const Region regions[REGION_COUNT], const PetscInt *numbers,
                                    LinkMatrices *matrices);
PetscErrorCode link_matrices_destroy(LinkMatrices *matrices);

/* A bound on the square of the flux over a face, for each unit of energy in its cell. */
double flux_bound(const Region *cells, CellFace side);
