#include "solver/smoother/lanczos.h"
#include "ghost/algebra.h"

enum { LANCZOS_STEPS = 12 };

/* Bisects for the largest eigenvalue of a symmetric tridiagonal T. x is above all of them if x I - T has only
 * positive pivots. */
static double largest_of_tridiagonal(int count, const double *diagonal, const double *beside) {
  double low = 0, high = 0;
  for (int k = 0; k < count; k++) high += diagonal[k];
  for (int round = 0; round < 30; round++) {
    const double x = (low + high) / 2;
    double pivot = 1;
    for (int k = 0; k < count && pivot > 0; k++) pivot = x - diagonal[k] - (k > 0 ? beside[k] * beside[k] / pivot : 0);
    *(pivot > 0 ? &high : &low) = x;
  }
  return high;
}

/* To save a pass over the vectors, they are not normalized. Their lengths go into the weights of the next step instead.
 */
typedef struct {
  int count;
  double diagonal[LANCZOS_STEPS], lengths[LANCZOS_STEPS];
} Tridiagonal;

/* Below this, the Krylov space is exhausted, up to rounding. */
static const double LEAST_SQUARE = 1e-8;

/* Adds a row, and returns the weights of the current and the previous vector in the next one, and in c that of D^-1 A
 * current. */
static RecurrenceWeights add_row(Tridiagonal *matrix, double square, double product) {
  const int k = matrix->count++;
  const double length = matrix->lengths[k] = sqrt(square);
  matrix->diagonal[k] = product / square;
  return (RecurrenceWeights){-matrix->diagonal[k] / length, k > 0 ? -length / matrix->lengths[k - 1] : 0, 1 / length,
                             0};
}

/* D^-1 A is symmetric in the inner product of D. */
static PetscErrorCode iterate_with_diagonal(const Recurrence *recurrence, Tridiagonal *matrix) {
  PetscFunctionBeginUser;
  GhostedVector *current = recurrence->current;
  int rank;
  PetscCallMPI(MPI_Comm_rank(current->layout->comm, &rank));
  const LanczosStartArgs start = {recurrence->inverse_diagonal->singles, current->singles, (uint64_t)rank};
  RUN_ENTRY_LOOP(current->layout->device, lanczos_start, current->layout->pattern.owned_count, &start);
  while (matrix->count < LANCZOS_STEPS) {
    double square, energy;
    PetscCall(vector_reduce(REDUCE_SQUARES_OVER, current, recurrence->inverse_diagonal, &square));
    if (!(square > LEAST_SQUARE)) break;
    PetscCall(system_matrix_multiply(recurrence->matrix, current, recurrence->product));
    PetscCall(vector_reduce(REDUCE_DOT, current, recurrence->product, &energy));
    const RecurrenceWeights weights = add_row(matrix, square, energy);
    PetscCall(recurrence_step(recurrence, (RecurrenceWeights){weights.a, weights.b, 0, -weights.c}));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It is also symmetric in the inner product of A, which needs no product with the lines' matrix. */
static PetscErrorCode iterate_with_lines(const Recurrence *recurrence, Tridiagonal *matrix) {
  PetscFunctionBeginUser;
  GhostedVector *current = recurrence->current, *product = recurrence->product, solved;
  PetscCall(vector_create(current->layout, &solved));
  PetscCall(lines_randomize(recurrence->lines, current));
  while (matrix->count < LANCZOS_STEPS) {
    double square, energy;
    PetscCall(system_matrix_multiply(recurrence->matrix, current, product));
    PetscCall(vector_reduce(REDUCE_DOT, current, product, &square));
    if (!(square > LEAST_SQUARE)) break;
    PetscCall(vector_copy(product, &solved));
    PetscCall(lines_solve(recurrence->lines, &solved));
    PetscCall(vector_reduce(REDUCE_DOT, &solved, product, &energy));
    PetscCall(recurrence_add_update(recurrence, add_row(matrix, square, energy), &solved));
  }
  PetscCall(vector_destroy(&solved));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode lanczos_largest_eigenvalue(Recurrence recurrence, double *largest) {
  PetscFunctionBeginUser;
  GhostedVector current;
  Tridiagonal matrix = {0};
  recurrence.current = &current;
  PetscCall(vector_create(recurrence.product->layout, &current));
  PetscCall((recurrence.lines ? iterate_with_lines : iterate_with_diagonal)(&recurrence, &matrix));
  *largest = largest_of_tridiagonal(matrix.count, matrix.diagonal, matrix.lengths);
  PetscCall(vector_destroy(&current));
  PetscFunctionReturn(PETSC_SUCCESS);
}
