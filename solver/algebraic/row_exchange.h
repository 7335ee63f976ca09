/* Moves rows of block matrices between ranks. All functions are collective. */
#pragma once
#include "solver/algebraic/block_matrix.h"

/* `fetched` gets a copy of the rows with these ascending global numbers. Of its `rows`, only the count has a meaning.
 */
PetscErrorCode fetch_rows(const BlockMatrix *matrix, PetscInt count, const PetscInt *numbers, BlockMatrix *fetched);

/* These give this rank another share of the rows: in a copy, or in the matrix itself. */
PetscErrorCode fetch_share(const BlockMatrix *matrix, Share rows, BlockMatrix *fetched);
PetscErrorCode redistribute_rows(Share rows, BlockMatrix *matrix);

/* The matrix has the rows of the share `rows`, and after them parts of other ranks' rows, with the global numbers
 * `foreign`. This adds those parts to their rows, in the order of the ranks, which is repeatable. */
PetscErrorCode add_rows_to_owners(Share rows, const PetscInt *foreign, BlockMatrix *matrix);

/* Sends each item to the rank whose share has its number, or nowhere if that is negative. `arrived` points at a
 * pointer, which gets a new array of the items for this rank, in a repeatable order. */
PetscErrorCode send_to_owners(MPI_Comm comm, Share share, PetscInt count, const PetscInt *numbers, size_t item_bytes,
                              const void *items, PetscInt *arrived_count, void *arrived);
