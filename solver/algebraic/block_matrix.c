#include "solver/algebraic/block_matrix.h"
#include "device/memory.h"

PetscErrorCode share_create(MPI_Comm comm, PetscInt count, Share *share) {
  PetscFunctionBeginUser;
  share->count = count;
  PetscCallMPI(MPI_Scan(&count, &share->first, 1, MPIU_INT, MPI_SUM, comm));
  share->first -= count;
  PetscCallMPI(MPI_Allreduce(&count, &share->total, 1, MPIU_INT, MPI_SUM, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_allocate(BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  for (PetscInt row = 0; row < matrix->rows.count; row++) matrix->start[row + 1] += matrix->start[row];
  const size_t count = (size_t)matrix->start[matrix->rows.count];
  PetscCall(memory_allocate(ON_HOST, count * sizeof *matrix->column, &matrix->column));
  PetscCall(memory_allocate(ON_HOST, count * block_size(matrix) * sizeof *matrix->values, &matrix->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each thread's arrays have room for a dense row, but only the pages that it touches take memory. */
static PetscErrorCode visit_rows(RowBuilder *build_row, const void *context, bool only_counts, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  bool has_memory = true;
#pragma omp parallel reduction(&& : has_memory)
  {
    int32_t *places = calloc((size_t)matrix->columns.total + 1, sizeof *places);
    PetscInt *counted = calloc((size_t)matrix->columns.total + 1, sizeof *counted);
    has_memory = places && counted;
#pragma omp for schedule(dynamic, 8 + matrix->rows.count / 1024)
    for (PetscInt row = 0; row < matrix->rows.count; row++) {
      if (!has_memory) continue;
      RowSum sum = {0, places, counted, NULL};
      if (!only_counts && matrix->start[row + 1] == matrix->start[row]) continue;
      if (!only_counts) {
        sum.column = &matrix->column[matrix->start[row]];
        sum.values = block_at(matrix, matrix->start[row]);
      }
      build_row(context, row, &sum);
      if (only_counts) matrix->start[row + 1] = sum.count;
      for (int32_t k = 0; k < sum.count; k++) places[sum.column[k]] = 0;
    }
    free(places);
    free(counted);
  }
  PetscCheck(has_memory, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory for a coarse matrix of multigrid");
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_build(RowBuilder *build_row, const void *context, BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  PetscCall(memory_allocate(ON_HOST, ((size_t)matrix->rows.count + 1) * sizeof *matrix->start, &matrix->start));
  PetscCall(visit_rows(build_row, context, true, matrix));
  PetscCall(block_matrix_allocate(matrix));
  PetscCall(visit_rows(build_row, context, false, matrix));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_destroy(BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  void *arrays[] = {&matrix->start, &matrix->column, &matrix->values};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) PetscCall(memory_free(ON_HOST, arrays[a]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode find_foreign_columns(const BlockMatrix *matrix, ForeignColumns *foreign) {
  PetscFunctionBeginUser;
  const int64_t count = matrix->columns.count == matrix->columns.total ? 0 : matrix->start[matrix->rows.count];
  *foreign = (ForeignColumns){.own = matrix->columns};
  for (int64_t k = 0; k < count; k++) foreign->count += !share_has(foreign->own, matrix->column[k]);
  PetscCall(PetscMalloc1(foreign->count + 1, &foreign->numbers));
  for (int64_t k = 0, next = 0; k < count; k++)
    if (!share_has(foreign->own, matrix->column[k])) foreign->numbers[next++] = matrix->column[k];
  PetscCall(PetscSortRemoveDupsInt(&foreign->count, foreign->numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
