/* One level of the V-cycle, in FP32 at the operator's place, with its Chebyshev smoother. All of it is collective. */
#pragma once
#include "operator/operator.h"
#include "solver/multigrid/sparse.h"
#include "solver/multigrid/transfer.h"

/* It points into itself, so it must stay where it is. */
typedef struct {
  GhostLayout layout;
  int degree; /* 0 below the finite element spaces */
  int64_t size;
  int busy_ranks;
  GhostedVector rhs, solution, product;

  /* A smoothed level has an operator or a matrix. */
  Operator *op;
  Sparse matrix;
  GhostedVector previous, inverse_diagonal; /* the second is zero at constrained DoFs, which keeps them zero */
  double largest_eigenvalue;
  int steps;

  /* The way to the next level: cell by cell, or by two matrices. */
  Transfer *transfer;
  Sparse prolongation, restriction;
} Level;

/* Without a smoother. */
PetscErrorCode level_create(MPI_Comm comm, Device device, GhostPattern pattern, int degree, Level *level);
/* Computes the diagonal, unless it is given in FP64. That one is used up, and is zero at the constrained DoFs. */
PetscErrorCode level_add_operator(Level *level, const Space *space, OperatorSettings settings, GhostedVector *given);
PetscErrorCode level_add_matrix(Level *level, Mat matrix);
PetscErrorCode level_destroy(Level *level);

/* Both bring the solution closer to that of the right-hand side. The first starts from zero. */
PetscErrorCode smooth_from_zero(Level *level);
PetscErrorCode smooth(Level *level);
/* coarse->rhs = P^T (rhs - A solution) */
PetscErrorCode hand_down_residual(Level *level, Level *coarse);
/* solution += P coarse->solution */
PetscErrorCode take_up_correction(Level *level, const Level *coarse);

/* Whether this rank needs no messages for any of that. */
bool level_is_local(const Level *level);
