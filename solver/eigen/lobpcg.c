#include "solver/eigen/lobpcg.h"
#include "ghost/algebra.h"
#include "solver/eigen/ritz.h"
#include <float.h>
#include <omp.h>

/* The images of the basis are updated with it, and computed afresh after so many steps. */
enum { REFRESH_STEPS = 6 };
/* A pair beyond the ceiling only has to stay there: after so many steps, and with a residual of this share of it. */
enum { LEAST_STEPS_BEYOND = 12 };
static const double RESIDUAL_BEYOND = 0.02;
/* Values near zero converge the more slowly, the larger the highest one is. So the ceiling is at least this share of
 * it. */
static const double RESOLVED_SHARE = 1e-3;
/* A value may be zero if it is below this share of a random vector's. */
static const double ZERO_SHARE = 1e-14;
/* Rounding excuses no residual beyond this. */
static const double LOOSEST = 0.01;

enum { BASIS, OF_A, OF_B, SPARE, BLOCKS };

/* Each block has the Ritz vectors, then the last step's directions, and then the preconditioned residuals. */
typedef struct {
  const Eigenproblem *problem;
  int width, pairs, directions, residuals;
  VectorBlock blocks[BLOCKS];
  double *a, *b, *weights;
  double *values, *errors, ceiling;
  double of_random; /* the value of a random vector, which sets the size of the rounding errors */
  bool *is_active;
} Iteration;

/* Further pairs speed up the last ones that are wanted, and keep a repeated value from being cut in two. */
static int block_width(int wanted) { return wanted + PetscMax(3, wanted / 5); }
int lobpcg_vector_count(int wanted) { return 3 * BLOCKS * block_width(wanted); }

static PetscErrorCode find_images(const Iteration *state, int first, int count) {
  PetscFunctionBeginUser;
  const Eigenproblem *problem = state->problem;
  for (int k = first; k < first + count; k++) {
    GhostedVector x = block_column(state->blocks[BASIS], k), of_a = block_column(state->blocks[OF_A], k),
                  of_b = block_column(state->blocks[OF_B], k);
    PetscCall(problem->apply_a(problem->context, &x, &of_a));
    PetscCall(problem->apply_b(problem->context, &x, &of_b));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode improve_pairs(Iteration *state) {
  PetscFunctionBeginUser;
  const int size = state->pairs + state->directions + state->residuals;
  const VectorBlock basis = block_part(state->blocks[BASIS], 0, size);
  PetscCall(block_gram(basis, block_part(state->blocks[OF_A], 0, size), state->a));
  PetscCall(block_gram(basis, block_part(state->blocks[OF_B], 0, size), state->b));
  for (int j = 0; j < size; j++) /* the images of the later columns are the fresher */
    for (int i = 0; i < j; i++)
      state->a[i * size + j] = state->a[j * size + i], state->b[i * size + j] = state->b[j * size + i];
  PetscCall(solve_ritz(basis.layout->comm, (RitzProblem){size, state->a, state->b, state->pairs, state->is_active},
                       state->width, state->values, state->weights, &state->pairs, &state->directions));
  for (int k = BASIS; k < SPARE; k++) {
    const VectorBlock old = state->blocks[k];
    PetscCall(block_mix(block_part(old, 0, size), state->weights, 0,
                        block_part(state->blocks[SPARE], 0, state->pairs + state->directions)));
    state->blocks[k] = state->blocks[SPARE];
    state->blocks[SPARE] = old;
  }
  state->residuals = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Random vectors have a share of every eigenvector, so none is missed. The preconditioner smooths them. */
static PetscErrorCode start(Iteration *state) {
  PetscFunctionBeginUser;
  const Eigenproblem *problem = state->problem;
  GhostedVector random = block_column(state->blocks[SPARE], 0), image = block_column(state->blocks[SPARE], 1);
  double energies[2];
  for (int k = 0; k < state->width; k++) {
    GhostedVector x = block_column(state->blocks[BASIS], k);
    PetscCall(vector_randomize(&random, (unsigned)k + 1));
    PetscCall(problem->precondition(problem->context, &random, &x));
  }
  for (int k = 0; k < 2 && !problem->b_is_stiffness; k++) {
    PetscCall((k ? problem->apply_b : problem->apply_a)(problem->context, &random, &image));
    PetscCall(vector_reduce(REDUCE_DOT, &random, &image, &energies[k]));
    if (k) state->of_random = fabs(energies[0] / energies[1]);
  }
  state->residuals = state->width;
  PetscCall(find_images(state, 0, state->width));
  PetscCall(improve_pairs(state));
  state->ceiling = problem->ceiling;
  if (problem->ceiling < 0 && state->pairs > 0)
    state->ceiling = fmin(problem->ceiling, -RESOLVED_SHARE * state->values[state->pairs - 1]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A thin body's lowest values can be as small as rounding errors. So a zero is known by its place where that can be,
 * and its residual is judged against the first value that is not zero. */
static bool is_rounded_to_zero(const Iteration *state, int k) {
  const int zeros = state->problem->zero_count;
  return (zeros == UNKNOWN_ZEROS || zeros >= state->pairs) && fabs(state->values[k]) <= ZERO_SHARE * state->of_random;
}

static double size_of_value(const Iteration *state, int k) {
  const int zeros = state->problem->zero_count;
  return fabs(fmin(state->values[k < zeros && zeros < state->pairs ? zeros : k], state->ceiling));
}

static bool has_converged(const Iteration *state, int k, int iteration) {
  const Eigenproblem *problem = state->problem;
  if (state->values[k] > state->ceiling) return iteration >= LEAST_STEPS_BEYOND && state->errors[k] <= RESIDUAL_BEYOND;
  return state->errors[k] <=
         fmax(problem->tolerance, fmin(LOOSEST, DBL_EPSILON * state->of_random / size_of_value(state, k)));
}

/* Appends the preconditioned residual to the basis, unless the pair has converged. */
static PetscErrorCode examine_pair(Iteration *state, int k, int iteration) {
  PetscFunctionBeginUser;
  const Eigenproblem *problem = state->problem;
  const GhostedVector of_a = block_column(state->blocks[OF_A], k), of_b = block_column(state->blocks[OF_B], k);
  GhostedVector residual = block_column(state->blocks[SPARE], 0),
                step = block_column(state->blocks[BASIS], state->pairs + state->directions + state->residuals);
  const double size = size_of_value(state, k);
  double energy;
  PetscCall(vector_combine((Combination){.a = 1, .x = &of_a, .b = -state->values[k], .y = &of_b}, &residual));
  PetscCall(problem->precondition(problem->context, &residual, &step));
  PetscCall(vector_reduce(REDUCE_DOT, &residual, &step, &energy));
  state->errors[k] =
      is_rounded_to_zero(state, k) ? 0 : sqrt(fabs(energy) / (problem->b_is_stiffness ? size * size : size));
  state->is_active[k] = !has_converged(state, k, iteration);
  state->residuals += state->is_active[k];
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int count_converged(const Iteration *state) {
  int count = 0;
  while (count < state->pairs && !state->is_active[count]) count++;
  return count;
}

/* A pair that has converged is left alone. But a lower value may still turn up and take its place, so all are looked at
 * again before the end. */
static PetscErrorCode examine_pairs(Iteration *state, int wanted, int iteration, bool is_last) {
  PetscFunctionBeginUser;
  bool *was_active;
  PetscCall(PetscMalloc1(state->width, &was_active));
  PetscCall(PetscArraycpy(was_active, state->is_active, state->width));
  for (int k = 0; k < state->pairs; k++)
    if (was_active[k]) PetscCall(examine_pair(state, k, iteration));
  const bool looks_at_all =
      is_last || iteration % REFRESH_STEPS == 0 || count_converged(state) >= PetscMin(wanted, state->pairs);
  for (int k = 0; k < state->pairs && looks_at_all; k++)
    if (!was_active[k]) PetscCall(examine_pair(state, k, iteration));
  PetscCall(PetscFree(was_active));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The preconditioner enlarges what the residuals have of the lowest pairs. That part would drown the rest. */
static PetscErrorCode orthogonalize_residuals(const Iteration *state) {
  PetscFunctionBeginUser;
  const int known = state->pairs + state->directions;
  const VectorBlock residuals = block_part(state->blocks[BASIS], known, state->residuals);
  PetscCall(block_gram(block_part(state->blocks[OF_B], 0, known), residuals, state->a));
  for (int k = 0; k < known * state->residuals; k++) state->a[k] = -state->a[k];
  PetscCall(block_mix(block_part(state->blocks[BASIS], 0, known), state->a, 1, residuals));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode iterate(Iteration *state, int wanted, Eigenpairs *pairs) {
  PetscFunctionBeginUser;
  const Eigenproblem *problem = state->problem;
  PetscCall(start(state));
  for (int iteration = 0;; iteration++) {
    const bool is_last = iteration >= problem->max_iterations || state->pairs == 0 || !isfinite(state->values[0]);
    if (iteration % REFRESH_STEPS == 1) PetscCall(find_images(state, 0, state->pairs + state->directions));
    PetscCall(examine_pairs(state, wanted, iteration, is_last));
    pairs->iterations = iteration;
    pairs->count = PetscMin(wanted, state->pairs);
    pairs->converged = PetscMin(pairs->count, count_converged(state));
    if (is_last || pairs->converged == pairs->count) PetscFunctionReturn(PETSC_SUCCESS);
    PetscCall(problem->monitor(problem->monitor_context, iteration, pairs->converged));
    PetscCall(orthogonalize_residuals(state));
    PetscCall(find_images(state, state->pairs + state->directions, state->residuals));
    PetscCall(improve_pairs(state));
  }
}

PetscErrorCode lobpcg(const Eigenproblem *problem, int wanted, Eigenpairs *pairs) {
  PetscFunctionBeginUser;
  const int width = block_width(wanted), size = 3 * width;
  Iteration state = {problem, .width = width};
  *pairs = (Eigenpairs){0};
  PetscCall(PetscCalloc2(width, &pairs->values, width, &pairs->residuals));
  PetscCall(
      PetscMalloc4(size * size, &state.a, size * size, &state.b, size * size, &state.weights, width, &state.is_active));
  state.values = pairs->values, state.errors = pairs->residuals;
  for (int k = 0; k < width; k++) state.is_active[k] = true;
  for (int k = 0; k < BLOCKS; k++) PetscCall(block_create(problem->layout, size, &state.blocks[k]));
  /* A threaded BLAS would round otherwise on each number of threads. */
  const int threads = omp_get_max_threads();
  omp_set_num_threads(1);
  const PetscErrorCode code = iterate(&state, wanted, pairs);
  omp_set_num_threads(threads);
  for (int k = 0; k < pairs->count; k++)
    if (k < problem->zero_count || is_rounded_to_zero(&state, k)) pairs->values[k] = 0;
  pairs->ceiling = state.ceiling;
  pairs->vectors = state.blocks[BASIS];
  for (int k = OF_A; k < BLOCKS; k++) PetscCall(block_destroy(&state.blocks[k]));
  PetscCall(PetscFree4(state.a, state.b, state.weights, state.is_active));
  PetscFunctionReturn(code);
}

PetscErrorCode eigenpairs_destroy(Eigenpairs *pairs) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree2(pairs->values, pairs->residuals));
  PetscCall(block_destroy(&pairs->vectors));
  PetscFunctionReturn(PETSC_SUCCESS);
}
