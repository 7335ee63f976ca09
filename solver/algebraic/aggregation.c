/* An aggregate lies on one rank. To keep that from holding back the coarsening, small levels move onto fewer ranks. */
#include "solver/algebraic/aggregation.h"
#include "device/memory.h"
#include "solver/algebraic/products.h"
#include "solver/algebraic/row_exchange.h"
#include "solver/algebraic/truncation.h"

enum { NO_AGGREGATE = -1, FEWEST_NODES_ON_A_RANK = 500 };
/* The step of Jacobi's method that smooths the interpolation, over the largest eigenvalue. */
static const double SMOOTHING_STEP = 1.5;
/* A mode counts as dependent on the earlier ones if less than this share of its norm is left after them. */
static const double DEPENDENT_SHARE = 1e-7;

typedef struct {
  const BlockMatrix *matrix;
  float *strength; /* [block]; negative on the diagonal and in other ranks' columns */
  int32_t count, *of_node;
} Aggregates;

static double norm_of(int count, const double *values) {
  double square = 0;
  for (int k = 0; k < count; k++) square += values[k] * values[k];
  return sqrt(square);
}

static PetscErrorCode measure_strength(Aggregates *aggregates) {
  PetscFunctionBeginUser;
  const BlockMatrix *matrix = aggregates->matrix;
  const Share rows = matrix->rows;
  double *weights;
  PetscCall(PetscMalloc1(rows.count, &weights));
  PetscCall(memory_allocate(ON_HOST, matrix->start[rows.count] * sizeof(float), &aggregates->strength));
#pragma omp parallel for
  for (PetscInt row = 0; row < rows.count; row++) {
    const double norm = norm_of(block_size(matrix), diagonal_block(matrix, row));
    weights[row] = norm > 0 ? 1 / sqrt(norm) : 0;
  }
#pragma omp parallel for
  for (PetscInt row = 0; row < rows.count; row++)
    for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++)
      aggregates->strength[k] = !share_has(rows, matrix->column[k]) || matrix->column[k] == rows.first + row
                                    ? -1
                                    : (float)(norm_of(block_size(matrix), block_at(matrix, k)) * weights[row] *
                                              weights[matrix->column[k] - rows.first]);
  PetscCall(PetscFree(weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int32_t *aggregate_across(const Aggregates *aggregates, int64_t block) {
  return &aggregates->of_node[aggregates->matrix->column[block] - aggregates->matrix->rows.first];
}

/* A free node starts an aggregate with its free strong neighbors. */
static void start_aggregates(Aggregates *aggregates, Strength strong) {
  const BlockMatrix *matrix = aggregates->matrix;
  for (PetscInt row = 0; row < matrix->rows.count; row++) {
    if (aggregates->of_node[row] != NO_AGGREGATE) continue;
    float strongest = 0;
    for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++)
      strongest = PetscMax(strongest, aggregates->strength[k]);
    const float least = PetscMax(strong.least, strongest * strong.share);
    for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++)
      if (aggregates->strength[k] >= least && *aggregate_across(aggregates, k) == NO_AGGREGATE)
        aggregates->of_node[row] = *aggregate_across(aggregates, k) = aggregates->count;
    aggregates->count += aggregates->of_node[row] != NO_AGGREGATE;
  }
}

/* Each other node joins the neighbor that it is coupled to most. A node that has no such neighbor stays alone, unless
 * nothing at all is coupled to it, so that the smoother solves for it. */
static PetscErrorCode attach_the_rest(Aggregates *aggregates) {
  PetscFunctionBeginUser;
  const BlockMatrix *matrix = aggregates->matrix;
  int32_t *joined;
  PetscCall(PetscMalloc1(matrix->rows.count, &joined));
#pragma omp parallel for
  for (PetscInt row = 0; row < matrix->rows.count; row++) {
    float strongest = 0;
    joined[row] = aggregates->of_node[row];
    for (int64_t k = matrix->start[row]; aggregates->of_node[row] == NO_AGGREGATE && k < matrix->start[row + 1]; k++)
      if (aggregates->strength[k] > strongest && *aggregate_across(aggregates, k) != NO_AGGREGATE) {
        strongest = aggregates->strength[k];
        joined[row] = *aggregate_across(aggregates, k);
      }
  }
  for (PetscInt row = 0; row < matrix->rows.count; row++)
    if (joined[row] == NO_AGGREGATE && matrix->start[row + 1] > matrix->start[row] + 1)
      joined[row] = aggregates->count++;
  PetscCall(PetscFree(aggregates->of_node));
  aggregates->of_node = joined;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode form_aggregates(const BlockMatrix *matrix, Strength strong, Aggregates *aggregates) {
  PetscFunctionBeginUser;
  *aggregates = (Aggregates){.matrix = matrix};
  PetscCall(measure_strength(aggregates));
  PetscCall(PetscMalloc1(matrix->rows.count, &aggregates->of_node));
  for (PetscInt row = 0; row < matrix->rows.count; row++) aggregates->of_node[row] = NO_AGGREGATE;
  start_aggregates(aggregates, strong);
  PetscCall(attach_the_rest(aggregates));
  PetscCall(memory_free(ON_HOST, &aggregates->strength));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode modes_create(MPI_Comm comm, Share rows, int unknowns, int mode_count, BlockMatrix *modes) {
  PetscFunctionBeginUser;
  *modes = (BlockMatrix){comm, unknowns, mode_count, .rows = rows, .columns.total = 1};
  PetscCall(memory_allocate(ON_HOST, ((size_t)rows.count + 1) * sizeof *modes->start, &modes->start));
  for (PetscInt row = 0; row < rows.count; row++) modes->start[row + 1] = 1;
  PetscCall(block_matrix_allocate(modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An aggregate's nodes are a linked list, which counts from 1. */
typedef struct {
  const BlockMatrix *modes;
  int32_t first;
  const int32_t *next;
} Members;

static double product_of_modes(Members members, int a, int b) {
  const int width = members.modes->width;
  double sum = 0;
  for (int32_t node = members.first; node > 0; node = members.next[node - 1])
    for (const double *row = block_at(members.modes, node - 1); row < block_at(members.modes, node); row += width)
      sum += row[a] * row[b];
  return sum;
}

/* mode a = keep * mode a + add * mode b */
static void combine_modes(Members members, int a, double keep, int b, double add) {
  const int width = members.modes->width;
  for (int32_t node = members.first; node > 0; node = members.next[node - 1])
    for (double *row = block_at(members.modes, node - 1); row < block_at(members.modes, node); row += width)
      row[a] = keep * row[a] + add * row[b];
}

/* Gram and Schmidt's method. `factor` gets the modes' amplitudes in the new basis. */
static void orthonormalize(Members members, double *factor) {
  const int count = members.modes->width;
  for (int a = 0; a < count; a++) {
    const double whole = sqrt(product_of_modes(members, a, a));
    for (int b = 0; b < a; b++)
      combine_modes(members, a, 1, b, -(factor[b * count + a] = product_of_modes(members, a, b)));
    const double rest = sqrt(product_of_modes(members, a, a));
    const bool is_independent = rest > DEPENDENT_SHARE * whole;
    factor[a * count + a] = is_independent ? rest : 0;
    combine_modes(members, a, is_independent ? 1 / rest : 0, a, 0);
  }
}

typedef struct {
  const Aggregates *aggregates;
  const BlockMatrix *modes;
  PetscInt first;
} Tentative;

static void build_tentative_row(const void *context, PetscInt row, RowSum *sum) {
  const Tentative *tentative = context;
  if (tentative->aggregates->of_node[row] == NO_AGGREGATE) return;
  place_in_row(sum, tentative->first + tentative->aggregates->of_node[row]);
  if (sum->values) memcpy(sum->values, block_at(tentative->modes, row), block_size(tentative->modes) * sizeof(double));
}

/* The tentative interpolation has the modes, cut off at the border of each aggregate. */
static PetscErrorCode create_tentative(const Aggregates *aggregates, BlockMatrix *modes, BlockMatrix *tentative) {
  PetscFunctionBeginUser;
  BlockMatrix coarse_modes;
  int32_t *first, *next;
  *tentative = (BlockMatrix){modes->comm, modes->height, modes->width, .rows = modes->rows};
  PetscCall(share_create(modes->comm, aggregates->count, &tentative->columns));
  PetscCall(modes_create(modes->comm, tentative->columns, modes->width, modes->width, &coarse_modes));
  PetscCall(PetscCalloc2(aggregates->count, &first, modes->rows.count, &next));
  for (int32_t node = (int32_t)modes->rows.count; node > 0; node--) {
    const int32_t aggregate = aggregates->of_node[node - 1];
    if (aggregate == NO_AGGREGATE) continue;
    next[node - 1] = first[aggregate];
    first[aggregate] = node;
  }
#pragma omp parallel for
  for (int32_t aggregate = 0; aggregate < aggregates->count; aggregate++)
    orthonormalize((Members){modes, first[aggregate], next}, block_at(&coarse_modes, aggregate));
  PetscCall(PetscFree2(first, next));
  PetscCall(
      block_matrix_build(build_tentative_row, &(Tentative){aggregates, modes, tentative->columns.first}, tentative));
  PetscCall(block_matrix_destroy(modes));
  *modes = coarse_modes;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Every so many ranks hand their nodes to the first of them. */
static PetscErrorCode gather_small_level(BlockMatrix *modes) {
  PetscFunctionBeginUser;
  int rank, ranks;
  PetscCallMPI(MPI_Comm_rank(modes->comm, &rank));
  PetscCallMPI(MPI_Comm_size(modes->comm, &ranks));
  const int64_t total = modes->rows.total, busy = PetscMax(1, total / FEWEST_NODES_ON_A_RANK);
  if (busy >= ranks) PetscFunctionReturn(PETSC_SUCCESS);
  const int64_t first = (rank * busy + ranks - 1) / ranks * total / busy,
                end = ((rank + 1) * busy + ranks - 1) / ranks * total / busy;
  PetscCall(redistribute_rows((Share){(PetscInt)first, (PetscInt)(end - first), (PetscInt)total}, modes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* interpolation = (I - step D^-1 A) tentative */
static PetscErrorCode smooth(const BlockMatrix *matrix, double step, const BlockMatrix *tentative,
                             BlockMatrix *interpolation) {
  PetscFunctionBeginUser;
  const int height = tentative->height, width = tentative->width;
  PetscCall(block_matrix_multiply(matrix, tentative, interpolation));
#pragma omp parallel for
  for (PetscInt row = 0; row < matrix->rows.count; row++) {
    const double *diagonal = diagonal_block(matrix, row);
    for (int i = 0; i < height; i++) {
      const double entry = diagonal[i * height + i], factor = entry > 0 ? -step / entry : 0;
      for (int64_t k = interpolation->start[row]; k < interpolation->start[row + 1]; k++)
        for (int j = 0; j < width; j++) block_at(interpolation, k)[i * width + j] *= factor;
    }
    for (int64_t k = tentative->start[row]; k < tentative->start[row + 1]; k++) {
      double *block = find_block(interpolation, row, tentative->column[k]);
      for (int i = 0; i < height * width; i++) block[i] += block_at(tentative, k)[i];
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coarsen_by_aggregation(const BlockMatrix *matrix, Strength strong, double largest_eigenvalue,
                                      BlockMatrix *modes, BlockMatrix *interpolation) {
  PetscFunctionBeginUser;
  Aggregates aggregates;
  BlockMatrix tentative;
  PetscCall(form_aggregates(matrix, strong, &aggregates));
  PetscCall(create_tentative(&aggregates, modes, &tentative));
  PetscCall(PetscFree(aggregates.of_node));
  PetscCall(gather_small_level(modes));
  tentative.columns = modes->rows;
  PetscCall(smooth(matrix, SMOOTHING_STEP / largest_eigenvalue, &tentative, interpolation));
  PetscCall(block_matrix_destroy(&tentative));
  PetscCall(truncate_interpolation(modes, interpolation));
  PetscFunctionReturn(PETSC_SUCCESS);
}
