/* A copy of a block matrix that multiplies FP32 vectors on their device. All functions are collective. */
#pragma once
#include "ghost/remote_entries.h"
#include "solver/algebraic/block_matrix.h"
#include "solver/smoother/loops.h"

/* It holds pointers to its own members, so it must not be moved. */
typedef struct {
  RemoteEntries columns;
  SparseArgs args;
} SparseMatrix;

/* `columns` is the layout of the vectors that it will multiply, and `precision` that of its own entries. */
PetscErrorCode sparse_create(const BlockMatrix *matrix, const GhostLayout *columns, Precision precision,
                             SparseMatrix *sparse);
PetscErrorCode sparse_destroy(SparseMatrix *sparse);

static inline bool sparse_exists(const SparseMatrix *sparse) { return sparse->args.lanes > 0; }

/* Multiplies by x. SparseArgs says where the result goes; it must not overwrite x. */
PetscErrorCode sparse_multiply(SparseMatrix *sparse, const GhostedVector *x, SparseResult result, StepArgs step);
