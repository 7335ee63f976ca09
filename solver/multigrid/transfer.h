/* The interpolation P from a coarse space to the next finer one, applied cell by cell, and its transpose. All functions
 * are collective. */
#pragma once
#include "solver/multigrid/space.h"

typedef struct Transfer Transfer;

/* Assigns each free DoF of `fine` to exactly one cell on one rank, and removes it from the others. No two cells then
 * write the same entry. */
PetscErrorCode nesting_claim_dofs(const LevelSpace *fine, Nesting *nesting);

/* Takes over the nesting's array, after nesting_claim_dofs. `numbers` come from space_number for `coarse`, and are the
 * global numbers of the entries of `coarse_layout`. */
PetscErrorCode transfer_create(Nesting *nesting, const GhostLayout *fine_layout, const LevelSpace *coarse,
                               const PetscInt *numbers, const GhostLayout *coarse_layout, Transfer **created);
PetscErrorCode transfer_destroy(Transfer *transfer);

/* Not collective. What a transfer keeps on its device. */
double transfer_estimate_bytes(const DiscretizationSize *fine, const DiscretizationSize *coarse);

/* Whether this rank needs no messages to reach the coarse DoFs. */
bool transfer_is_local(const Transfer *transfer);

/* fine += P coarse, on the free DoFs. */
PetscErrorCode prolong(Transfer *transfer, const GhostedVector *coarse, GhostedVector *fine);
/* coarse = P^T (rhs - product). */
PetscErrorCode restrict_residual(Transfer *transfer, GhostedVector *rhs, GhostedVector *product, GhostedVector *coarse);
