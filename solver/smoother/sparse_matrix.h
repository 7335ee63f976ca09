/* A copy of one of PETSc's matrices that multiplies FP32 vectors at their place. All of it is collective. */
#pragma once
#include "ghost/remote_entries.h"
#include "solver/smoother/loops.h"
#include <petscmat.h>

/* It points into itself, so it must stay where it is. */
typedef struct {
  RemoteEntries columns;
  SparseArgs args;
} SparseMatrix;

/* `columns` is the layout of the vectors that it will multiply, and `precision` that of its own entries. */
PetscErrorCode sparse_create(Mat matrix, const GhostLayout *columns, Precision precision, SparseMatrix *sparse);
PetscErrorCode sparse_destroy(SparseMatrix *sparse);

static inline bool sparse_exists(const SparseMatrix *sparse) { return sparse->args.lanes > 0; }

/* See SparseArgs. The result is not x. */
PetscErrorCode sparse_multiply(SparseMatrix *sparse, const GhostedVector *x, SparseResult result, StepArgs step);
