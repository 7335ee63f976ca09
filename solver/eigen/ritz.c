#include "solver/eigen/ritz.h"
#include <petscblaslapack.h>

/* A combination of the basis is dropped if its square is below this share of the largest. */
static const double DEPENDENT = 1e-11;

/* The matrix becomes its eigenvectors. */
static PetscErrorCode decompose(int count, double *matrix, double *values) {
  PetscFunctionBeginUser;
  PetscBLASInt size = count, length = 64 * count, info = 0;
  double *work;
  PetscCall(PetscMalloc1(length, &work));
  if (count > 0) LAPACKsyev_("V", "U", &size, matrix, &size, values, work, &length, &info);
  for (int k = 0; k < count && info != 0; k++) values[k] = NAN;
  PetscCall(PetscFree(work));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* product = left right, or left^T right. */
static void multiply(bool transposed, int rows, int inner, int columns, const double *left, const double *right,
                     double *product) {
  const PetscBLASInt m = rows, k = inner, n = columns;
  if (rows > 0 && inner > 0 && columns > 0)
    BLASgemm_(transposed ? "T" : "N", "N", &m, &n, &k, &(double){1}, left, transposed ? &k : &m, right, &k,
              &(double){0}, product, &m);
}

/* The columns of `basis` become orthonormal under the matrix, which is overwritten. */
static PetscErrorCode find_orthonormal_basis(int size, double *matrix, double *basis, int *rank) {
  PetscFunctionBeginUser;
  double *scales, *values;
  PetscCall(PetscCalloc2(size, &scales, size, &values));
  for (int i = 0; i < size; i++) scales[i] = matrix[i * size + i] > 0 ? 1 / sqrt(matrix[i * size + i]) : 0;
  for (int k = 0; k < size * size; k++) matrix[k] *= scales[k / size] * scales[k % size];
  PetscCall(decompose(size, matrix, values));
  *rank = 0;
  for (int k = size - 1; k >= 0 && values[k] > DEPENDENT * values[size - 1]; k--, ++*rank)
    for (int i = 0; i < size; i++) basis[*rank * size + i] = scales[i] * matrix[k * size + i] / sqrt(values[k]);
  PetscCall(PetscFree2(scales, values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* As Hetmaniuk and Lehoucq do, the directions are taken from the Ritz vectors that are not kept. They span what the
 * active pairs have gained from outside the earlier ones. `vectors` has all `rank` Ritz vectors, in the problem's
 * basis. */
static PetscErrorCode find_directions(RitzProblem problem, int rank, int pairs, const double *vectors, double *weights,
                                      int *count) {
  PetscFunctionBeginUser;
  const int size = problem.size, rest = rank - pairs;
  const double *others = &vectors[(size_t)pairs * size];
  double *gains, *images, *shares, *gram, *basis;
  int active = 0;
  PetscCall(PetscCalloc5(size * pairs, &gains, size * pairs, &images, size * pairs, &shares, pairs * pairs, &gram,
                         pairs * pairs, &basis));
  for (int k = 0; k < PetscMin(pairs, problem.kept) && rest > 0; k++)
    if (problem.is_active[k])
      memcpy(&gains[active++ * size + problem.kept], &vectors[k * size + problem.kept],
             (size_t)(size - problem.kept) * sizeof *gains);
  multiply(false, size, size, active, problem.b, gains, images);
  multiply(true, rest, size, active, others, images, shares);
  multiply(true, active, rest, active, shares, shares, gram);
  PetscCall(find_orthonormal_basis(active, gram, basis, count));
  multiply(false, rest, active, *count, shares, basis, gains);
  multiply(false, size, rest, *count, others, gains, weights);
  PetscCall(PetscFree5(gains, images, shares, gram, basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode solve_ritz(MPI_Comm comm, RitzProblem problem, int most, double *values, double *weights, int *pairs,
                          int *directions) {
  PetscFunctionBeginUser;
  const int size = problem.size;
  double *work, *basis, *reduced, *all_values;
  int rank, counts[2];
  PetscCall(PetscCalloc4(size * size, &work, size * size, &basis, size * size, &reduced, size, &all_values));
  PetscCall(PetscArraycpy(work, problem.b, size * size));
  PetscCall(find_orthonormal_basis(size, work, basis, &rank));
  multiply(false, size, size, rank, problem.a, basis, work);
  multiply(true, rank, size, rank, basis, work, reduced);
  PetscCall(decompose(rank, reduced, all_values));
  multiply(false, size, rank, rank, basis, reduced, work);
  counts[0] = PetscMin(most, rank);
  PetscCall(PetscArraycpy(values, all_values, counts[0]));
  PetscCall(PetscArraycpy(weights, work, counts[0] * size));
  PetscCall(find_directions(problem, rank, counts[0], work, &weights[(size_t)counts[0] * size], &counts[1]));
  PetscCall(PetscFree4(work, basis, reduced, all_values));
  PetscCallMPI(MPI_Bcast(counts, 2, MPI_INT, 0, comm));
  PetscCallMPI(MPI_Bcast(values, counts[0], MPI_DOUBLE, 0, comm));
  PetscCallMPI(MPI_Bcast(weights, (counts[0] + counts[1]) * size, MPI_DOUBLE, 0, comm));
  *pairs = counts[0], *directions = counts[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}
