/* The mesh that a run starts from: the domain after `refine` and `refine_where`. All of it is collective. */
#pragma once
#include "model/mesh/domain.h"

/* Applies `refine_where`, but stops before the mesh would pass `most_cells`. *unbuilt is then a guess at the number of
 * cells still to come; otherwise it is 0. */
PetscErrorCode refine_locally(const Domain *domain, double most_cells, Mesh *mesh, double *unbuilt);
/* Warns of each condition in `refine_where` that holds in no cell. */
PetscErrorCode warn_of_idle_conditions(const Domain *domain, const Mesh *mesh);
/* Counts the initial mesh's cells, and builds only a small mesh for that. NaN if even the coarse mesh is too large. */
PetscErrorCode count_initial_cells(const Domain *domain, double *cells, bool *is_exact);
