/* A distributed sparse matrix of small dense blocks, on the host. A block couples two nodes, each with all of its
 * unknowns. The work on it is divided among the threads by rows, so no result depends on their number. */
#pragma once
#include <petscsys.h>
#include <stdbool.h>

/* The stretch of some numbers that this rank owns. The stretches follow the order of the ranks. */
typedef struct {
  PetscInt first, count, total;
} Share;

/* Collective. */
PetscErrorCode share_create(MPI_Comm comm, PetscInt count, Share *share);
static inline bool share_has(Share share, PetscInt number) {
  return number >= share.first && number < share.first + share.count;
}

enum { LARGEST_BLOCK = 6 };

/* Rows and columns count blocks. The blocks of a row are in no particular order. */
typedef struct {
  MPI_Comm comm;
  int height, width; /* of a block */
  Share rows, columns;
  int64_t *start;   /* [row + 1] */
  PetscInt *column; /* [block]: its global number */
  double *values;   /* [block][height][width] */
} BlockMatrix;

static inline int block_size(const BlockMatrix *matrix) { return matrix->height * matrix->width; }
static inline double *block_at(const BlockMatrix *matrix, int64_t k) { return &matrix->values[k * block_size(matrix)]; }

/* The block must exist. */
static inline double *find_block(const BlockMatrix *matrix, PetscInt row, PetscInt column) {
  int64_t k = matrix->start[row];
  while (matrix->column[k] != column) k++;
  return block_at(matrix, k);
}

static inline double *diagonal_block(const BlockMatrix *matrix, PetscInt row) {
  return find_block(matrix, row, matrix->rows.first + row);
}

/* A row while it is being built. */
typedef struct {
  int32_t count;
  int32_t *places; /* [column]: 1 + the block's place in the row, or 0 */
  PetscInt *column;
  double *values; /* NULL while the blocks are only counted */
} RowSum;

/* The place in the row of the block in this column, which starts as zero if it is new. */
static inline size_t place_in_row(RowSum *sum, PetscInt column) {
  if (!sum->places[column]) {
    sum->column[sum->count] = column;
    sum->places[column] = ++sum->count;
  }
  return (size_t)sum->places[column] - 1;
}

/* It is called twice for each row, by any thread: to count the blocks, and to fill them. */
typedef void RowBuilder(const void *context, PetscInt row, RowSum *sum);

/* Allocates and fills the arrays of a matrix that has all its other members. */
PetscErrorCode block_matrix_build(RowBuilder *build_row, const void *context, BlockMatrix *matrix);
/* Allocates the blocks, as zeros, once start[row + 1] holds the length of each row. */
PetscErrorCode block_matrix_allocate(BlockMatrix *matrix);
PetscErrorCode block_matrix_destroy(BlockMatrix *matrix);

/* The columns that this rank's rows use and other ranks own, in ascending order. */
typedef struct {
  Share own;
  PetscInt count, *numbers;
} ForeignColumns;

/* The caller frees the numbers. */
PetscErrorCode find_foreign_columns(const BlockMatrix *matrix, ForeignColumns *foreign);

/* Numbers the rank's own columns first, and then the foreign ones. */
static inline PetscInt local_column(const ForeignColumns *foreign, PetscInt column) {
  if (share_has(foreign->own, column)) return column - foreign->own.first;
  PetscInt low = 0;
  for (PetscInt high = foreign->count - 1; low < high;) {
    const PetscInt middle = (low + high) / 2;
    if (foreign->numbers[middle] < column)
      low = middle + 1;
    else
      high = middle;
  }
  return foreign->own.count + low;
}
