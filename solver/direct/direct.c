#include "solver/direct/direct.h"
#include "device/memory.h"
#include "device/node.h"
#include "host/progress.h"
#include "solver/algebraic/row_exchange.h"
#include "solver/direct/cholesky.h"
#include "solver/multigrid/assemble.h"
#include <dlfcn.h>

/* Round figures from one core. An element's entries count even where they add to another's. */
static const double SECONDS_PER_ELEMENT_ENTRY = 30e-9, SECONDS_PER_ENTRY_AND_NODE = 0.5e-9,
                    SECONDS_PER_FACTOR_ENTRY = 15e-9, SECONDS_PER_OPERATION = 1 / 40e9;
static const double SECONDS_TO_ORDER_AN_ENTRY = 50e-9, SECONDS_TO_APPLY_AN_ENTRY = 2e-9;
static const double BYTES_PER_ELEMENT_ENTRY = 16;
/* Round figures for an iteration of multigrid on one rank. A CPU's work for each DoF grows with the components.
 * Launching a GPU's kernels, or sending messages, takes a time of its own. */
static const double SECONDS_PER_DOF[] = {[ON_HOST] = 100e-9, [ON_GPU] = 1e-9}, LATENCY_SECONDS = 1e-3;
/* The rest is for the operator, the results and other programs. */
static const double SHARE_OF_MEMORY = 0.7;

struct DirectSolver {
  MPI_Comm comm;
  Cholesky *cholesky;   /* on the first rank */
  int *counts, *starts; /* of each rank's rows */
  int row_count;
  int32_t *entries; /* [own row]: its entry in a vector, or -1 if that is constrained */
  double *rows;     /* the first rank has room for all */
  void *on_host;    /* a vector's owned entries */
};

double seconds_per_iteration(const Discretization *fine, Device device) {
  int ranks;
  MPI_Comm_size(fine->mesh->comm, &ranks);
  const int components = components_of(&fine->regions[CELLS].elements);
  const double dofs = (double)fine->dofs->global_count * components / ranks;
  return SECONDS_PER_DOF[device] * (device == ON_HOST ? components : 1) * dofs +
         (device == ON_GPU || ranks > 1 ? LATENCY_SECONDS : 0);
}

PetscErrorCode direct_memory_limit(MPI_Comm comm, double *bytes) {
  PetscFunctionBeginUser;
  *bytes = cholesky_is_built_in() ? SHARE_OF_MEMORY * node_memory_bytes() : 0;
  PetscCallMPI(MPI_Bcast(bytes, 1, MPI_DOUBLE, 0, comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

DirectCost direct_assembly_cost(CellType type, int degree, int components, double cells) {
  const double nodes = node_count(type, degree), entries = cells * pow(nodes * components, 2);
  return (DirectCost){(SECONDS_PER_ELEMENT_ENTRY + SECONDS_PER_ENTRY_AND_NODE * nodes) * entries,
                      BYTES_PER_ELEMENT_ENTRY * entries};
}

/* Frees the matrix. Leaves the solver without a factor if that would pass the limit. */
static PetscErrorCode factor_on_first_rank(BlockMatrix *matrix, int solves, DirectCost limit, DirectCost *cost,
                                           DirectSolver *direct) {
  PetscFunctionBeginUser;
  FactorSize size;
  progress_step("ordering the matrix");
  PetscCall(cholesky_analyze(matrix, &direct->cholesky, &size));
  PetscCall(block_matrix_destroy(matrix));
  cost->seconds += (SECONDS_PER_FACTOR_ENTRY + solves * SECONDS_TO_APPLY_AN_ENTRY) * size.entries +
                   SECONDS_PER_OPERATION * size.operations;
  cost->bytes += sizeof(double) * size.entries;
  progress_step("factoring the matrix");
  if (direct_cost_is_within(*cost, limit)) PetscCall(cholesky_factor(direct->cholesky));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A vector has `owned` entries on this rank. Each row starts as the entry of its own number. */
static PetscErrorCode plan_gather(const BlockMatrix *matrix, int32_t owned, DirectSolver **created) {
  PetscFunctionBeginUser;
  int rank, ranks;
  PetscCall(PetscNew(created));
  DirectSolver *direct = *created;
  direct->comm = matrix->comm;
  PetscCallMPI(MPI_Comm_rank(direct->comm, &rank));
  PetscCallMPI(MPI_Comm_size(direct->comm, &ranks));
  direct->row_count = (int)matrix->rows.count * matrix->height;
  PetscCall(PetscCalloc5(ranks, &direct->counts, ranks, &direct->starts, direct->row_count, &direct->entries,
                         (rank == 0 ? matrix->rows.total : matrix->rows.count) * matrix->height + 1, &direct->rows,
                         owned, (double **)&direct->on_host));
  PetscCallMPI(MPI_Gather(&direct->row_count, 1, MPI_INT, direct->counts, 1, MPI_INT, 0, direct->comm));
  for (int r = 1; r < ranks; r++) direct->starts[r] = direct->starts[r - 1] + direct->counts[r - 1];
  for (int row = 0; row < direct->row_count; row++) direct->entries[row] = row;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode share_of_first_rank(const BlockMatrix *matrix, Share *rows) {
  PetscFunctionBeginUser;
  int rank;
  PetscCallMPI(MPI_Comm_rank(matrix->comm, &rank));
  PetscCall(share_create(matrix->comm, rank == 0 ? matrix->rows.total : 0, rows));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Frees the matrix, which the first rank has. *direct becomes NULL if the cost passes the limit. */
static PetscErrorCode factor(BlockMatrix *gathered, int solves, DirectCost limit, DirectCost *cost,
                             DirectSolver **direct) {
  PetscFunctionBeginUser;
  if (gathered->rows.count > 0) PetscCall(factor_on_first_rank(gathered, solves, limit, cost, *direct));
  PetscCall(block_matrix_destroy(gathered));
  PetscCallMPI(MPI_Bcast(cost, sizeof *cost, MPI_BYTE, 0, (*direct)->comm));
  if (direct_cost_is_within(*cost, limit)) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(direct_destroy(*direct));
  *direct = NULL;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_for_space(const LevelSpace *space, Rule rule, DirectCost limit, DirectCost *cost,
                                       DirectSolver **created) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &space->mesh;
  *created = NULL;
  *cost = direct_assembly_cost(mesh_type(mesh), space_degree(space), space_components(space),
                               (double)mesh->global_cell_count);
  /* The work up to the ordering is lost if the factor then proves too large, so it may take only half of the time. */
  if (!direct_cost_is_within((DirectCost){2 * cost->seconds, cost->bytes}, limit)) PetscFunctionReturn(PETSC_SUCCESS);
  AssembledLevel level;
  PetscInt *numbers;
  int32_t free_count;
  Share gathered;
  int ranks;
  PetscCallMPI(MPI_Comm_size(mesh->comm, &ranks));
  progress_step("assembling the matrix");
  PetscCall(space_number(space, true, &numbers, &free_count));
  PetscCall(assemble_level(space, rule, numbers, free_count, &level));
  PetscCall(memory_free(ON_HOST, &level.positions));
  PetscCall(plan_gather(&level.matrix, space->layout.pattern.owned_count, created));
  for (int row = 0; row < free_count; row++) (*created)->entries[row] = -1;
  for (int32_t entry = 0; entry < space->layout.pattern.owned_count; entry++)
    if (numbers[entry] >= 0)
      (*created)->entries[numbers[entry] - level.matrix.rows.first * level.matrix.height] = entry;
  PetscCall(PetscFree(numbers));
  PetscCall(share_of_first_rank(&level.matrix, &gathered));
  if (ranks > 1) PetscCall(redistribute_rows(gathered, &level.matrix));
  PetscCall(factor(&level.matrix, 0, limit, cost, created));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode direct_create_for_matrix(const BlockMatrix *matrix, int solves, DirectCost limit,
                                        DirectSolver **created) {
  PetscFunctionBeginUser;
  double entries = (double)matrix->start[matrix->rows.count] * block_size(matrix);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &entries, 1, MPI_DOUBLE, MPI_SUM, matrix->comm));
  /* The factor has at least as many entries. */
  const double least =
      (SECONDS_TO_ORDER_AN_ENTRY + SECONDS_PER_FACTOR_ENTRY + solves * SECONDS_TO_APPLY_AN_ENTRY) * entries;
  DirectCost cost = {SECONDS_TO_ORDER_AN_ENTRY * entries, BYTES_PER_ELEMENT_ENTRY * entries};
  *created = NULL;
  if (!direct_cost_is_within((DirectCost){least, cost.bytes}, limit)) PetscFunctionReturn(PETSC_SUCCESS);
  BlockMatrix gathered;
  Share rows;
  PetscCall(plan_gather(matrix, (int32_t)matrix->rows.count * matrix->height, created));
  PetscCall(share_of_first_rank(matrix, &rows));
  PetscCall(fetch_share(matrix, rows, &gathered));
  PetscCall(factor(&gathered, solves, limit, &cost, created));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode direct_create_finest(const Discretization *fine, Quadrature quadrature, DirectCost limit,
                                    DirectCost *cost, DirectSolver **created) {
  PetscFunctionBeginUser;
  LevelMaterials materials;
  LevelSpace space;
  PetscCall(level_materials_create(fine->regions, 1, &materials));
  PetscCall(space_create_on_host(fine, &materials, &space));
  PetscCall(create_for_space(&space, quadrature_rule(quadrature, space_degree(&space)), limit, cost, created));
  PetscCall(space_destroy(&space));
  PetscCall(level_materials_destroy(&materials));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode direct_destroy(DirectSolver *direct) {
  PetscFunctionBeginUser;
  if (!direct) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(cholesky_destroy(direct->cholesky));
  PetscCall(PetscFree5(direct->counts, direct->starts, direct->entries, direct->rows, direct->on_host));
  PetscCall(PetscFree(direct));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode direct_solve(DirectSolver *direct, const GhostedVector *rhs, GhostedVector *solution) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = rhs->layout;
  const size_t bytes = layout->pattern.owned_count * entry_bytes(layout->precision);
  int rank;
  PetscCallMPI(MPI_Comm_rank(direct->comm, &rank));
  void *own_rows = rank == 0 ? MPI_IN_PLACE : direct->rows;
  PetscCall(memory_transfer(layout->device, direct->on_host, rhs->entries, bytes));
  for (int row = 0; row < direct->row_count; row++)
    direct->rows[row] =
        direct->entries[row] < 0 ? 0 : load_entry(layout->precision, direct->on_host, direct->entries[row]);
  PetscCallMPI(MPI_Gatherv(own_rows, direct->row_count, MPI_DOUBLE, direct->rows, direct->counts, direct->starts,
                           MPI_DOUBLE, 0, direct->comm));
  if (direct->cholesky) PetscCall(cholesky_solve(direct->cholesky, direct->rows));
  PetscCallMPI(MPI_Scatterv(direct->rows, direct->counts, direct->starts, MPI_DOUBLE, own_rows, direct->row_count,
                            MPI_DOUBLE, 0, direct->comm));
  PetscCall(PetscMemzero(direct->on_host, bytes));
  for (int row = 0; row < direct->row_count; row++)
    if (direct->entries[row] >= 0)
      store_entry(layout->precision, direct->on_host, direct->entries[row], direct->rows[row]);
  PetscCall(memory_transfer(layout->device, solution->entries, direct->on_host, bytes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A timing would tell the same, but not on a busy machine. A library is known by a function that only it has: OpenBLAS,
 * MKL, BLIS, FlexiBLAS and ATLAS. */
bool has_optimized_blas(void) {
  static const char *const marks[] = {"openblas_get_config", "MKL_Get_Version", "bli_gemm", "flexiblas_current_backend",
                                      "ATL_dgemm"};
  for (size_t m = 0; m < PETSC_STATIC_ARRAY_LENGTH(marks); m++)
    if (dlsym(RTLD_DEFAULT, marks[m])) return true;
  return false;
}
