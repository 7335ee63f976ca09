/* Each row of blocks is computed on its own: first that row of P^T A, and then its product with P.
 *
 * A rank fetches the rows of A and P that its rows of the product need. So nothing is summed across ranks. */
#include "solver/galerkin.h"
#include "device/portable.h"

/* PETSc's compressed rows, seen as dense blocks. The rows of a block follow each other, and have the same columns. */
typedef struct {
  Mat matrix;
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
  Mat *parts[2]; /* on several ranks, those of A and P that this rank needs */
  Blocks a, p;
  PetscInt fine_count, coarse_count; /* of blocks */
  PetscInt first, own_count;         /* this rank's rows of blocks in the product */
  /* The blocks in column first + c of P are in the rows p_rows[p_start[c] .. p_start[c + 1]], from the entries
   * p_entries. */
  PetscInt *p_start, *p_rows, *p_entries;
} Factors;

static bool has_dense_blocks(const Blocks *blocks) {
  const PetscInt *start = blocks->start, *columns = blocks->columns;
  bool has = true;
  if (blocks->rows % blocks->height) return false;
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
  *blocks = (Blocks){.matrix = matrix, .height = (int)height, .width = (int)width};
  PetscCall(MatGetRowIJ(matrix, 0, PETSC_FALSE, PETSC_FALSE, &blocks->rows, &blocks->start, &blocks->columns, &done));
  PetscCall(MatSeqAIJGetArrayRead(matrix, &blocks->values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode close_blocks(Blocks *blocks) {
  PetscFunctionBeginUser;
  Mat matrix = blocks->matrix;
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
      PetscCalloc3(factors->own_count + 2, &factors->p_start, count, &factors->p_rows, count, &factors->p_entries));
  PetscInt *next = factors->p_start + 1; /* ends as the start of the following column */
  for (int is_filling = 0; is_filling < 2; is_filling++) {
    for (PetscInt row = 0; row < p->rows; row += p->height)
      for (PetscInt k = p->start[row]; k < p->start[row + 1]; k += p->width) {
        const PetscInt column = p->columns[k] / p->width - factors->first;
        if (column < 0 || column >= factors->own_count) continue;
        const PetscInt place = next[column + !is_filling]++;
        if (is_filling) factors->p_rows[place] = row, factors->p_entries[place] = k;
      }
    for (PetscInt column = 0; column < factors->own_count && !is_filling; column++) next[column + 1] += next[column];
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The rows of P that are this rank's, or have an entry in its columns. */
static PetscErrorCode find_rows_of_own_columns(Mat p, IS *rows) {
  PetscFunctionBeginUser;
  Mat transpose, merged;
  PetscCall(MatTranspose(p, MAT_INITIAL_MATRIX, &transpose));
  PetscCall(MatMPIAIJGetLocalMatMerge(transpose, MAT_INITIAL_MATRIX, rows, &merged));
  PetscCall(MatDestroy(&merged));
  PetscCall(MatDestroy(&transpose));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode fetch_parts(Mat a, Mat p, Mat *parts[2]) {
  PetscFunctionBeginUser;
  IS rows, all_columns;
  PetscInt columns;
  PetscCall(find_rows_of_own_columns(p, &rows));
  PetscCall(MatIncreaseOverlap(a, 1, &rows, 1));
  PetscCall(ISSort(rows));
  PetscCall(MatGetSize(p, NULL, &columns));
  PetscCall(ISCreateStride(PETSC_COMM_SELF, columns, 0, 1, &all_columns));
  PetscCall(ISSetIdentity(all_columns));
  PetscCall(MatCreateSubMatrices(a, 1, &rows, &rows, MAT_INITIAL_MATRIX, &parts[0]));
  PetscCall(MatCreateSubMatrices(p, 1, &rows, &all_columns, MAT_INITIAL_MATRIX, &parts[1]));
  PetscCall(ISDestroy(&rows));
  PetscCall(ISDestroy(&all_columns));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool is_distributed(Mat matrix) {
  int ranks;
  MPI_Comm_size(PetscObjectComm((PetscObject)matrix), &ranks);
  return ranks > 1;
}

/* The sizes of the blocks in use, of the fine and of the coarse level. Any matrix has dense blocks of size 1. */
#define BLOCK_SIZES(X) X(1, 1) X(2, 3) X(3, 3) X(3, 6) X(6, 6)
enum { LARGEST_BLOCK = 6 };

static PetscErrorCode open_factors(Mat product, Factors *factors) {
  PetscFunctionBeginUser;
  Mat a, p;
  PetscInt fine, coarse, columns, first, end;
  *factors = (Factors){0};
  PetscCall(MatProductGetMats(product, &a, &p, NULL));
  PetscCall(MatGetOwnershipRangeColumn(p, &first, &end));
  PetscCall(MatGetBlockSizes(p, &fine, &coarse));
  PetscCall(MatGetSize(p, NULL, &columns));
  if (is_distributed(a)) PetscCall(fetch_parts(a, p, factors->parts));
  PetscCall(open_blocks(factors->parts[0] ? *factors->parts[0] : a, fine, fine, &factors->a));
  PetscCall(open_blocks(factors->parts[1] ? *factors->parts[1] : p, fine, coarse, &factors->p));
#define OR_SIZES_ARE(height, width) || (fine == (height) && coarse == (width))
  if (!(false BLOCK_SIZES(OR_SIZES_ARE)) || !has_dense_blocks(&factors->a) || !has_dense_blocks(&factors->p))
    factors->a.height = factors->a.width = factors->p.height = factors->p.width = 1;
  factors->fine_count = factors->p.rows / factors->p.height;
  factors->coarse_count = columns / factors->p.width;
  factors->first = first / factors->p.width;
  factors->own_count = (end - first) / factors->p.width;
  PetscCall(list_columns_of_p(factors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode close_factors(Factors *factors) {
  PetscFunctionBeginUser;
  PetscCall(close_blocks(&factors->a));
  PetscCall(close_blocks(&factors->p));
  for (int k = 0; k < 2 && factors->parts[k]; k++) PetscCall(MatDestroySubMatrices(1, &factors->parts[k]));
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

/* lengths[0] counts the entries in this rank's own columns, and lengths[1] the others. */
static void note_lengths(const Factors *factors, PetscInt row, const RowSum *sum, PetscInt *lengths[2]) {
  const int size = factors->p.width;
  for (PetscInt k = 0; k < sum->count; k++) {
    const PetscInt column = sum->columns[k] - factors->first;
    for (int i = 0; i < size; i++) lengths[column < 0 || column >= factors->own_count][row * size + i] += size;
  }
}

/* Finds only the lengths of the product's rows if `lengths` is given, and otherwise stores them. Each thread's arrays
 * have room for a dense row, but only the pages that it touches take memory. */
static PetscErrorCode multiply(Mat product, PetscInt *lengths[2]) {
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
    for (PetscInt row = 0; row < factors.own_count; row++) {
      if (failure) continue;
      RowSum sums[2] = {{0, indices, indices + count, numbers},
                        {0, indices + 2 * count, indices + 3 * count, numbers + block_numbers}};
#define MULTIPLY_ROW(height, width)                                                                                    \
  if (fine == (height) && coarse == (width))                                                                           \
    lengths ? multiply_row(&factors, row, height, width, 0, sums)                                                      \
            : multiply_row(&factors, row, height, width, width, sums);
      BLOCK_SIZES(MULTIPLY_ROW)
      if (lengths) note_lengths(&factors, row, &sums[1], lengths);
      if (!lengths)
        failure = (int)store_row(product, factors.first + row, coarse, &sums[1], indices + 4 * count,
                                 numbers + 2 * block_numbers);
      clear(&sums[0]);
      clear(&sums[1]);
    }
    free(indices);
    free(numbers);
  }
  PetscCall(close_factors(&factors));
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
  PetscInt size, block_size, *lengths[2];
  PetscCall(MatProductGetMats(product, NULL, &p, NULL));
  PetscCall(MatGetLocalSize(p, NULL, &size));
  PetscCall(MatGetBlockSizes(p, NULL, &block_size));
  PetscCall(PetscCalloc2(size, &lengths[0], size, &lengths[1]));
  PetscCall(multiply(product, lengths));
  PetscCall(MatSetSizes(product, size, size, PETSC_DETERMINE, PETSC_DETERMINE));
  PetscCall(MatSetBlockSize(product, block_size));
  PetscCall(MatSetType(product, MATAIJ));
  PetscCall(MatSeqAIJSetPreallocation(product, 0, lengths[0]));
  PetscCall(MatMPIAIJSetPreallocation(product, 0, lengths[0], 0, lengths[1]));
  PetscCall(PetscFree2(lengths[0], lengths[1]));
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
  PetscCall(MatCreate(PetscObjectComm((PetscObject)product), &plain));
  PetscCall(MatSetSizes(plain, 0, 0, 0, 0));
  PetscCall(MatSetType(plain, MATAIJ));
  PetscCall(MatGetOperation(plain, MATOP_PRODUCTSETFROMOPTIONS, &choose));
  PetscCall(MatDestroy(&plain));
  PetscFunctionReturn(((PetscErrorCode(*)(Mat))choose)(product));
}

/* PETSc calls the operation if both factors have the same one. Otherwise it looks for a function of this name. */
PetscErrorCode use_threaded_galerkin_products(Mat matrix) {
  PetscFunctionBeginUser;
  PetscCall(MatSetOperation(matrix, MATOP_PRODUCTSETFROMOPTIONS, (void (*)(void))choose_algorithm));
  PetscCall(PetscObjectComposeFunction((PetscObject)matrix,
                                       is_distributed(matrix) ? "MatProductSetFromOptions_mpiaij_mpiaij_C"
                                                              : "MatProductSetFromOptions_seqaij_seqaij_C",
                                       choose_algorithm));
  PetscFunctionReturn(PETSC_SUCCESS);
}
