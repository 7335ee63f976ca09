#include "solver/smoother/sparse_matrix.h"
#include "device/memory.h"

#include "host/wide_vectors.h"

enum { WARP = 32, ENTRIES_PER_LANE = 4, BLOCKS_AT_A_TIME = 64 };

static PetscErrorCode reach_columns(const ForeignColumns *foreign, int width, const GhostLayout *columns,
                                    RemoteEntries *remote) {
  PetscFunctionBeginUser;
  const PetscInt count = foreign->count * width;
  PetscInt *wanted;
  int32_t *places; /* they follow the owned entries in order, as local_column has them */
  PetscCall(PetscMalloc2(count, &wanted, count, &places));
  for (PetscInt k = 0; k < count; k++) wanted[k] = foreign->numbers[k / width] * width + k % width;
  PetscCall(remote_entries_create(columns, (size_t)count, wanted, places, remote));
  PetscCall(PetscFree2(wanted, places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode sparse_create(const BlockMatrix *matrix, const GhostLayout *columns, Precision precision,
                             SparseMatrix *sparse) {
  PetscFunctionBeginUser;
  const int height = matrix->height, width = matrix->width;
  const size_t rows = (size_t)matrix->rows.count, count = (size_t)matrix->start[rows];
  const size_t value_bytes = count * block_size(matrix) * entry_bytes(precision);
  ForeignColumns foreign;
  int32_t *local;
  void *values;
  PetscCall(find_foreign_columns(matrix, &foreign));
  PetscCall(reach_columns(&foreign, width, columns, &sparse->columns));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *local, &local));
  PetscCall(memory_allocate(ON_HOST, value_bytes, &values));
#pragma omp parallel for schedule(dynamic, 8 + rows / 1024)
  for (size_t row = 0; row < rows; row++) {
    const int64_t first = matrix->start[row], end = matrix->start[row + 1];
    size_t next = (size_t)first * height * width;
    for (int64_t k = first; k < end; k++) local[k] = (int32_t)local_column(&foreign, matrix->column[k]) * width;
    for (int i = 0; i < height; i++)
      for (int64_t k = first; k < end; k++)
        for (int j = 0; j < width; j++) store_entry(precision, values, next++, block_at(matrix, k)[i * width + j]);
  }
  PetscCall(PetscFree(foreign.numbers));

  SparseArgs *args = &sparse->args;
  *args = (SparseArgs){(int32_t)rows,          height,          width, .lanes = 1, .columns = local,
                       .precision = precision, .values = values};
  while (args->lanes < height || (args->lanes < WARP && rows * args->lanes * ENTRIES_PER_LANE < count * width))
    args->lanes *= 2;
  PetscCall(memory_clone(columns->device, matrix->start, (rows + 1) * sizeof *matrix->start, &args->start));
  PetscCall(memory_move(columns->device, value_bytes, &args->values));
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

/* Gathers the entries of x, so that each row is a plain dot product. */
PORTABLE_INLINE void multiply_rows(const SparseArgs *args, int height, int width) {
  for (size_t row = 0; row < (size_t)args->row_count; row++) {
    const int64_t first = args->start[row];
    const int length = (int)(args->start[row + 1] - first);
    const float *values = (const float *)args->values + first * height * width;
    float sums[LARGEST_BLOCK] = {0}, x[BLOCKS_AT_A_TIME * LARGEST_BLOCK];
    for (int done = 0; done < length; done += BLOCKS_AT_A_TIME) {
      const int count = PetscMin(BLOCKS_AT_A_TIME, length - done);
      for (int k = 0; k < count; k++)
        memcpy(&x[k * width], &args->x[args->columns[first + done + k]], width * sizeof *x);
      UNROLLED_FOR (i, height) {
        const float *entries = &values[(ptrdiff_t)(i * length + done) * width];
        float sum = 0;
        _Pragma("omp simd reduction(+ : sum)") for (int k = 0; k < count * width; k++) sum += entries[k] * x[k];
        sums[i] += sum;
      }
    }
    UNROLLED_FOR (i, height) finish_row(args, row * height + i, sums[i]);
  }
}

WIDE_VECTORS static void multiply_on_host(const SparseArgs *shared_args) {
  const SparseArgs args = *shared_args; /* the compiler knows that no store changes a local copy */
#define MULTIPLY_IF_SIZES_ARE(h, w) else if (args.height == (h) && args.width == (w)) multiply_rows(&args, h, w);
  if (args.precision == FP64)
    for (size_t row = 0; row < (size_t)args.row_count; row++)
      finish_row(&args, row, (float)fp64_product(&args, row, 0, 1));
  SPARSE_BLOCK_SIZES(MULTIPLY_IF_SIZES_ARE)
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
    multiply_on_host(&args);
  PetscFunctionReturn(PETSC_SUCCESS);
}
