/* Solves the last level. A small matrix is inverted at set-up, so that the cycle only multiplies by the inverse and
 * need not leave the GPU. */
#include "device/memory.h"
#include "host/wide_vectors.h"
#include "solver/algebraic/row_exchange.h"
#include "solver/multigrid/hierarchy.h"

/* An aggregate that is too small to carry all rigid motions leaves empty rows.
 * They get a 1 on the diagonal. */
static void spread_out(const BlockMatrix *whole, PetscInt size, double *dense) {
  const int height = whole->height;
  for (PetscInt row = 0; row < whole->rows.count; row++)
    for (int64_t k = whole->start[row]; k < whole->start[row + 1]; k++)
      for (int entry = 0; entry < height * height; entry++)
        dense[(row * height + entry / height) * size + whole->column[k] * height + entry % height] =
            block_at(whole, k)[entry];
  for (PetscInt i = 0; i < size; i++)
    if (dense[i * size + i] == 0) dense[i * size + i] = 1;
}

static inline double dot(PetscInt count, const double *x, const double *y) {
  double sum = 0;
#pragma omp simd reduction(+ : sum)
  for (PetscInt k = 0; k < count; k++) sum += x[k] * y[k];
  return sum;
}

/* Overwrites the lower triangle with L and D, where the matrix is L D L^T. Each row of L starts where the matrix's
 * does, at firsts[row]. */
WIDE_VECTORS static void factor(PetscInt size, double *dense, PetscInt *firsts) {
  for (PetscInt i = 0; i < size; i++) {
    double *row = &dense[i * size];
    for (firsts[i] = 0; row[firsts[i]] == 0;) firsts[i]++;
    for (PetscInt j = firsts[i]; j < i; j++) {
      const PetscInt first = PetscMax(firsts[i], firsts[j]);
      row[j] -= dot(j - first, &row[first], &dense[j * size + first]);
    }
    for (PetscInt j = firsts[i]; j < i; j++) {
      const double scaled = row[j];
      row[j] /= dense[j * size + j];
      row[i] -= scaled * row[j];
    }
  }
}

/* The matrix is symmetric, so row i of the inverse is the solution for unit vector i. `x` starts as zero. */
WIDE_VECTORS static void solve_for_unit_vector(PetscInt size, const double *factors, const PetscInt *firsts,
                                               PetscInt unit, double *restrict x) {
  x[unit] = 1;
  for (PetscInt i = unit + 1; i < size; i++) {
    const PetscInt first = PetscMax(unit, firsts[i]);
    x[i] = -dot(i - first, &factors[i * size + first], &x[first]);
  }
  for (PetscInt i = unit; i < size; i++) x[i] /= factors[i * size + i];
  for (PetscInt i = size - 1; i > 0; i--) {
    const double known = x[i];
    for (PetscInt j = firsts[i]; j < i; j++) x[j] -= known * factors[i * size + j];
  }
}

PetscErrorCode invert_last_level(Multigrid *multigrid, const BlockMatrix *matrix) {
  PetscFunctionBeginUser;
  const Level *level = last_level(multigrid);
  BlockMatrix whole, inverse = {matrix->comm, .height = 1, .width = 1};
  PetscCall(share_create(matrix->comm, level->layout.pattern.owned_count, &inverse.rows));
  inverse.columns = inverse.rows;
  const PetscInt rows = inverse.rows.count, size = rows > 0 ? inverse.rows.total : 0;
  PetscInt *all, *firsts;
  double *dense;
  PetscCall(PetscCalloc3(size, &all, size, &firsts, (size_t)size * size, &dense));
  for (PetscInt i = 0; i < size; i++) all[i] = i;
  PetscCall(fetch_rows(matrix, size / matrix->height, all, &whole));
  spread_out(&whole, size, dense);
  factor(size, dense, firsts);
  PetscCall(memory_allocate(ON_HOST, ((size_t)rows + 1) * sizeof *inverse.start, &inverse.start));
  for (PetscInt row = 0; row < rows; row++) inverse.start[row + 1] = size;
  PetscCall(block_matrix_allocate(&inverse));
#pragma omp parallel for schedule(dynamic, 4)
  for (PetscInt row = 0; row < rows; row++) {
    memcpy(&inverse.column[row * size], all, size * sizeof *all);
    solve_for_unit_vector(size, dense, firsts, inverse.rows.first + row, &inverse.values[row * size]);
  }
  /* The inverse is kept in FP64. A weakly supported body responds so strongly to its uniform mode that FP32 would lose
   * the other modes. */
  PetscCall(sparse_create(&inverse, &level->layout, FP64, &multigrid->inverse));
  PetscCall(block_matrix_destroy(&inverse));
  PetscCall(block_matrix_destroy(&whole));
  PetscCall(PetscFree3(all, firsts, dense));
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
  if (multigrid->direct) PetscFunctionReturn(direct_solve(multigrid->direct, &level->rhs, &level->solution));
  if (sparse_exists(&multigrid->inverse))
    PetscFunctionReturn(
        sparse_multiply(&multigrid->inverse, &level->rhs, SPARSE_ASSIGN, (StepArgs){.next = level->solution.singles}));
  PetscCall(level_presmooth(level));
  PetscCall(level_postsmooth(level));
  PetscFunctionReturn(PETSC_SUCCESS);
}
