#include "solver/multigrid/transfer.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "ghost/remote_entries.h"
#include "host/claims.h"
#include "host/huge_pages.h"
#include "host/prefix_sums.h"
#include "operator/geometry/line_values.h"
#include "solver/multigrid/simplex_transfer.h"
#include "solver/multigrid/transfer_kernel.h"
#include <omp.h>

typedef struct {
  int dim, fine_nodes;
  void (*on_cpu)(const TransferArgs *args, bool restricts);
  GpuKernel *prolong_on_gpu, *restrict_on_gpu;
} TransferKernel;

#define DEFINE_CPU_TRANSFER(dim, fine, coarse)                                                                         \
  static void transfer_##dim##d_##fine(const TransferArgs *shared_args, bool restricts) {                              \
    const TransferArgs args = *shared_args; /* the compiler knows that no store changes a local copy */                \
    float workspace[TRANSFER_THREADS * (fine)];                                                                        \
    for (size_t number = 0; number * CELLS_PER_TRANSFER(dim, fine) < (size_t)args.cell_count; number++)                \
      if (restricts)                                                                                                   \
        restrict_batch(&args, transfer_batch(&args, dim, fine, coarse, number, workspace));                            \
      else                                                                                                             \
        prolong_batch(&args, transfer_batch(&args, dim, fine, coarse, number, workspace));                             \
  }
ALL_TRANSFERS(DEFINE_CPU_TRANSFER)

#define LIST_TRANSFER(dim, fine, coarse)                                                                               \
  {dim, fine, transfer_##dim##d_##fine, GPU_KERNEL(prolong_##dim##d_##fine##_kernel),                                  \
   GPU_KERNEL(restrict_##dim##d_##fine##_kernel)},
static const TransferKernel kernels[] = {ALL_TRANSFERS(LIST_TRANSFER)};

struct Transfer {
  const TransferKernel *kernel; /* NULL on simplices */
  TransferArgs args;
  CellSumArgs sums;
  RemoteEntries coarse;
  bool claims_ghosts; /* on any rank */
};

/* Flags the free DoFs that this rank may claim, which are normally those that it owns. At a hanging face, though, the
 * owner may have a DoF only in cells where it hangs. The highest rank that has it as a regular node then claims it
 * instead. */
static PetscErrorCode find_claimable(const LevelSpace *fine, const Nesting *nesting, size_t count, bool *claimable) {
  PetscFunctionBeginUser;
  const int32_t owned = fine->layout.pattern.owned_count;
  int rank, ranks;
  bool hangs = fine->dofs.masks != NULL;
  PetscCallMPI(MPI_Comm_rank(fine->mesh.comm, &rank));
  PetscCallMPI(MPI_Comm_size(fine->mesh.comm, &ranks));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &hangs, 1, MPI_C_BOOL, MPI_LOR, fine->mesh.comm));
#pragma omp parallel for
  for (int32_t i = 0; i < owned; i++) claimable[i] = !fine->constrained[i];
  if (!hangs || ranks == 1) PetscFunctionReturn(PETSC_SUCCESS);

  GhostedVector bids;
  const GhostLayout *layout = &fine->layout;
  PetscCall(vector_create(layout, &bids));
  for (size_t k = 0; k < count; k++)
    if (nesting->fine_dofs[k] >= 0) bids.values[nesting->fine_dofs[k]] = nesting->fine_dofs[k] < owned ? ranks : rank;
  PetscCall(share_maximum(&bids));
  for (size_t i = (size_t)owned; i < local_length(layout); i++)
    claimable[i] = !fine->constrained[i] && bids.values[i] == rank;
  PetscCall(vector_destroy(&bids));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The kernel treats each component of a cell as a cell of its own, called a part here. */
static size_t part_count(const Nesting *nesting) { return (size_t)nesting->cell_count * nesting->components; }

static PetscErrorCode spread_over_components(Nesting *nesting) {
  PetscFunctionBeginUser;
  const size_t per_cell = fine_nodes_per_cell(nesting);
  const int components = nesting->components;
  int32_t *entries;
  PetscCall(memory_allocate(ON_HOST, part_count(nesting) * per_cell * sizeof *entries, &entries));
#pragma omp parallel for
  for (size_t part = 0; part < part_count(nesting); part++) {
    const int32_t *nodes = &nesting->fine_dofs[part / components * per_cell];
    for (size_t k = 0; k < per_cell; k++)
      entries[part * per_cell + k] = nodes[k] < 0 ? -1 : nodes[k] * components + (int32_t)(part % components);
  }
  PetscCall(memory_free(ON_HOST, &nesting->fine_dofs));
  nesting->fine_dofs = entries;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nesting_claim_dofs(const LevelSpace *fine, Nesting *nesting) {
  PetscFunctionBeginUser;
  nesting->components = space_components(fine);
  if (nesting->components > 1) PetscCall(spread_over_components(nesting));
  const size_t count = part_count(nesting) * fine_nodes_per_cell(nesting);
  const size_t length = local_length(&fine->layout);
  int32_t *dofs = nesting->fine_dofs;
  bool *claimable;
  uint32_t *claims;
  PetscCheck(count < UINT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "a rank has too many cells for multigrid; use more ranks");
  PetscCall(memory_allocate(ON_HOST, length, &claimable));
  PetscCall(memory_allocate(ON_HOST, length * sizeof *claims, &claims));
  PetscCall(find_claimable(fine, nesting, count, claimable));
#pragma omp parallel for
  for (size_t k = 0; k < count; k++)
    if (dofs[k] >= 0 && claimable[dofs[k]]) stake_claim(&claims[dofs[k]], (uint32_t)k);
#pragma omp parallel for
  for (size_t k = 0; k < count; k++)
    if (dofs[k] >= 0 && first_claimant(claims[dofs[k]]) != k) dofs[k] = -1;
  PetscCall(memory_free(ON_HOST, &claimable));
  PetscCall(memory_free(ON_HOST, &claims));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void set_simplex_weights(const Nesting *nesting, TransferArgs *args) {
  const Elements coarse = {.dim = nesting->type.dim, .is_simplex = true, .degree = nesting->coarse_nodes - 1};
  const Rule fine_nodes = lobatto_rule(nesting->fine_nodes);
  args->fine_count = (int)fine_nodes_per_cell(nesting);
  args->coarse_count = dofs_per_element(&coarse);
  for (int i = 0; i < args->fine_count; i++) {
    double at[3], values[MAX_SIMPLEX_NODES];
    node_point(nesting->type, &fine_nodes, i, at);
    simplex_functions_at(&coarse, at, values);
    for (int k = 0; k < args->coarse_count; k++) args->simplex_weights[i][k] = (float)values[k];
  }
}

static void choose_cube_kernel(const Nesting *nesting, Transfer *transfer) {
  TransferArgs *args = &transfer->args;
  const int degree = nesting->coarse_nodes - 1;
  transfer->kernel = kernels;
  while (transfer->kernel->dim != nesting->type.dim || transfer->kernel->fine_nodes != nesting->fine_nodes)
    transfer->kernel++;
  const Rule fine_nodes = lobatto_rule(nesting->fine_nodes);
  const Table table = lagrange_table(degree, &fine_nodes);
  for (int k = 0; k <= degree; k++) {
    for (int i = 0; i < fine_nodes.count; i++) args->weights[i][k] = (float)table.value[i][k];
    for (int i = 0; i <= degree; i++) args->halving[i][k] = (float)halving_of_degree(degree)->weights[i][k];
  }
}

static PetscErrorCode upload_masks(const Nesting *nesting, const LevelSpace *coarse, Device device,
                                   TransferArgs *args) {
  PetscFunctionBeginUser;
  HangingMask *masks;
  bool any = false;
  const size_t components = (size_t)nesting->components;
  PetscCall(PetscCalloc1(components * coarse->mesh.cell_count, &masks));
  for (size_t part = 0; coarse->dofs.masks && part < components * coarse->mesh.cell_count; part++)
    masks[part] = coarse->dofs.masks[part / components];
  if (nesting->migration.old_firsts)
    PetscCall(migrate_cell_data_back(&nesting->migration, components * sizeof *masks, &masks));
  for (size_t part = 0; part < part_count(nesting); part++) any |= masks[part] != 0;
  if (any) PetscCall(memory_clone(device, masks, part_count(nesting) * sizeof *masks, &args->masks));
  PetscCall(PetscFree(masks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Counts each DoF's places in `dofs`, and lists them if `positions` is given. A thread takes a stretch of the DoFs. */
static void visit_places(size_t count, const int32_t *dofs, size_t length, uint32_t *next, uint32_t *positions) {
#pragma omp parallel
  {
    const size_t thread = (size_t)omp_get_thread_num(), threads = (size_t)omp_get_num_threads();
    const uint32_t first = (uint32_t)(length * thread / threads),
                   own = (uint32_t)(length * (thread + 1) / threads) - first;
    for (size_t k = 0; k < count; k++) {
      if ((uint32_t)dofs[k] - first >= own) continue;
      if (positions) positions[next[dofs[k]]] = (uint32_t)k;
      next[dofs[k]]++;
    }
  }
}

static PetscErrorCode invert_coarse_dofs(size_t count, const int32_t *dofs, const GhostLayout *layout,
                                         CellSumArgs *sums) {
  PetscFunctionBeginUser;
  const size_t length = local_length(layout);
  uint32_t *start, *positions;
  PetscCheck(count < UINT32_MAX, PETSC_COMM_SELF, PETSC_ERR_INT_OVERFLOW,
             "a rank has too many cells for multigrid; use more ranks");
  PetscCall(memory_allocate(ON_HOST, (length + 2) * sizeof *start, &start));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *positions, &positions));
  visit_places(count, dofs, length, start + 2, NULL);
  accumulate(length + 2, start);
  visit_places(count, dofs, length, start + 1, positions);
  sums->start = start;
  sums->positions = positions;
  PetscCall(memory_move(layout->device, start[length] * sizeof *positions, &sums->positions));
  PetscCall(memory_move(layout->device, (length + 1) * sizeof *start, &sums->start));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upload_coarse_dofs(const Nesting *nesting, const LevelSpace *coarse, const PetscInt *numbers,
                                         const GhostLayout *layout, Transfer *transfer) {
  PetscFunctionBeginUser;
  const size_t nodes = (size_t)coarse->dofs.per_cell, components = (size_t)nesting->components;
  const size_t per_cell = nodes * components, count = per_cell * nesting->cell_count;
  PetscInt *wanted;
  int32_t *dofs;
  PetscCall(CallocLarge(per_cell * coarse->mesh.cell_count, &wanted));
#pragma omp parallel for
  for (size_t part = 0; part < components * coarse->mesh.cell_count; part++) {
    const int32_t *of_cell = &coarse->dofs.of_cells[part / components * nodes];
    const PetscInt *of_component = &numbers[part % components];
    for (size_t k = 0; k < nodes; k++) wanted[part * nodes + k] = of_component[of_cell[k] * components];
  }
  if (nesting->migration.old_firsts)
    PetscCall(migrate_cell_data_back(&nesting->migration, per_cell * sizeof *wanted, &wanted));
  PetscCall(memory_allocate(ON_HOST, count * sizeof *dofs, &dofs));
  PetscCall(remote_entries_create(layout, count, wanted, dofs, &transfer->coarse));
  PetscCall(PetscFree(wanted));
  PetscCall(invert_coarse_dofs(count, dofs, &transfer->coarse.layout, &transfer->sums));
  transfer->args.coarse_dofs = dofs;
  PetscCall(memory_move(layout->device, count * sizeof *dofs, &transfer->args.coarse_dofs));
  PetscCall(memory_allocate(layout->device, count * sizeof(float), &transfer->args.cell_sums));
  transfer->sums.cell_sums = transfer->args.cell_sums;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode transfer_create(Nesting *nesting, const GhostLayout *fine_layout, const LevelSpace *coarse,
                               const PetscInt *numbers, const GhostLayout *coarse_layout, Transfer **created) {
  PetscFunctionBeginUser;
  const size_t count = part_count(nesting) * fine_nodes_per_cell(nesting);
  Transfer *transfer;
  PetscCall(PetscNew(&transfer));
  *created = transfer;
  transfer->args.cell_count = (int32_t)part_count(nesting);
  if (nesting->type.is_simplex)
    set_simplex_weights(nesting, &transfer->args);
  else
    choose_cube_kernel(nesting, transfer);
  PetscCall(upload_masks(nesting, coarse, fine_layout->device, &transfer->args));
  PetscCall(upload_coarse_dofs(nesting, coarse, numbers, coarse_layout, transfer));
  for (size_t k = 0; k < count && fine_layout->pattern.ghost_count > 0; k++)
    transfer->claims_ghosts |= nesting->fine_dofs[k] >= fine_layout->pattern.owned_count;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &transfer->claims_ghosts, 1, MPI_C_BOOL, MPI_LOR, fine_layout->comm));
  transfer->args.fine_dofs = nesting->fine_dofs;
  nesting->fine_dofs = NULL;
  PetscCall(memory_move(fine_layout->device, count * sizeof(int32_t), &transfer->args.fine_dofs));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double transfer_estimate_bytes(const DiscretizationSize *fine, const DiscretizationSize *coarse) {
  const double fine_nodes = fine->degree > 1 ? nodes_per_cell(fine) : pow(3, fine->type.dim);
  /* A fine node has its DoF. A coarse node has its DoF, its sum and the position of that sum. */
  const double per_part =
      fine_nodes * sizeof(int32_t) + nodes_per_cell(coarse) * (sizeof(int32_t) + sizeof(float) + sizeof(uint32_t));
  return fine->components * coarse->cells * per_part + coarse->dofs * sizeof(uint32_t);
}

PetscErrorCode transfer_destroy(Transfer *transfer) {
  PetscFunctionBeginUser;
  if (!transfer) PetscFunctionReturn(PETSC_SUCCESS);
  TransferArgs *args = &transfer->args;
  void *arrays[] = {&args->fine_dofs, &args->coarse_dofs,    &args->masks,
                    &args->cell_sums, &transfer->sums.start, &transfer->sums.positions};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_free(transfer->coarse.layout.device, arrays[a]));
  PetscCall(remote_entries_destroy(&transfer->coarse));
  PetscCall(PetscFree(transfer));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool transfer_is_local(const Transfer *transfer) { return has_no_neighbors(&transfer->coarse.layout); }

static PetscErrorCode run_kernel(Transfer *transfer, bool restricts) {
  PetscFunctionBeginUser;
  const TransferKernel *kernel = transfer->kernel;
  if (!kernel) {
    if (restricts)
      RUN_LOOP(transfer->coarse.layout.device, restrict_simplex, transfer->args.cell_count, &transfer->args);
    if (!restricts)
      RUN_LOOP(transfer->coarse.layout.device, prolong_simplex, transfer->args.cell_count, &transfer->args);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  const size_t cells = CELLS_PER_TRANSFER(kernel->dim, kernel->fine_nodes);
  const LaunchShape shape = {(transfer->args.cell_count + cells - 1) / cells, TRANSFER_THREADS, 0};
  if (transfer->coarse.layout.device == ON_HOST)
    kernel->on_cpu(&transfer->args, restricts);
  else
    PetscCall(gpu_launch(LAUNCH_SITE, restricts ? kernel->restrict_on_gpu : kernel->prolong_on_gpu, shape,
                         (void *[]){&transfer->args}));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode prolong(Transfer *transfer, const GhostedVector *coarse, GhostedVector *fine) {
  PetscFunctionBeginUser;
  PetscCall(remote_entries_gather(&transfer->coarse, coarse));
  transfer->args.coarse = remote_entries_array(&transfer->coarse, coarse);
  transfer->args.fine = fine->singles;
  PetscCall(run_kernel(transfer, false));
  if (transfer->claims_ghosts) PetscCall(compress_sums(fine));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode restrict_residual(Transfer *transfer, GhostedVector *rhs, GhostedVector *product,
                                 GhostedVector *coarse) {
  PetscFunctionBeginUser;
  GhostedVector *operands[] = {rhs, product};
  const GhostLayout *with_remote = &transfer->coarse.layout;
  transfer->args.rhs = rhs->singles;
  transfer->args.product = product->singles;
  transfer->sums.coarse = remote_entries_array(&transfer->coarse, coarse);
  for (int v = 0; v < 2 && transfer->claims_ghosts; v++) PetscCall(update_ghosts(operands[v]));
  PetscCall(run_kernel(transfer, true));
  for (int v = 0; v < 2 && transfer->claims_ghosts; v++) PetscCall(zero_out_ghosts(operands[v]));
  RUN_LOOP(with_remote->device, sum_over_cells, local_length(with_remote), &transfer->sums);
  PetscCall(remote_entries_sum(&transfer->coarse, coarse));
  PetscFunctionReturn(PETSC_SUCCESS);
}
