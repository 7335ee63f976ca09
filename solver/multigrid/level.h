/* One level of the V-cycle, in FP32 on the operator's device. All functions are collective. */
#pragma once
#include "solver/multigrid/transfer.h"
#include "solver/smoother/smoother.h"

/* A level allocates these: rhs, solution and product. */
enum { LEVEL_VECTORS = 3 };

/* It holds pointers to its own members, so it must not be moved. */
typedef struct {
  GhostLayout layout;
  int degree;         /* 0 for an algebraic level */
  bool has_rotations; /* it is the linear elements of a thin solid, with rotations at their vertices */
  int64_t size;       /* DoFs on all ranks */
  int ranks_with_dofs;
  GhostedVector rhs, solution, product;

  /* A level gets its smoother together with an operator or a matrix. Some levels have none of the three: a last level
   * that is solved directly, and a first level that only passes its free DoFs to an assembled one. */
  Operator *op;
  SparseMatrix matrix;
  SmootherSetUp *set_up_smoother;
  Smoother *smoother;

  /* The transfer to the next coarser level works either cell by cell, or by two matrices. */
  Transfer *transfer;
  SparseMatrix prolongation, restriction;
} Level;

/* Creates the layout and the vectors. */
PetscErrorCode level_create(MPI_Comm comm, Hardware hardware, GhostPattern pattern, int degree,
                            SmootherSetUp *set_up_smoother, Level *level);
/* Gives the level a matrix-free operator and its smoother. The diagonal is computed if `known_diagonal` is NULL.
 * Otherwise that vector, which is FP64 and zero at the constrained DoFs, is used and freed. */
PetscErrorCode level_add_operator(Level *level, const LevelSpace *space, OperatorSettings settings,
                                  GhostedVector *known_diagonal);
/* Gives the level a copy of an assembled matrix, and its smoother. */
PetscErrorCode level_add_matrix(Level *level, const BlockMatrix *matrix);
PetscErrorCode level_destroy(Level *level);

/* Presmoothing starts from zero, and postsmoothing from the level's solution. */
PetscErrorCode level_presmooth(Level *level);
PetscErrorCode level_postsmooth(Level *level);
/* coarse->rhs = P^T (rhs - A solution) */
PetscErrorCode level_restrict_residual(Level *level, Level *coarse);
/* solution += P coarse->solution */
PetscErrorCode level_add_correction(Level *level, const Level *coarse);

/* Whether this rank sends and receives no messages in those four functions. */
bool level_is_local(const Level *level);
