#include "solver/smoother/lanczos.h"
#include "ghost/algebra.h"
#include "solver/smoother/recurrence.h"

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

/* The iteration uses the inner product of D, in which D^-1 A is symmetric. To save a pass over the vectors, they are
 * not normalized. Their lengths go into the weights of the next step instead. */
PetscErrorCode lanczos_largest_eigenvalue(SystemMatrix matrix, const GhostedVector *inverse_diagonal,
                                          GhostedVector *work[2], double *largest) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = inverse_diagonal->layout;
  GhostedVector current;
  int rank, count = 0;
  PetscCallMPI(MPI_Comm_rank(layout->comm, &rank));
  PetscCall(vector_create(layout, &current));
  const LanczosStartArgs start = {inverse_diagonal->singles, current.singles, (uint64_t)rank};
  RUN_ENTRY_LOOP(layout->device, lanczos_start, layout->pattern.owned_count, &start);

  const Recurrence recurrence = {.matrix = matrix,
                                 .inverse_diagonal = inverse_diagonal,
                                 .current = &current,
                                 .previous = work[0],
                                 .product = work[1]};
  double diagonal[LANCZOS_STEPS], lengths[LANCZOS_STEPS];
  for (; count < LANCZOS_STEPS; count++) {
    double square, energy;
    PetscCall(vector_reduce(REDUCE_SQUARES_OVER, &current, inverse_diagonal, &square));
    if (!(square > 1e-8)) break; /* the Krylov space is exhausted, up to rounding */
    PetscCall(system_matrix_multiply(matrix, &current, recurrence.product));
    PetscCall(vector_reduce(REDUCE_DOT, &current, recurrence.product, &energy));
    const double length = lengths[count] = sqrt(square);
    diagonal[count] = energy / square;
    const RecurrenceWeights weights = {
        .a = -diagonal[count] / length, .b = count > 0 ? -length / lengths[count - 1] : 0, .d = -1 / length};
    PetscCall(recurrence_step(&recurrence, weights));
  }
  *largest = largest_of_tridiagonal(count, diagonal, lengths);
  PetscCall(vector_destroy(&current));
  PetscFunctionReturn(PETSC_SUCCESS);
}
