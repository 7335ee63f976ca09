#include "solver/algebraic/truncation.h"
#include "solver/algebraic/row_exchange.h"

/* A row keeps its largest blocks, down to a share of the very largest. */
enum { MOST_BLOCKS = 8 };
static const double SMALLEST_SHARE = 0.08;

typedef struct {
  const BlockMatrix *whole, *modes;
  ForeignColumns foreign;
  BlockMatrix fetched;
} Truncation;

static const double *modes_across(const Truncation *truncation, int64_t block) {
  const PetscInt place = local_column(&truncation->foreign, truncation->whole->column[block]),
                 own = truncation->foreign.own.count;
  return place < own ? block_at(truncation->modes, place) : block_at(&truncation->fetched, place - own);
}

/* Returns their count. */
static int find_largest_blocks(const BlockMatrix *matrix, PetscInt row, int64_t kept[MOST_BLOCKS + 1]) {
  double squares[MOST_BLOCKS + 1];
  int count = 0;
  for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++) {
    double square = 0;
    for (int i = 0; i < block_size(matrix); i++) square += block_at(matrix, k)[i] * block_at(matrix, k)[i];
    int place = count;
    for (; place > 0 && squares[place - 1] < square; place--)
      squares[place] = squares[place - 1], kept[place] = kept[place - 1];
    squares[place] = square;
    kept[place] = k;
    count += count < MOST_BLOCKS;
  }
  while (count > 1 && squares[count - 1] < SMALLEST_SHARE * SMALLEST_SHARE * squares[0]) count--;
  return count;
}

/* Solves for each row of `sides`, by Gauss and Jordan's method. The matrix is positive semidefinite; unknowns that it
 * leaves open become zero. */
static void solve_small(int size, double matrix[][LARGEST_BLOCK], int count, double sides[][LARGEST_BLOCK]) {
  double diagonal[LARGEST_BLOCK], reciprocals[LARGEST_BLOCK];
  for (int i = 0; i < size; i++) diagonal[i] = matrix[i][i];
  for (int i = 0; i < size; i++) {
    reciprocals[i] = matrix[i][i] > 1e-13 * diagonal[i] ? 1 / matrix[i][i] : 0;
    for (int j = 0; j < size; j++) {
      const double factor = j == i ? 0 : matrix[j][i] * reciprocals[i];
      for (int k = i; k < size; k++) matrix[j][k] -= factor * matrix[i][k];
      for (int s = 0; s < count; s++) sides[s][j] -= factor * sides[s][i];
    }
  }
  for (int s = 0; s < count; s++)
    for (int i = 0; i < size; i++) sides[s][i] *= reciprocals[i];
}

static void truncate_row(const void *context, PetscInt row, RowSum *sum) {
  const Truncation *truncation = context;
  const BlockMatrix *whole = truncation->whole;
  const int height = whole->height, width = whole->width;
  int64_t kept[MOST_BLOCKS + 1];
  const int count = find_largest_blocks(whole, row, kept);
  for (int k = 0; k < count; k++) place_in_row(sum, whole->column[kept[k]]);
  if (!sum->values) return;
  double lost[LARGEST_BLOCK][LARGEST_BLOCK] = {{0}}, gram[LARGEST_BLOCK][LARGEST_BLOCK] = {{0}};
  for (int64_t k = whole->start[row]; k < whole->start[row + 1]; k++) {
    const double *modes = modes_across(truncation, k), *block = block_at(whole, k);
    const bool is_kept = sum->places[whole->column[k]];
    for (int i = 0; i < (is_kept ? width : height); i++)
      for (int m = 0; m < width; m++) {
        const double factor = is_kept ? modes[m * width + i] : block[i * width + m];
        for (int j = m; j < width; j++)
          (is_kept ? gram : lost)[i][j] += factor * modes[m * width + j]; /* the modes are upper triangular */
      }
  }
  solve_small(width, gram, height, lost);
  for (int k = 0; k < count; k++) {
    const double *modes = modes_across(truncation, kept[k]);
    double *block =
        memcpy(&sum->values[(size_t)k * height * width], block_at(whole, kept[k]), sizeof(double) * height * width);
    for (int i = 0; i < height; i++)
      for (int m = 0; m < width; m++)
        for (int j = m; j < width; j++) block[i * width + m] += lost[i][j] * modes[m * width + j];
  }
}

PetscErrorCode truncate_interpolation(const BlockMatrix *modes, BlockMatrix *interpolation) {
  PetscFunctionBeginUser;
  BlockMatrix whole = *interpolation;
  Truncation truncation = {.whole = &whole, .modes = modes};
  PetscCall(find_foreign_columns(&whole, &truncation.foreign));
  PetscCall(fetch_rows(modes, truncation.foreign.count, truncation.foreign.numbers, &truncation.fetched));
  PetscCall(block_matrix_build(truncate_row, &truncation, interpolation));
  PetscCall(block_matrix_destroy(&truncation.fetched));
  PetscCall(block_matrix_destroy(&whole));
  PetscCall(PetscFree(truncation.foreign.numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}
