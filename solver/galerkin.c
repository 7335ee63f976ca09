/* Each row of blocks is computed on its own: first that row of P^T A, and then its product with P. */
#include "solver/galerkin.h"
#include "device/portable.h"

/* PETSc's compressed rows, seen as dense blocks. The rows of a block follow each other, and have the same columns. */
typedef struct {
  const PetscInt *start, *columns;
  const PetscScalar *values;
  PetscInt rows;
  int height, width;
} Blocks;

/* The nonzero blocks of a row that is being summed up. */
typedef struct {
  PetscInt count;
  PetscInt *columns;
  PetscInt *places; /* [column]: 1 + its position in `columns`, or 0 */
  double *values;   /* [position][row][column] */
} RowSum;

typedef struct {
  Blocks a, p;
  PetscInt fine_count, coarse_count; /* of blocks */
  /* The blocks in column c of P are in the rows p_rows[p_start[c] .. p_start[c + 1]], from the entries p_entries. */
  PetscInt *p_start, *p_rows, *p_entries;
} Factors;

static bool has_dense_blocks(const Blocks *blocks) {
  const PetscInt *start = blocks->start, *columns = blocks->columns;
  bool has = true;
#pragma omp parallel for reduction(&& : has)
  for (PetscInt row = 0; row < blocks->rows; row++) {
    const PetscInt lead = row - row % blocks->height, length = start[lead + 1] - start[lead];
    has = has && start[row + 1] - start[row] == length && length % blocks->width == 0;
    for (PetscInt k = 0; has && k < length; k += blocks->width) {
      const PetscInt first = columns[start[lead] + k];
      has = first % blocks->width == 0 && columns[start[row] + k] == first &&
            columns[start[row] + k + blocks->width - 1] == first + blocks->width - 1;
    }
  }
  return has;
}

static PetscErrorCode open_blocks(Mat matrix, PetscInt height, PetscInt width, Blocks *blocks) {
  PetscFunctionBeginUser;
  PetscBool done;
  *blocks = (Blocks){.height = (int)height, .width = (int)width};
  PetscCall(MatGetRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &blocks->rows, &blocks->start, &blocks->columns, &done));
  PetscCall(MatSeqAIJGetArrayRead(matrix, &blocks->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode close_blocks(Mat matrix, Blocks *blocks) {
  PetscFunctionBeginUser;
  PetscBool done;
  PetscCall(
      MatRestoreRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &blocks->rows, &blocks->start, &blocks->columns, &done));
  PetscCall(MatSeqAIJRestoreArrayRead(matrix, &blocks->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode list_columns_of_p(Factors *factors) {
  PetscFunctionBeginUser;
  const Blocks *p = &factors->p;
  const PetscInt count = p->start[p->rows] / (p->height * p->width);
  PetscCall(
      PetscCalloc3(factors->coarse_count + 2, &factors->p_start, count, &factors->p_rows, count, &factors->p_entries));
  PetscInt *next = factors->p_start + 1; /* ends as the start of the following column */
  for (PetscInt row = 0; row < p->rows; row += p->height)
    for (PetscInt k = p->start[row]; k < p->start[row + 1]; k += p->width) next[p->columns[k] / p->width + 1]++;
  for (PetscInt column = 0; column < factors->coarse_count; column++) next[column + 1] += next[column];
  for (PetscInt row = 0; row < p->rows; row += p->height)
    for (PetscInt k = p->start[row]; k < p->start[row + 1]; k += p->width) {
      const PetscInt place = next[p->columns[k] / p->width]++;
      factors->p_rows[place] = row;
      factors->p_entries[place] = k;
    }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The sizes of the blocks in use, of the fine and of the coarse level. Any matrix has dense blocks of size 1. */
#define BLOCK_SIZES(X) X(1, 1) X(2, 3) X(3, 3) X(3, 6) X(6, 6)
enum { LARGEST_BLOCK = 6 };

static PetscErrorCode open_factors(Mat product, Factors *factors) {
  PetscFunctionBeginUser;
  Mat a, p;
  PetscInt fine, coarse, columns;
  PetscCall(MatProductGetMats(product, &a, &p, NULL));
  PetscCall(MatGetBlockSizes(p, &fine, &coarse));
  PetscCall(MatGetSize(p, NULL, &columns));
  PetscCall(open_blocks(a, fine, fine, &factors->a));
  PetscCall(open_blocks(p, fine, coarse, &factors->p));
#define OR_SIZES_ARE(height, width) || (fine == (height) && coarse == (width))
  if (!(false BLOCK_SIZES(OR_SIZES_ARE)) || !has_dense_blocks(&factors->a) || !has_dense_blocks(&factors->p))
    factors->a.height = factors->a.width = factors->p.height = factors->p.width = 1;
  factors->fine_count = factors->p.rows / factors->p.height;
  factors->coarse_count = columns / factors->p.width;
  PetscCall(list_columns_of_p(factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode close_factors(Mat product, Factors *factors) {
  PetscFunctionBeginUser;
  Mat a, p;
  PetscCall(MatProductGetMats(product, &a, &p, NULL));
  PetscCall(close_blocks(a, &factors->a));
  PetscCall(close_blocks(p, &factors->p));
  PetscCall(PetscFree3(factors->p_start, factors->p_rows, factors->p_entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds `factor` times a row of blocks to the sum. Entry (i, k) of the factor is factor[i * down + k * across]. With a
 * height of 0, it only notes the columns. */
PORTABLE_INLINE void add_multiple(RowSum *sum, int height, const double *factor, PetscInt down, PetscInt across,
                                  const Blocks *blocks, PetscInt row, int inner, int width) {
  const PetscInt first = blocks->start[row], length = blocks->start[row + 1] - first;
  for (PetscInt entry = first; entry < first + length; entry += width) {
    const PetscInt column = blocks->columns[entry] / width;
    if (!sum->places[column]) {
      if (height) memset(&sum->values[(size_t)sum->count * height * width], 0, sizeof(double) * height * width);
      sum->columns[sum->count] = column;
      sum->places[column] = ++sum->count;
    }
    for (int i = 0; i < height; i++) {
      double *restrict result = &sum->values[((size_t)(sum->places[column] - 1) * height + i) * width];
      double terms[LARGEST_BLOCK] = {0};
      UNROLLED_FOR (k, inner)
        UNROLLED_FOR (j, width) terms[j] += factor[i * down + k * across] * blocks->values[entry + k * length + j];
      UNROLLED_FOR (j, width) result[j] += terms[j];
    }
  }
}

static void clear(RowSum *sum) {
  while (sum->count > 0) sum->places[sum->columns[--sum->count]] = 0;
}

/* sums[0] becomes the row of P^T A, and sums[1] that of the product. `height` is `coarse`, or 0 for the pattern. */
PORTABLE_INLINE void multiply_row(const Factors *factors, PetscInt row, int fine, int coarse, int height,
                                  RowSum sums[2]) {
  const Blocks *p = &factors->p;
  for (PetscInt k = factors->p_start[row]; k < factors->p_start[row + 1]; k++) {
    const PetscInt fine_row = factors->p_rows[k];
    add_multiple(&sums[0], height, &p->values[factors->p_entries[k]], 1, p->start[fine_row + 1] - p->start[fine_row],
                 &factors->a, fine_row, fine, fine);
  }
  for (PetscInt k = 0; k < sums[0].count; k++)
    add_multiple(&sums[1], height, &sums[0].values[(size_t)k * height * fine], fine, 1, p, sums[0].columns[k] * fine,
                 fine, coarse);
}

static int compare_indices(const void *a, const void *b) {
  return (*(const PetscInt *)a > *(const PetscInt *)b) - (*(const PetscInt *)a < *(const PetscInt *)b);
}

/* PETSc takes sorted columns fastest. `columns` and `values` have room for one row of the matrix. */
static PetscErrorCode store_row(Mat product, PetscInt row, int size, RowSum *sum, PetscInt *columns, double *values) {
  PetscErrorCode code = PETSC_SUCCESS;
  qsort(sum->columns, (size_t)sum->count, sizeof *sum->columns, compare_indices);
  for (int i = 0; i < size && !code; i++) {
    for (PetscInt k = 0; k < sum->count; k++)
      for (int j = 0; j < size; j++) {
        columns[k * size + j] = sum->columns[k] * size + j;
        values[k * size + j] = sum->values[((size_t)(sum->places[sum->columns[k]] - 1) * size + i) * size + j];
      }
#pragma omp critical
    code = MatSetValues(product, 1, &(PetscInt){row * size + i}, sum->count * size, columns, values, INSERT_VALUES);
  }
  return code;
}

/* Finds only the lengths of the product's rows if `lengths` is given, and otherwise stores them. Each thread's arrays
 * have room for a dense row, but only the pages that it touches take memory. */
static PetscErrorCode multiply(Mat product, PetscInt *lengths) {
  PetscFunctionBeginUser;
  Factors factors;
  PetscCall(open_factors(product, &factors));
  const int fine = factors.p.height, coarse = factors.p.width;
  const size_t count = (size_t)PetscMax(factors.fine_count, factors.coarse_count) + 1;
  int failure = 0;
#pragma omp parallel reduction(| : failure)
  {
    PetscInt *indices = calloc((4 + LARGEST_BLOCK) * count, sizeof *indices);
    double *numbers = calloc((2 * (size_t)coarse + 1) * coarse * count, sizeof *numbers);
    const size_t block_numbers = (size_t)coarse * coarse * count;
    if (!indices || !numbers) failure = PETSC_ERR_MEM;
#pragma omp for schedule(dynamic, 16)
    for (PetscInt row = 0; row < factors.coarse_count; row++) {
      if (failure) continue;
      RowSum sums[2] = {{0, indices, indices + count, numbers},
                        {0, indices + 2 * count, indices + 3 * count, numbers + block_numbers}};
#define MULTIPLY_ROW(height, width)                                                                                    \
  if (fine == (height) && coarse == (width))                                                                           \
    lengths ? multiply_row(&factors, row, height, width, 0, sums)                                                      \
            : multiply_row(&factors, row, height, width, width, sums);
      BLOCK_SIZES(MULTIPLY_ROW)
      for (int i = 0; lengths && i < coarse; i++) lengths[row * coarse + i] = sums[1].count * coarse;
      if (!lengths)
        failure = (int)store_row(product, row, coarse, &sums[1], indices + 4 * count, numbers + 2 * block_numbers);
      clear(&sums[0]);
      clear(&sums[1]);
    }
    free(indices);
    free(numbers);
  }
  PetscCall(close_factors(product, &factors));
  PetscCheck(!failure, PETSC_COMM_SELF, PETSC_ERR_MEM, "out of memory for a coarse matrix of multigrid");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fill_product(Mat product) {
  PetscFunctionBeginUser;
  PetscCall(multiply(product, NULL));
  PetscCall(MatAssemblyBegin(product, MAT_FINAL_ASSEMBLY));
  PetscCall(MatAssemblyEnd(product, MAT_FINAL_ASSEMBLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode allocate_product(Mat product) {
  PetscFunctionBeginUser;
  Mat p;
  PetscInt size, block_size, *lengths;
  PetscCall(MatProductGetMats(product, NULL, &p, NULL));
  PetscCall(MatGetSize(p, NULL, &size));
  PetscCall(MatGetBlockSizes(p, NULL, &block_size));
  PetscCall(PetscMalloc1(size, &lengths));
  PetscCall(multiply(product, lengths));
  PetscCall(MatSetSizes(product, size, size, size, size));
  PetscCall(MatSetBlockSize(product, block_size));
  PetscCall(MatSetType(product, MATSEQAIJ));
  PetscCall(MatSeqAIJSetPreallocation(product, 0, lengths));
  PetscCall(PetscFree(lengths));
  PetscCall(MatSetOperation(product, MATOP_PRODUCTNUMERIC, (void (*)(void))fill_product));
  PetscCall(use_threaded_galerkin_products(product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Other kinds of product are left to the function that a plain matrix has. */
static PetscErrorCode choose_algorithm(Mat product) {
  PetscFunctionBeginUser;
  MatProductType type;
  PetscCall(MatProductGetType(product, &type));
  if (type == MATPRODUCT_PtAP)
    PetscFunctionReturn(MatSetOperation(product, MATOP_PRODUCTSYMBOLIC, (void (*)(void))allocate_product));
  Mat plain;
  void (*choose)(void);
  PetscCall(MatCreateSeqAIJ(PETSC_COMM_SELF, 0, 0, 0, NULL, &plain));
  PetscCall(MatGetOperation(plain, MATOP_PRODUCTSETFROMOPTIONS, &choose));
  PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(((PetscErrorCode(*)(Mat))choose)(product));
}

/* PETSc calls the operation if both factors have the same one. Otherwise it looks for a function of this name. */
PetscErrorCode use_threaded_galerkin_products(Mat matrix) {
  PetscFunctionBeginUser;
  PetscCall(MatSetOperation(matrix, MATOP_PRODUCTSETFROMOPTIONS, (void (*)(void))choose_algorithm));
  PetscCall(
      PetscObjectComposeFunction((PetscObject)matrix, "MatProductSetFromOptions_seqaij_seqaij_C", choose_algorithm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
