/* Integrals over the faces of each boundary entry, on the host or on the model's device. All of it is collective. */
#pragma once
#include "model/measure/boundary_loops.h"
#include "model/model.h"

typedef struct {
  const Model *model;
  Device device;
  FaceIntegralArgs args;
  FaceSums *of_faces; /* on the host */
  size_t *start;      /* entry b selects members[start[b] .. start[b + 1]] */
  int32_t *members;
  int32_t lone_count, *lone; /* the owned DoFs that only inner parts fix */
} BoundaryIntegrals;

/* On the GPU it borrows the model's uploaded faces. */
PetscErrorCode boundary_integrals_create(const Model *model, Device device, BoundaryIntegrals *integrals);
PetscErrorCode boundary_integrals_destroy(BoundaryIntegrals *integrals);

/* The vectors are on the integrals' device, with current ghosts. Adds this rank's part to each entry's sums. */
PetscErrorCode boundary_integrals_evaluate(BoundaryIntegrals *integrals, const double *values, const double *reactions,
                                           FaceSums *sums);
