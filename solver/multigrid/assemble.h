/* PETSc matrices on the free DoFs of a space of degree 1, in the numbers of space_number. All of it is collective. */
#pragma once
#include "solver/multigrid/space.h"
#include <petscmat.h>

/* In diffusion, a body that next to nothing ties down gets a spring at one node, so the matrix is positive definite. */
PetscErrorCode assemble_operator(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count, Mat *matrix);

/* The coordinates of the nodes of a vector space, in the rows of its matrix. */
PetscErrorCode assemble_positions(const LevelSpace *space, const PetscInt *numbers, Mat matrix, Vec *positions);

/* From the linear elements of the cells that the mesh's trees were split from. NULL unless all of the space's cells are
 * such trees. *positions, unless it is NULL, gives way to those of the vertices. */
PetscErrorCode assemble_parent_interpolation(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count,
                                             Mat *interpolation, Vec *positions);
