/* The direct solver. It assembles a matrix, and gathers and factors it on the first rank's host. All functions are
 * collective. */
#pragma once
#include "solver/algebraic/block_matrix.h"
#include "solver/multigrid/space.h"

typedef struct DirectSolver DirectSolver;

/* The seconds are nominal: they come from counts and not from a clock, so a choice made by them is repeatable. */
typedef struct {
  double seconds, bytes;
} DirectCost;

static inline bool direct_cost_is_within(DirectCost cost, DirectCost limit) {
  return cost.seconds <= limit.seconds && cost.bytes <= limit.bytes;
}

/* Not collective. The nominal seconds of one iteration of multigrid on well-shaped cells. */
double seconds_per_iteration(const Discretization *fine, Device device);

/* The memory that the direct solver may take on the first rank. It is zero in a build without one. */
PetscErrorCode direct_memory_limit(MPI_Comm comm, double *bytes);

/* For the operator of the problem itself, with the magnitude of its reaction. *created is NULL if the cost would pass
 * the limit. The cost is then a lower bound, since the work stops as soon as that is known. */
PetscErrorCode direct_create_finest(const Discretization *fine, Quadrature quadrature, DirectCost limit,
                                    DirectCost *cost, DirectSolver **created);
/* The same for a level that is assembled already, and has only free DoFs. The cost includes so many solves. */
PetscErrorCode direct_create_for_matrix(const BlockMatrix *matrix, int solves, DirectCost limit,
                                        DirectSolver **created);
/* Accepts NULL. */
PetscErrorCode direct_destroy(DirectSolver *direct);

/* The vectors have all DoFs of the space, in either precision and on either device. The solution is zero at the
 * constrained ones. */
PetscErrorCode direct_solve(DirectSolver *direct, const GhostedVector *rhs, GhostedVector *solution);

/* Not collective. What assembling and ordering so many cells costs. The factor comes on top of that. */
DirectCost direct_assembly_cost(CellType type, int degree, int components, double cells);

/* Not collective. Whether the program runs with one of the BLAS libraries that are known to be fast. */
bool has_optimized_blas(void);
