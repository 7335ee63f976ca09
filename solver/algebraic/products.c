#include "solver/algebraic/products.h"
#include "device/memory.h"
#include "host/wide_vectors.h"
#include "solver/algebraic/row_exchange.h"

typedef struct {
  const BlockMatrix *left, *right;
  ForeignColumns foreign; /* of the left factor */
  BlockMatrix fetched;    /* the right factor's rows for those */
} Factors;

PORTABLE_INLINE void add_block_product(int height, int inner, int width, const double *restrict left,
                                       const double *restrict right, double *restrict sum) {
  UNROLLED_FOR (i, height) {
#pragma omp simd
    for (int j = 0; j < width; j++) {
      double entry = sum[i * width + j];
      UNROLLED_FOR (k, inner) entry += left[i * inner + k] * right[k * width + j];
      sum[i * width + j] = entry;
    }
  }
}

/* With a height of 0, it only finds the columns. */
PORTABLE_INLINE void multiply_row(const Factors *factors, PetscInt row, int height, int inner, int width, RowSum *sum) {
  const BlockMatrix *left = factors->left;
  RowSum local = *sum; /* the compiler knows that no store changes a local copy */
  for (int64_t k = left->start[row]; k < left->start[row + 1]; k++) {
    const PetscInt place = local_column(&factors->foreign, left->column[k]), own = left->columns.count;
    const BlockMatrix *right = place < own ? factors->right : &factors->fetched;
    const int64_t *start = &right->start[place < own ? place : place - own];
    for (int64_t m = start[0], end = start[1]; m < end; m++) {
      const size_t target = place_in_row(&local, right->column[m]);
      if (height)
        add_block_product(height, inner, width, &left->values[k * height * inner], &right->values[m * inner * width],
                          &local.values[target * height * width]);
    }
  }
  *sum = local;
}

/* The sizes that get code of their own. A node has 1, 2 or 3 unknowns, or 3 or 6 rigid motions. */
#define BLOCK_SIZES(X) X(1, 1, 1) X(2, 2, 2) X(2, 2, 3) X(3, 2, 3) X(3, 3, 3) X(3, 3, 6) X(6, 3, 6) X(6, 6, 6)

WIDE_VECTORS static void build_row(const void *context, PetscInt row, RowSum *sum) {
  const Factors *factors = context;
  const int height = factors->left->height, inner = factors->left->width, width = factors->right->width;
#define MULTIPLY_IF_SIZES_ARE(h, k, w)                                                                                 \
  else if (height == (h) && inner == (k) && width == (w)) multiply_row(factors, row, h, k, w, sum);
  if (!sum->values) multiply_row(factors, row, 0, 0, 0, sum);
  BLOCK_SIZES(MULTIPLY_IF_SIZES_ARE)
  else assert(false);
}

PetscErrorCode block_matrix_multiply(const BlockMatrix *left, const BlockMatrix *right, BlockMatrix *product) {
  PetscFunctionBeginUser;
  Factors factors = {.left = left, .right = right};
  PetscCall(find_foreign_columns(left, &factors.foreign));
  PetscCall(fetch_rows(right, factors.foreign.count, factors.foreign.numbers, &factors.fetched));
  *product = (BlockMatrix){left->comm, left->height, right->width, .rows = left->rows, .columns = right->columns};
  PetscCall(block_matrix_build(build_row, &factors, product));
  PetscCall(block_matrix_destroy(&factors.fetched));
  PetscCall(PetscFree(factors.foreign.numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode block_matrix_transpose(const BlockMatrix *matrix, BlockMatrix *transpose) {
  PetscFunctionBeginUser;
  ForeignColumns foreign;
  int64_t *next, *origins;
  PetscCall(find_foreign_columns(matrix, &foreign));
  const PetscInt rows = matrix->columns.count + foreign.count;
  const int64_t count = matrix->start[matrix->rows.count];
  const int height = matrix->height, width = matrix->width;
  *transpose = (BlockMatrix){matrix->comm, width, height, .rows.count = rows, .columns = matrix->rows};
  PetscCall(memory_allocate(ON_HOST, ((size_t)rows + 1) * sizeof *transpose->start, &transpose->start));
  for (int64_t k = 0; k < count; k++) transpose->start[local_column(&foreign, matrix->column[k]) + 1]++;
  PetscCall(block_matrix_allocate(transpose));
  PetscCall(PetscMalloc2(rows, &next, count, &origins));
  PetscCall(PetscArraycpy(next, transpose->start, rows));
  for (PetscInt row = 0; row < matrix->rows.count; row++)
    for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++) {
      const int64_t place = next[local_column(&foreign, matrix->column[k])]++;
      transpose->column[place] = matrix->rows.first + row;
      origins[place] = k;
    }
#pragma omp parallel for
  for (int64_t k = 0; k < count; k++)
    for (int i = 0; i < height; i++)
      for (int j = 0; j < width; j++)
        block_at(transpose, k)[j * height + i] = block_at(matrix, origins[k])[i * width + j];
  PetscCall(PetscFree2(next, origins));
  PetscCall(add_rows_to_owners(matrix->columns, foreign.numbers, transpose));
  PetscCall(PetscFree(foreign.numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode galerkin_product(const BlockMatrix *restriction, const BlockMatrix *matrix,
                                const BlockMatrix *interpolation, BlockMatrix *coarse) {
  PetscFunctionBeginUser;
  BlockMatrix applied;
  PetscCall(block_matrix_multiply(matrix, interpolation, &applied));
  PetscCall(block_matrix_multiply(restriction, &applied, coarse));
  PetscCall(block_matrix_destroy(&applied));
  PetscFunctionReturn(PETSC_SUCCESS);
}
