/* The forces on the faces that slide. */
#pragma once
#include "model/solution.h"

/* A zeroed one is empty. */
typedef struct {
  GhostedVector reactions;     /* the solution's, less those forces */
  double (*pulls)[3];          /* [sliding node]; see slides.h */
  const double *displacements; /* the solution's */
} SlideForces;

PetscErrorCode slide_forces_create(const Solution *solution, SlideForces *forces);
/* Adds the force on one face, and its moment about the pivot. */
void add_slide_force(const Model *model, const SlideForces *forces, const Basis *at_nodes, int32_t face,
                     const double pivot[3], double force[3], double moment[3]);
PetscErrorCode slide_forces_destroy(SlideForces *forces);
