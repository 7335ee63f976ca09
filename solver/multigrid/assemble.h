/* PETSc matrices on the free DoFs of a space of degree 1, numbered by space_number. All functions are collective. */
#pragma once
#include "solver/multigrid/space.h"
#include <petscmat.h>

/* With one component, a body whose matrix is nearly singular gets one diagonal entry increased, so that the matrix is
 * positive definite. */
PetscErrorCode assemble_operator(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count, Mat *matrix);

/* For a space with several components: the nodes' coordinates, as a vector with the rows of `matrix`. */
PetscErrorCode assemble_positions(const LevelSpace *space, const PetscInt *numbers, Mat matrix, Vec *positions);

/* If the file's cells were split into hexahedra, this makes the interpolation from linear elements on those parent
 * cells. It is NULL unless the space's cells are exactly the split cells. Unless *positions is NULL, it is replaced by
 * the coordinates of the parents' vertices. */
PetscErrorCode assemble_parent_interpolation(const LevelSpace *space, const PetscInt *numbers, int32_t owned_count,
                                             Mat *interpolation, Vec *positions);
