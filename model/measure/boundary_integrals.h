/* Integrals over the faces of each boundary entry, on the host or on the model's device. All of it is collective. */
#pragma once
#include "model/measure/boundary_loops.h"
#include "model/measure/reactions/shares.h"

typedef struct {
  const Model *model;
  Device device;
  FaceIntegralArgs args;
  FaceSums *of_faces; /* on the host */
  size_t *start;      /* entry b selects members[start[b] .. start[b + 1]] */
  int32_t *members;
  ReactionShares shares;
  double (*slide_moments)[3]; /* [entry], on this rank; NULL unless faces slide */
} BoundaryIntegrals;

/* On the GPU it borrows the model's uploaded faces. */
PetscErrorCode boundary_integrals_create(const Model *model, Device device, BoundaryIntegrals *integrals);
PetscErrorCode boundary_integrals_destroy(BoundaryIntegrals *integrals);

/* The vectors are on the integrals' device, with current ghosts. Adds this rank's part to each entry's sums, with all
 * reactions divided by area. */
PetscErrorCode boundary_integrals_evaluate(BoundaryIntegrals *integrals, const double *values, const double *reactions,
                                           FaceSums *sums);
