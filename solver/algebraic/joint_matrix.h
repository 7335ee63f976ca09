/* The joints' part of an assembled matrix. */
#pragma once
#include "operator/region.h"
#include "solver/algebraic/block_matrix.h"

/* Collective. Does nothing if the faces have no joints. `numbers` is as link_matrices_create takes it. Those numbers
 * count the matrix's own unknowns, or else the rows of `interpolation`, which interpolates from them. */
PetscErrorCode add_joints_to_matrix(const Region regions[REGION_COUNT], const PetscInt *numbers,
                                    const BlockMatrix *interpolation, BlockMatrix *matrix);
