/* Solves the last level. A small matrix is inverted at set-up, so that the cycle only multiplies by the inverse and
 * need not leave the GPU. */
#include "device/memory.h"
#include "solver/multigrid/hierarchy.h"

/* The matrix is symmetric, so row i of the inverse is the solution for unit vector i. */
static PetscErrorCode fill_rows(Mat whole, PetscInt first, PetscInt end, Mat inverse) {
  PetscFunctionBeginUser;
  PC pc;
  Vec unit, row;
  PetscInt size, *columns;
  PetscCall(PCCreate(PETSC_COMM_SELF, &pc));
  PetscCall(PCSetOptionsPrefix(pc, COARSE_PREFIX));
  PetscCall(PCSetOperators(pc, whole, whole));
  PetscCall(PCSetType(pc, PCCHOLESKY));
  PetscCall(PCFactorSetZeroPivot(pc, 0)); /* PETSc's default limit is absolute, so it would depend on the units */
  PetscCall(MatCreateVecs(whole, &row, &unit));
  PetscCall(VecGetSize(row, &size));
  /* An aggregate that is too small to carry all rigid body motions leaves empty rows. They get a 1 on the diagonal. */
  PetscScalar *diagonal;
  PetscCall(MatGetDiagonal(whole, row));
  PetscCall(VecGetArray(row, &diagonal));
  for (PetscInt i = 0; i < size; i++) diagonal[i] = diagonal[i] == 0;
  PetscCall(VecRestoreArray(row, &diagonal));
  PetscCall(MatSetOption(whole, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE));
  PetscCall(MatDiagonalSet(whole, row, ADD_VALUES));
  PetscCall(PetscMalloc1(size, &columns));
  for (PetscInt i = 0; i < size; i++) columns[i] = i;
  for (PetscInt i = first; i < end; i++) {
    const PetscScalar *values;
    PetscCall(VecZeroEntries(unit));
    PetscCall(VecSetValue(unit, i, 1, INSERT_VALUES));
    PetscCall(VecAssemblyBegin(unit));
    PetscCall(VecAssemblyEnd(unit));
    PetscCall(PCApply(pc, unit, row));
    PetscCall(VecGetArrayRead(row, &values));
    PetscCall(MatSetValues(inverse, 1, &i, size, columns, values, INSERT_VALUES));
    PetscCall(VecRestoreArrayRead(row, &values));
  }
  PetscCall(PetscFree(columns));
  PetscCall(VecDestroy(&unit));
  PetscCall(VecDestroy(&row));
  PetscCall(PCDestroy(&pc));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode invert_last_level(Multigrid *multigrid, Mat matrix) {
  PetscFunctionBeginUser;
  const Level *level = last_level(multigrid);
  const PetscInt size = (PetscInt)level->size, rows = level->layout.pattern.owned_count;
  PetscInt first, end;
  IS all;
  Mat *whole, inverse;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, rows > 0 ? size : 0, 0, 1, &all));
  PetscCall(MatCreateSubMatrices(matrix, 1, &all, &all, MAT_INITIAL_MATRIX, &whole));
  PetscCall(MatCreate(level->layout.comm, &inverse));
  PetscCall(MatSetSizes(inverse, rows, rows, size, size));
  PetscCall(MatSetType(inverse, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(inverse, size, NULL));
  PetscCall(MatMPIAIJSetPreallocation(inverse, rows, NULL, size - rows, NULL));
  if (rows > 0) PetscCall(fill_rows(*whole, first, end, inverse));
  PetscCall(MatAssemblyBegin(inverse, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(inverse, MAT_FINAL_ASSEMBLY));
  /* The inverse is kept in FP64. A weakly supported body responds so strongly to its uniform mode that FP32 would lose
   * the other modes. */
  PetscCall(sparse_create(inverse, &level->layout, FP64, &multigrid->inverse));
  PetscCall(MatDestroy(&inverse));
  PetscCall(MatDestroySubMatrices(1, &whole));
  PetscCall(ISDestroy(&all));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_on_host(KSP ksp, Level *level) {
  PetscFunctionBeginUser;
  const size_t count = local_length(&level->layout);
  Mat matrix;
  Vec rhs, solution;
  PetscScalar *values;
  float *singles;
  PetscCall(KSPGetOperators(ksp, &matrix, NULL));
  PetscCall(MatCreateVecs(matrix, &solution, &rhs));
  PetscCall(PetscMalloc1(count, &singles));
  PetscCall(memory_transfer(level->layout.device, singles, level->rhs.singles, count * sizeof *singles));
  PetscCall(VecGetArray(rhs, &values));
  for (size_t i = 0; i < count; i++) values[i] = singles[i];
  PetscCall(VecRestoreArray(rhs, &values));
  PetscCall(KSPSolve(ksp, rhs, solution));
  PetscCall(VecGetArray(solution, &values));
  for (size_t i = 0; i < count; i++) singles[i] = (float)values[i];
  PetscCall(VecRestoreArray(solution, &values));
  PetscCall(memory_transfer(level->layout.device, level->solution.singles, singles, count * sizeof *singles));
  PetscCall(PetscFree(singles));
  PetscCall(VecDestroy(&rhs));
  PetscCall(VecDestroy(&solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_last_level(Multigrid *multigrid) {
  PetscFunctionBeginUser;
  Level *level = last_level(multigrid);
  if (multigrid->on_host) PetscFunctionReturn(solve_on_host(multigrid->on_host, level));
  if (sparse_exists(&multigrid->inverse))
    PetscFunctionReturn(
        sparse_multiply(&multigrid->inverse, &level->rhs, SPARSE_ASSIGN, (StepArgs){.next = level->solution.singles}));
  PetscCall(level_presmooth(level));
  PetscCall(level_postsmooth(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}
