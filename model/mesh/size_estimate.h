/* The size of a problem's discretization, estimated from its number of cells before the mesh is built. Nothing here is
 * collective, but all ranks get the same answers. */
#pragma once
#include "operator/groups/memory_estimate.h"
#include "problem/problem.h"

/* Both count over all ranks. */
double estimate_dof_count(const Problem *problem, double cells);
double estimate_tree_count(const Problem *problem);

/* For a file of simplices that were split into cubes: the DoFs that it would have without that, before `refine_where`.
 */
double estimate_unsplit_dof_count(const Problem *problem);

/* The part of one rank, if `all_cells` are shared evenly. */
PetscErrorCode size_estimate_create(const Problem *problem, double all_cells, int ranks, Device device,
                                    DiscretizationSize *size);
PetscErrorCode size_estimate_destroy(DiscretizationSize *size);
