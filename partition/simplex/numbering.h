/* The numberings of dofs.h on simplices. */
#pragma once
#include "partition/mesh_types.h"

PetscErrorCode number_simplex_nodes(const Mesh *mesh, int degree, Dofs *dofs);
PetscErrorCode number_simplex_face_points(const Mesh *mesh, int points, Dofs *dofs);
PetscErrorCode number_lower_simplex_nodes(const Mesh *mesh, const Dofs *dofs, int degree, int lower_degree, Dofs *lower,
                                          int32_t **origins);
