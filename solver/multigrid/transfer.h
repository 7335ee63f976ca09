/* Interpolation from a coarse space to the next finer one, cell by cell, and its transpose. All of it is collective. */
#pragma once
#include "solver/multigrid/space.h"

typedef struct Transfer Transfer;

/* Leaves each free DoF of `fine` in the nesting just once over all ranks, so that no two cells write one entry. */
PetscErrorCode nesting_claim_dofs(const LevelSpace *fine, Nesting *nesting);

/* The nesting has claimed its DoFs, and gives them up. `numbers` are space_number's for `coarse`, and count the entries
 * of its layout. */
PetscErrorCode transfer_create(Nesting *nesting, const GhostLayout *fine_layout, const LevelSpace *coarse,
                               const PetscInt *numbers, const GhostLayout *coarse_layout, Transfer **created);
PetscErrorCode transfer_destroy(Transfer *transfer);

/* Whether this rank needs no messages to reach the coarse DoFs. */
bool transfer_is_local(const Transfer *transfer);

/* fine += P coarse, on the free DoFs. */
PetscErrorCode prolong(Transfer *transfer, const GhostedVector *coarse, GhostedVector *fine);
/* coarse = P^T (rhs - product). */
PetscErrorCode restrict_residual(Transfer *transfer, GhostedVector *rhs, GhostedVector *product, GhostedVector *coarse);
