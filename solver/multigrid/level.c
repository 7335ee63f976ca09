#include "solver/multigrid/level.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include "solver/chebyshev.h"

enum { LANCZOS_STEPS = 12 };
/* Lanczos approaches the largest eigenvalue from below. */
static const double ESTIMATE_MARGIN = 1.1;
/* Distorted cells show in a larger eigenvalue. They need more smoothing, which costs less than more iterations. */
enum { STEPS = 3, STEPS_IF_DISTORTED = 5 };
static const double DISTORTED_EIGENVALUE = 2.7;

PetscErrorCode level_create(MPI_Comm comm, Device device, GhostPattern pattern, int degree, Level *level) {
  PetscFunctionBeginUser;
  int64_t sums[2] = {pattern.owned_count, pattern.owned_count > 0};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 2, MPI_INT64_T, MPI_SUM, comm));
  *level = (Level){.degree = degree, .size = sums[0], .busy_ranks = (int)sums[1]};
  PetscCall(ghost_layout_create(comm, device, FP32, pattern, &level->layout));
  PetscCall(vector_create(&level->layout, &level->rhs));
  PetscCall(vector_create(&level->layout, &level->solution));
  PetscCall(vector_create(&level->layout, &level->product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_destroy(Level *level) {
  PetscFunctionBeginUser;
  GhostedVector *vectors[] = {&level->rhs, &level->solution, &level->product, &level->previous,
                              &level->inverse_diagonal};
  Sparse *matrices[] = {&level->matrix, &level->prolongation, &level->restriction};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) PetscCall(vector_destroy(vectors[v]));
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(matrices); m++) PetscCall(sparse_destroy(matrices[m]));
  PetscCall(transfer_destroy(level->transfer));
  PetscCall(operator_destroy(level->op));
  PetscCall(ghost_layout_destroy(&level->layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static StepArgs step_args(const Level *level, double a, double b, double c, double d) {
  const float *solution = level->solution.singles;
  return (StepArgs){.solution = solution,
                    .previous = b != 0 ? level->previous.singles : solution,
                    .inverse_diagonal = level->inverse_diagonal.singles,
                    .rhs = c != 0 ? level->rhs.singles : solution,
                    .product = level->product.singles,
                    .next = level->previous.singles,
                    .a = (float)a,
                    .b = (float)b,
                    .c = (float)c,
                    .d = (float)d};
}

/* A step writes over the previous solution. */
static void advance(Level *level) {
  const GhostedVector next = level->previous;
  level->previous = level->solution;
  level->solution = next;
}

#define RUN_STEP(level, body, args)                                                                                    \
  do {                                                                                                                 \
    RUN_ENTRY_LOOP((level)->layout.device, body, (level)->layout.pattern.owned_count, args);                           \
    advance(level);                                                                                                    \
  } while (0)

static PetscErrorCode multiply_solution(Level *level) {
  if (level->op) return operator_apply_free_rows(level->op, &level->solution, &level->product);
  return sparse_multiply(&level->matrix, &level->solution, SPARSE_ASSIGN, (StepArgs){.next = level->product.singles});
}

/* By bisection: x is above all eigenvalues if x - T has only positive pivots. */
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

/* Lanczos on D^-1 A, in the inner product of D. The vectors keep their lengths, and the coefficients allow for them. */
static PetscErrorCode estimate_largest_eigenvalue(Level *level) {
  PetscFunctionBeginUser;
  double diagonal[LANCZOS_STEPS], lengths[LANCZOS_STEPS];
  int rank, count = 0;
  PetscCallMPI(MPI_Comm_rank(level->layout.comm, &rank));
  StepArgs args = step_args(level, rank, 0, 0, 0);
  RUN_STEP(level, seed_entry, &args);
  for (; count < LANCZOS_STEPS; count++) {
    double square, energy;
    PetscCall(vector_reduce(REDUCE_SQUARES_OVER, &level->solution, &level->inverse_diagonal, &square));
    if (!(square > 1e-8)) break; /* the space is exhausted, to rounding */
    PetscCall(multiply_solution(level));
    PetscCall(vector_reduce(REDUCE_DOT, &level->solution, &level->product, &energy));
    const double length = lengths[count] = sqrt(square);
    diagonal[count] = energy / square;
    args = step_args(level, -diagonal[count] / length, count > 0 ? -length / lengths[count - 1] : 0, 0, -1 / length);
    RUN_STEP(level, step_entry, &args);
  }
  /* D^-1 A has ones on its diagonal, so its largest eigenvalue is no less. */
  level->largest_eigenvalue = ESTIMATE_MARGIN * fmax(1, largest_of_tridiagonal(count, diagonal, lengths));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Uses up the diagonal, which is FP64 and zero at constrained DoFs. */
static PetscErrorCode add_smoother(Level *level, GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  PetscCall(vector_create(&level->layout, &level->inverse_diagonal));
  PetscCall(vector_invert(diagonal));
  PetscCall(vector_convert(1, diagonal, &level->inverse_diagonal));
  PetscCall(vector_destroy(diagonal));
  PetscCall(vector_create(&level->layout, &level->previous));
  PetscCall(estimate_largest_eigenvalue(level));
  level->steps = level->largest_eigenvalue > DISTORTED_EIGENVALUE ? STEPS_IF_DISTORTED : STEPS;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_add_operator(Level *level, const Space *space, OperatorSettings settings, GhostedVector *given) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &level->layout;
  GhostLayout wide;
  GhostedVector diagonal;
  settings.no_integrals = given != NULL;
  PetscCall(operator_create(layout, settings, REGION_COUNT, space->regions, space->constrained, &level->op));
  if (given) {
    PetscCall(operator_finish_setup(level->op));
    PetscFunctionReturn(add_smoother(level, given));
  }
  PetscCall(ghost_layout_create(layout->comm, layout->device, FP64, layout->pattern, &wide));
  PetscCall(vector_create(&wide, &diagonal));
  PetscCall(operator_diagonal(level->op, &diagonal));
  PetscCall(set_constrained_values(level->op, 0, &diagonal));
  PetscCall(operator_finish_setup(level->op));
  PetscCall(add_smoother(level, &diagonal));
  PetscCall(ghost_layout_destroy(&wide));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode level_add_matrix(Level *level, Mat matrix) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &level->layout;
  GhostLayout wide;
  GhostedVector diagonal;
  Vec on_host;
  const PetscScalar *entries;
  PetscCall(sparse_create(matrix, layout, FP32, &level->matrix));
  PetscCall(ghost_layout_create(layout->comm, layout->device, FP64, layout->pattern, &wide));
  PetscCall(vector_create(&wide, &diagonal));
  PetscCall(MatCreateVecs(matrix, NULL, &on_host));
  PetscCall(MatGetDiagonal(matrix, on_host));
  PetscCall(VecGetArrayRead(on_host, &entries));
  PetscCall(memory_transfer(layout->device, diagonal.values, entries, bytes_of(&wide, local_length(&wide))));
  PetscCall(VecRestoreArrayRead(on_host, &entries));
  PetscCall(VecDestroy(&on_host));
  PetscCall(add_smoother(level, &diagonal));
  PetscCall(ghost_layout_destroy(&wide));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static ChebyshevStep coefficients_of(const Level *level, int step) {
  const double range = (level->steps + 1) * (level->steps + 1) / 2.0; /* of the eigenvalues that the steps damp */
  return chebyshev_step(level->largest_eigenvalue / range, level->largest_eigenvalue, step);
}

static PetscErrorCode step_by_operator(Level *level, StepArgs args) {
  PetscFunctionBeginUser;
  int32_t done;
  PetscCall(operator_apply_and_step(level->op, &level->solution, &level->product, &args, &done));
  args.solution += done, args.previous += done, args.inverse_diagonal += done;
  args.rhs += done, args.product += done, args.next += done;
  RUN_ENTRY_LOOP(level->layout.device, step_entry, level->layout.pattern.owned_count - done, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_steps(Level *level, bool from_zero) {
  PetscFunctionBeginUser;
  for (int step = from_zero; step < level->steps; step++) {
    const ChebyshevStep next = coefficients_of(level, step);
    const StepArgs args =
        step_args(level, 1 + next.momentum, from_zero && step == 1 ? 0 : -next.momentum, next.gain, next.gain);
    PetscCall(level->op ? step_by_operator(level, args)
                        : sparse_multiply(&level->matrix, &level->solution, SPARSE_STEP, args));
    advance(level);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode smooth_from_zero(Level *level) {
  PetscFunctionBeginUser;
  if (level->steps == 0) PetscFunctionReturn(vector_zero(&level->solution));
  const StepArgs args = step_args(level, 0, 0, coefficients_of(level, 0).gain, 0);
  RUN_STEP(level, step_from_zero, &args);
  PetscCall(take_steps(level, true));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode smooth(Level *level) { return take_steps(level, false); }

PetscErrorCode hand_down_residual(Level *level, Level *coarse) {
  PetscFunctionBeginUser;
  if (level->transfer) {
    if (level->op) PetscCall(multiply_solution(level));
    PetscFunctionReturn(restrict_residual(level->transfer, &level->rhs, &level->product, &coarse->rhs));
  }
  const StepArgs residual = {.rhs = level->rhs.singles, .next = level->product.singles};
  PetscCall(sparse_multiply(&level->matrix, &level->solution, SPARSE_RESIDUAL, residual));
  PetscCall(
      sparse_multiply(&level->restriction, &level->product, SPARSE_ASSIGN, (StepArgs){.next = coarse->rhs.singles}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode take_up_correction(Level *level, const Level *coarse) {
  if (level->transfer) return prolong(level->transfer, &coarse->solution, &level->solution);
  return sparse_multiply(&level->prolongation, &coarse->solution, SPARSE_ADD,
                         (StepArgs){.next = level->solution.singles});
}

bool level_is_local(const Level *level) {
  return is_local(&level->layout) && (!level->transfer || transfer_is_local(level->transfer)) &&
         is_local(&level->matrix.columns.layout) && is_local(&level->prolongation.columns.layout) &&
         is_local(&level->restriction.columns.layout);
}
