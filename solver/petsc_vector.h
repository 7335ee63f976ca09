/* The ghosted vector as a type of PETSc Vec, so that KSP works on GPU memory without a CUDA build of PETSc. */
#pragma once
#include "ghost/vector.h"
#include <petscvec.h>

/* Collective. The new vector is zero. The layout must outlive it. */
PetscErrorCode petsc_vector_create(const GhostLayout *layout, Vec *vec);

/* The vector inside, or NULL if `vec` is of another type or layout. Call petsc_vector_changed after writing to it. */
GhostedVector *petsc_vector_inside(Vec vec, const GhostLayout *layout);
PetscErrorCode petsc_vector_changed(Vec vec);
