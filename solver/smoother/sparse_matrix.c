#include "solver/smoother/sparse_matrix.h"
#include "device/memory.h"

enum { WARP = 32, ENTRIES_PER_LANE = 4 };

PetscErrorCode sparse_create(Mat matrix, const GhostLayout *columns, Precision precision, SparseMatrix *sparse) {
  PetscFunctionBeginUser;
  PetscInt first, end, *numbers;
  MatInfo info;
  PetscCall(MatGetOwnershipRange(matrix, &first, &end));
  PetscCall(MatGetInfo(matrix, MAT_LOCAL, &info));
  const size_t rows = (size_t)(end - first), count = (size_t)info.nz_used, value_bytes = count * entry_bytes(precision);
  int64_t *start;
  int32_t *local;
  void *values;
  PetscCall(memory_allocate(ON_HOST, (rows + 1) * sizeof *start, &start));
  PetscCall(PetscMalloc1(count, &numbers));
  PetscCall(memory_allocate(ON_HOST, value_bytes, &values));
  for (size_t row = 0; row < rows; row++) {
    PetscInt length;
    const PetscInt *row_numbers;
    const PetscScalar *row_values;
    PetscCall(MatGetRow(matrix, first + (PetscInt)row, &length, &row_numbers, &row_values));
    for (PetscInt k = 0; k < length; k++) {
      numbers[start[row] + k] = row_numbers[k];
      store_entry(precision, values, (size_t)(start[row] + k), row_values[k]);
    }
    start[row + 1] = start[row] + length;
    PetscCall(MatRestoreRow(matrix, first + (PetscInt)row, &length, &row_numbers, &row_values));
  }

  SparseArgs *args = &sparse->args;
  *args =
      (SparseArgs){.row_count = (int32_t)rows, .lanes = 1, .start = start, .precision = precision, .values = values};
  while (args->lanes < WARP && rows * args->lanes * ENTRIES_PER_LANE < count) args->lanes *= 2;
  PetscCall(memory_move(columns->device, (rows + 1) * sizeof *start, &args->start));
  PetscCall(memory_move(columns->device, value_bytes, &args->values));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *local, &local));
  PetscCall(remote_entries_create(columns, count, numbers, local, &sparse->columns));
  PetscCall(PetscFree(numbers));
  args->columns = local;
  PetscCall(memory_move(columns->device, count * sizeof *local, &args->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_destroy(SparseMatrix *sparse) {
  PetscFunctionBeginUser;
  void *arrays[] = {&sparse->args.start, &sparse->args.columns, &sparse->args.values};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_free(sparse->columns.layout.device, arrays[a]));
  PetscCall(remote_entries_destroy(&sparse->columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_multiply(SparseMatrix *sparse, const GhostedVector *x, SparseResult result, StepArgs step) {
  PetscFunctionBeginUser;
  PetscCall(remote_entries_gather(&sparse->columns, x));
  SparseArgs args = sparse->args;
  args.x = remote_entries_array(&sparse->columns, x);
  args.result = result;
  args.step = step;
  const size_t rows = (size_t)args.row_count;
  const LaunchShape shape = {(rows * args.lanes + SPARSE_THREADS - 1) / SPARSE_THREADS, SPARSE_THREADS, 0};
  if (x->layout->device == ON_GPU)
    PetscCall(gpu_launch(LAUNCH_SITE, GPU_KERNEL(sparse_kernel), shape, (void *[]){&args}));
  else
    for (size_t row = 0; row < rows; row++) finish_row(&args, row, partial_product(&args, row, 0, 1));
  PetscFunctionReturn(PETSC_SUCCESS);
}
