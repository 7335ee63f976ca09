#include "solver/direct/cholesky.h"
#include <cholmod.h>
#include <metis.h>
#include <omp.h>

/* What is added to the diagonal of ones: at first nothing, and after each failure so many times more. */
static const double FIRST_SHIFT = 1e-15, SHIFT_GROWTH = 30;

/* CHOLMOD gets the matrix in the order of elimination, and scaled to a diagonal of ones. */
struct Cholesky {
  cholmod_common common;
  cholmod_sparse *matrix;
  cholmod_factor *factor;
  cholmod_dense *rhs, *solution, *work[2];
  PetscInt size, *places; /* [unknown]: its place in that order */
  double *scales;         /* [unknown] */
};

bool cholesky_is_built_in(void) { return true; }

static PetscErrorCode check_status(const Cholesky *cholesky) {
  PetscFunctionBeginUser;
  const int status = cholesky->common.status;
  PetscCheck(status != CHOLMOD_OUT_OF_MEMORY, PETSC_COMM_SELF, PETSC_ERR_MEM,
             "out of memory for the direct solver's factor");
  PetscCheck(status >= CHOLMOD_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "CHOLMOD failed with status %d", status);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Nested dissection of the graph of the nodes, which is far smaller than that of the unknowns. */
static PetscErrorCode order_nodes(const BlockMatrix *matrix, idx_t *order, idx_t *places) {
  PetscFunctionBeginUser;
  idx_t nodes = (idx_t)matrix->rows.count, count = 0, *start, *neighbors;
  PetscCall(PetscMalloc2(nodes + 1, &start, matrix->start[nodes], &neighbors));
  for (idx_t row = 0; row < nodes; row++) {
    start[row] = count;
    for (int64_t k = matrix->start[row]; k < matrix->start[row + 1]; k++)
      if (matrix->column[k] != row) neighbors[count++] = (idx_t)matrix->column[k];
  }
  start[nodes] = count;
  const int status = METIS_NodeND(&nodes, start, neighbors, NULL, NULL, order, places);
  PetscCheck(status == METIS_OK, PETSC_COMM_SELF, PETSC_ERR_LIB, "METIS could not order the direct solver's matrix");
  PetscCall(PetscFree2(start, neighbors));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode copy_lower_triangle(const BlockMatrix *matrix, const idx_t *order, Cholesky *cholesky) {
  PetscFunctionBeginUser;
  const int height = matrix->height;
  const size_t size = (size_t)cholesky->size,
               entries = ((size_t)matrix->start[matrix->rows.count] * height * height + size) / 2;
  cholesky->matrix = cholmod_l_allocate_sparse(size, size, entries, false, true, -1, CHOLMOD_REAL, &cholesky->common);
  PetscCall(check_status(cholesky));
  SuiteSparse_long *start = cholesky->matrix->p, *rows = cholesky->matrix->i, count = 0;
  double *values = cholesky->matrix->x;
  for (PetscInt place = 0; place < cholesky->size; place++) {
    const PetscInt node = order[place / height], i = place % height;
    for (int64_t k = matrix->start[node]; k < matrix->start[node + 1]; k++)
      for (PetscInt j = 0, other = matrix->column[k] * height; j < height; j++, other++) {
        if (cholesky->places[other] < place) continue;
        const double scaled =
            block_at(matrix, k)[i * height + j] * cholesky->scales[node * height + i] * cholesky->scales[other];
        rows[count] = cholesky->places[other];
        values[count++] = cholesky->places[other] == place ? 1 : scaled;
      }
    start[place + 1] = count;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cholesky_analyze(const BlockMatrix *matrix, Cholesky **created, FactorSize *size) {
  PetscFunctionBeginUser;
  const int height = matrix->height;
  idx_t *order, *places;
  PetscCall(PetscNew(created));
  Cholesky *cholesky = *created;
  cholmod_common *common = &cholesky->common;
  cholmod_l_start(common);
  common->print = 0;
  common->nmethods = 1;
  common->method[0].ordering = CHOLMOD_NATURAL;
  common->supernodal = CHOLMOD_SUPERNODAL;
  common->quick_return_if_not_posdef = true;
  cholesky->size = matrix->rows.count * height;
  PetscCall(PetscMalloc2(cholesky->size, &cholesky->places, cholesky->size, &cholesky->scales));
  PetscCall(PetscMalloc2(matrix->rows.count, &order, matrix->rows.count, &places));
  PetscCall(order_nodes(matrix, order, places));
  for (PetscInt k = 0; k < cholesky->size; k++) {
    const double diagonal = diagonal_block(matrix, k / height)[k % height * (height + 1)];
    cholesky->places[k] = places[k / height] * height + k % height;
    cholesky->scales[k] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
  }
  PetscCall(copy_lower_triangle(matrix, order, cholesky));
  PetscCall(PetscFree2(order, places));
  cholesky->factor = cholmod_l_analyze(cholesky->matrix, common);
  PetscCall(check_status(cholesky));
  *size = (FactorSize){(double)cholesky->factor->xsize, common->fl};
  PetscFunctionReturn(PETSC_SUCCESS);
}

typedef struct {
  int threads, levels;
} Threading;

/* CHOLMOD's own loops ask for four threads, however few cores the rank has. Only the limit on levels stops them. */
static const Threading ONE_THREAD = {1, 0};

/* Returns the former setting. */
static Threading set_threading(Threading threading) {
  const Threading former = {omp_get_max_threads(), omp_get_max_active_levels()};
  omp_set_num_threads(threading.threads);
  omp_set_max_active_levels(threading.levels);
  return former;
}

PetscErrorCode cholesky_factor(Cholesky *cholesky) {
  PetscFunctionBeginUser;
  cholmod_common *common = &cholesky->common;
  const Threading former = set_threading(ONE_THREAD);
  double shift[2] = {0};
  do {
    cholmod_l_factorize_p(cholesky->matrix, shift, NULL, 0, cholesky->factor, common);
    shift[0] = fmax(FIRST_SHIFT, SHIFT_GROWTH * shift[0]);
  } while (common->status == CHOLMOD_NOT_POSDEF && shift[0] < 1);
  set_threading(former);
  PetscCall(check_status(cholesky));
  PetscCheck(common->status != CHOLMOD_NOT_POSDEF, PETSC_COMM_SELF, PETSC_ERR_MAT_CH_ZRPVT,
             "the direct solver's matrix is not positive definite");
  cholmod_l_free_sparse(&cholesky->matrix, common);
  cholesky->rhs = cholmod_l_zeros(cholesky->size, 1, CHOLMOD_REAL, common);
  PetscCall(check_status(cholesky));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cholesky_solve(Cholesky *cholesky, double *values) {
  PetscFunctionBeginUser;
  double *rhs = cholesky->rhs->x;
  for (PetscInt k = 0; k < cholesky->size; k++) rhs[cholesky->places[k]] = cholesky->scales[k] * values[k];
  const Threading former = set_threading(ONE_THREAD);
  cholmod_l_solve2(CHOLMOD_A, cholesky->factor, cholesky->rhs, NULL, &cholesky->solution, NULL, &cholesky->work[0],
                   &cholesky->work[1], &cholesky->common);
  set_threading(former);
  PetscCall(check_status(cholesky));
  const double *solution = cholesky->solution->x;
  for (PetscInt k = 0; k < cholesky->size; k++) values[k] = cholesky->scales[k] * solution[cholesky->places[k]];
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode cholesky_destroy(Cholesky *cholesky) {
  PetscFunctionBeginUser;
  if (!cholesky) PetscFunctionReturn(PETSC_SUCCESS);
  cholmod_dense **vectors[] = {&cholesky->rhs, &cholesky->solution, &cholesky->work[0], &cholesky->work[1]};
  for (size_t v = 0; v < PETSC_STATIC_ARRAY_LENGTH(vectors); v++) cholmod_l_free_dense(vectors[v], &cholesky->common);
  cholmod_l_free_sparse(&cholesky->matrix, &cholesky->common);
  cholmod_l_free_factor(&cholesky->factor, &cholesky->common);
  cholmod_l_finish(&cholesky->common);
  PetscCall(PetscFree2(cholesky->places, cholesky->scales));
  PetscCall(PetscFree(cholesky));
  PetscFunctionReturn(PETSC_SUCCESS);
}
