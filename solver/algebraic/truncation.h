/* Smoothing widens an interpolation, and the coarse matrix with it, until that costs far more than the fine one. Most
 * of the new blocks are small. This drops them, and changes the others as little as it takes to give the modes as
 * before. */
#pragma once
#include "solver/algebraic/block_matrix.h"

/* Collective. The modes are those of the coarse level. */
PetscErrorCode truncate_interpolation(const BlockMatrix *modes, BlockMatrix *interpolation);
