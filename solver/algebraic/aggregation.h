/* Algebraic multigrid by smoothed aggregation: the interpolation from one level to the next finer one.
 *
 * Strongly coupled nodes form aggregates, and each aggregate is a node of the coarser level. Its unknowns are the
 * amplitudes of the modes that cost no energy: the constant of a scalar field, and the rigid motions of a solid. */
#pragma once
#include "solver/algebraic/block_matrix.h"

/* A coupling's strength is the norm of its block, over the geometric mean of the norms of the two diagonal blocks. A
 * strong one has at least `share` of the strongest in its row, and at least `least`. */
typedef struct {
  float share, least;
} Strength;

/* Collective. Creates the modes of `rows` nodes, as zeros. They are a matrix with a single column of blocks. */
PetscErrorCode modes_create(MPI_Comm comm, Share rows, int unknowns, int mode_count, BlockMatrix *modes);

/* Collective. Creates the interpolation, and replaces the modes by those of the coarser level. The eigenvalue is that
 * of D^-1 A, where D is the diagonal of the matrix A. */
PetscErrorCode coarsen_by_aggregation(const BlockMatrix *matrix, Strength strong, double largest_eigenvalue,
                                      BlockMatrix *modes, BlockMatrix *interpolation);
