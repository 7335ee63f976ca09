#include "operator/joints/coupling.h"
#include "device/memory.h"
#include "ghost/exchange.h"
#include "ghost/remote_entries.h"
#include "host/wide_vectors.h"
#include "operator/joints/link_matrices.h"
#include "operator/joints/loops.h"

struct Coupling {
  const GhostLayout *whole; /* of the operator's vectors */
  const Region *regions;
  GhostLayout layout; /* of the short vectors */
  GhostedVector values, sums;
  int32_t *entries;
  LinkArgs args;
  /* On the host. The largest arrays have moved to the device. */
  LinkMatrices matrices;
  int32_t *host_entries, *slot_nodes;
  double *diagonal;
};

static PetscErrorCode compute_matrices(Coupling *coupling) {
  PetscFunctionBeginUser;
  const GhostLayout *whole = coupling->whole;
  GhostLayout on_host;
  GhostedVector global;
  PetscInt *numbers;
  int64_t end, owned = whole->pattern.owned_count;
  PetscCallMPI(MPI_Scan(&owned, &end, 1, MPI_INT64_T, MPI_SUM, whole->comm));
  PetscCall(ghost_layout_create(whole->comm, HOST_HARDWARE, FP64, whole->pattern, &on_host));
  PetscCall(vector_create(&on_host, &global));
  PetscCall(PetscMalloc1(local_length(whole), &numbers));
#pragma omp parallel for
  for (int64_t i = 0; i < owned; i++) global.values[i] = (double)(end - owned + i);
  PetscCall(update_ghosts(&global));
#pragma omp parallel for
  for (size_t i = 0; i < local_length(whole); i++) numbers[i] = (PetscInt)global.values[i];
  PetscCall(vector_destroy(&global));
  PetscCall(ghost_layout_destroy(&on_host));
  PetscCall(link_matrices_destroy(&coupling->matrices));
  PetscCall(link_matrices_create(coupling->regions, numbers, &coupling->matrices));
  PetscCall(PetscFree(numbers));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The short vectors have the owned nodes that any rank's links use, and then the other ranks' nodes that this rank's
 * links use. */
static PetscErrorCode create_layout(Coupling *coupling, const bool *constrained) {
  PetscFunctionBeginUser;
  const GhostLayout *whole = coupling->whole;
  const int components = coupling->matrices.components;
  const int32_t slots = coupling->matrices.slots, owned = whole->pattern.owned_count / components;
  RemoteEntries remote;
  PetscInt *wanted;
  int32_t *places, *exports, used = 0;
  PetscCall(PetscCalloc2(slots, &wanted, owned, &places));
  PetscCall(PetscMalloc1(slots, &coupling->slot_nodes));
  int32_t *nodes = coupling->slot_nodes;
  for (size_t slot = 0; slot < (size_t)slots; slot++)
    wanted[slot] = coupling->matrices.numbers[slot * components] / components;
  const GhostLayout of_nodes = {whole->comm, ON_HOST, .precision = FP64, .pattern.owned_count = owned};
  PetscCall(remote_entries_create(&of_nodes, (size_t)slots, wanted, nodes, &remote));
  GhostPattern pattern = remote.layout.pattern;
  const int32_t export_count = pattern.neighbor_count ? pattern.export_start[pattern.neighbor_count] : 0;
  for (int32_t k = 0; k < export_count; k++) places[pattern.export_entries[k]] = 1;
  for (int32_t slot = 0; slot < slots; slot++)
    if (nodes[slot] < owned) places[nodes[slot]] = 1;
  for (int32_t node = 0; node < owned; node++) used += places[node];
  PetscCall(PetscMalloc1((size_t)used * components, &coupling->host_entries));
  for (int32_t node = 0, next = 0; next < used; node++) {
    if (!places[node]) continue;
    for (int32_t c = 0, entry = node * components; c < components; c++, entry++)
      coupling->host_entries[next * components + c] = constrained[entry] ? -1 - entry : entry;
    places[node] = next++;
  }
  PetscCall(PetscMalloc1(export_count, &exports));
  for (int32_t k = 0; k < export_count; k++) exports[k] = places[pattern.export_entries[k]];
  for (int32_t slot = 0; slot < slots; slot++)
    nodes[slot] = nodes[slot] < owned ? places[nodes[slot]] : nodes[slot] - owned + used;
  pattern.owned_count = used;
  pattern.export_entries = exports;
  PetscCall(ghost_layout_create_for(components, whole->comm, hardware_of(whole), whole->precision, pattern,
                                    &coupling->layout));
  PetscCall(remote_entries_destroy(&remote));
  PetscCall(PetscFree(exports));
  PetscCall(PetscFree2(wanted, places));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upload_indices(Coupling *coupling) {
  PetscFunctionBeginUser;
  const LinkMatrices *matrices = &coupling->matrices;
  const Joints *joints = coupling->regions[FACES].joints;
  const Device device = coupling->layout.device;
  const size_t links = (size_t)matrices->link_count, slots = (size_t)matrices->slots,
               partners = slots - matrices->own_slots, nodes = local_length(&coupling->layout) / matrices->components;
  LinkArgs *args = &coupling->args;
  *args = (LinkArgs){coupling->layout.precision,
                     matrices->components,
                     matrices->modes,
                     matrices->cell_nodes,
                     .own_slots = matrices->own_slots,
                     .values = coupling->values.entries,
                     .sums = coupling->sums.entries};
  const struct {
    int32_t **pointer;
    size_t count;
  } arrays[] = {{&args->link_of_partner, partners},
                {&args->map_of_link, links},
                {&args->node_start, nodes + 2},
                {&args->node_slots, slots}};
  for (int a = 0; a < 4; a++) PetscCall(memory_allocate(ON_HOST, arrays[a].count * sizeof(int32_t), arrays[a].pointer));
  for (size_t l = 0; l < links; l++) {
    args->map_of_link[l] = joints->links[l].map;
    for (int32_t k = matrices->partner_start[l]; k < matrices->partner_start[l + 1]; k++)
      args->link_of_partner[k] = (int32_t)l;
  }
  /* A counting sort. next[node] starts as the node's first place, and ends as that of the following node. */
  int32_t *next = args->node_start + 1;
  for (size_t slot = 0; slot < slots; slot++) next[coupling->slot_nodes[slot] + 1]++;
  for (size_t node = 0; node < nodes; node++) next[node + 1] += next[node];
  for (size_t slot = 0; slot < slots; slot++) args->node_slots[next[coupling->slot_nodes[slot]]++] = (int32_t)slot;
  for (int a = 0; a < 4; a++) PetscCall(memory_move(device, arrays[a].count * sizeof(int32_t), arrays[a].pointer));
  PetscCall(memory_clone(device, coupling->slot_nodes, slots * sizeof(int32_t), &args->slot_nodes));
  PetscCall(memory_clone(device, matrices->partner_start, (links + 1) * sizeof(int32_t), &args->partner_start));
  PetscCall(memory_clone(device, joints->maps, joints->map_count * sizeof(RigidMap), &args->maps));
  PetscCall(memory_clone(device, coupling->host_entries, coupling->layout.pattern.owned_count * sizeof(int32_t),
                         &coupling->entries));
  PetscCall(memory_allocate(device, slots * matrices->components * sizeof(double), &args->slot_values));
  PetscCall(memory_allocate(device, links * rows_per_link(matrices) * sizeof(double), &args->products));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode sum_diagonal(Coupling *coupling) {
  PetscFunctionBeginUser;
  const LinkMatrices *matrices = &coupling->matrices;
  const size_t components = (size_t)matrices->components, columns = components * matrices->cell_nodes,
               rows = rows_per_link(matrices);
  GhostLayout on_host;
  GhostedVector sums;
  PetscCall(ghost_layout_create(coupling->layout.comm, HOST_HARDWARE, FP64, coupling->layout.pattern, &on_host));
  PetscCall(vector_create(&on_host, &sums));
  for (size_t item = 0; item < matrices->slots * components; item++) {
    const size_t slot = item / components;
    double sum = 0;
    if (slot < (size_t)matrices->own_slots)
      for (size_t row = 0; row < rows; row++)
        sum += (row < rows / 2 ? 1 : -1) *
               PetscSqr(matrices->own[(item / columns * rows + row) * columns + item % columns]);
    else
      for (int mode = 0; mode < matrices->modes; mode++)
        sum += PetscSqr(matrices->partners[(slot - matrices->own_slots) * matrices->modes + mode]);
    sums.values[coupling->slot_nodes[slot] * components + item % components] += sum;
  }
  PetscCall(compress_sums(&sums));
  PetscCall(memory_free(ON_HOST, &coupling->diagonal));
  PetscCall(memory_clone(ON_HOST, sums.values, on_host.pattern.owned_count * sizeof(double), &coupling->diagonal));
  PetscCall(vector_destroy(&sums));
  PetscCall(ghost_layout_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Replaces the array on the device by the host's, at the layout's precision. */
static PetscErrorCode move_numbers(const GhostLayout *layout, size_t count, double **on_host, void **on_device) {
  PetscFunctionBeginUser;
  PetscCall(memory_free(layout->device, on_device));
  PetscCall(memory_allocate(ON_HOST, bytes_of(layout, count), on_device));
#pragma omp parallel for
  for (size_t k = 0; k < count; k++) store_entry(layout->precision, *on_device, k, (*on_host)[k]);
  PetscCall(memory_free(ON_HOST, on_host));
  PetscCall(memory_move(layout->device, bytes_of(layout, count), on_device));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode upload_matrices(Coupling *coupling) {
  PetscFunctionBeginUser;
  LinkMatrices *matrices = &coupling->matrices;
  const size_t own = rows_per_link(matrices) * matrices->own_slots * matrices->components,
               partners = (size_t)(matrices->slots - matrices->own_slots) * matrices->modes;
  PetscCall(sum_diagonal(coupling));
  PetscCall(move_numbers(&coupling->layout, own, &matrices->own, &coupling->args.own));
  PetscCall(move_numbers(&coupling->layout, partners, &matrices->partners, &coupling->args.partners));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_create(const GhostLayout *layout, const Region regions[REGION_COUNT], const bool *constrained,
                               Coupling **created) {
  PetscFunctionBeginUser;
  *created = NULL;
  if (!regions[FACES].joints) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(PetscNew(created));
  Coupling *coupling = *created;
  coupling->whole = layout;
  coupling->regions = regions;
  PetscCall(compute_matrices(coupling));
  PetscCall(create_layout(coupling, constrained));
  PetscCall(vector_create(&coupling->layout, &coupling->values));
  PetscCall(vector_create(&coupling->layout, &coupling->sums));
  PetscCall(upload_indices(coupling));
  PetscCall(upload_matrices(coupling));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_destroy(Coupling *coupling) {
  PetscFunctionBeginUser;
  if (!coupling) PetscFunctionReturn(PETSC_SUCCESS);
  LinkArgs *args = &coupling->args;
  void *arrays[] = {&args->partner_start, &args->link_of_partner, &args->map_of_link, &args->maps,
                    &args->own,           &args->partners,        &args->slot_nodes,  &args->node_start,
                    &args->node_slots,    &args->slot_values,     &args->products,    &coupling->entries};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++)
    PetscCall(memory_free(coupling->layout.device, arrays[a]));
  PetscCall(link_matrices_destroy(&coupling->matrices));
  PetscCall(memory_free(ON_HOST, &coupling->diagonal));
  PetscCall(PetscFree(coupling->host_entries));
  PetscCall(PetscFree(coupling->slot_nodes));
  PetscCall(vector_destroy(&coupling->values));
  PetscCall(vector_destroy(&coupling->sums));
  PetscCall(ghost_layout_destroy(&coupling->layout));
  PetscCall(PetscFree(coupling));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static size_t product_count(const Coupling *coupling) {
  return coupling->matrices.link_count * rows_per_link(&coupling->matrices);
}

PORTABLE_INLINE void multiply_links(const LinkArgs *args, Precision precision, bool has_products) {
  for (size_t link = 0; link < (size_t)(args->own_slots / args->cell_nodes); link++) {
    for (int row = 0; !has_products && row < (int)link_rows(args); row++) multiply_row(args, precision, link, row);
    multiply_columns(args, precision, link, 0, link_columns(args));
  }
}

/* The host does both of a link's products while its matrix is in the cache. With a constant precision, the compiler can
 * use vectors. */
WIDE_VECTORS static void multiply_on_host(LinkArgs args, bool has_products) {
  if (args.precision == FP32)
    multiply_links(&args, FP32, has_products);
  else
    multiply_links(&args, FP64, has_products);
}

static PetscErrorCode find_products(Coupling *coupling, bool reads_constrained, const GhostedVector *src) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &coupling->layout;
  const JointEntryArgs args = {layout->precision, coupling->entries, reads_constrained, src->entries,
                               coupling->values.entries};
  RUN_LOOP(layout->device, pick_joint_entry, layout->pattern.owned_count, &args);
  PetscCall(update_ghosts(&coupling->values));
  RUN_LOOP(layout->device, gather_slot, coupling->matrices.slots, &coupling->args);
  PetscCall(zero_out_ghosts(&coupling->values));
  if (layout->device == ON_HOST) multiply_on_host(coupling->args, false);
  if (layout->device == ON_GPU) RUN_LOOP(ON_GPU, multiply_link_row, product_count(coupling), &coupling->args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode spread_products(Coupling *coupling, GhostedVector *dst) {
  PetscFunctionBeginUser;
  const GhostLayout *layout = &coupling->layout;
  const int components = coupling->matrices.components;
  const JointEntryArgs args = {layout->precision, coupling->entries, true, coupling->sums.entries, dst->entries};
  const size_t own_slots = (size_t)coupling->matrices.own_slots;

  if (layout->device == ON_GPU) RUN_LOOP(ON_GPU, multiply_link_column, own_slots * components, &coupling->args);
  RUN_LOOP(layout->device, multiply_partner_columns, coupling->matrices.slots - own_slots, &coupling->args);
  RUN_LOOP(layout->device, sum_slots, local_length(layout) / components, &coupling->args);
  PetscCall(compress_sums(&coupling->sums));
  RUN_LOOP(layout->device, add_joint_entry, layout->pattern.owned_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_add_product(Coupling *coupling, bool reads_constrained, const GhostedVector *src,
                                    GhostedVector *dst) {
  PetscFunctionBeginUser;
  if (!coupling) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(find_products(coupling, reads_constrained, src));
  PetscCall(spread_products(coupling, dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_add_diagonal(const Coupling *coupling, GhostedVector *dst) {
  PetscFunctionBeginUser;
  if (!coupling) PetscFunctionReturn(PETSC_SUCCESS);
  const Device device = dst->layout->device;
  const size_t count = (size_t)coupling->layout.pattern.owned_count;
  JointEntryArgs args = {FP64, device == ON_HOST ? coupling->host_entries : coupling->entries, true, NULL,
                         dst->entries};
  PetscCall(memory_mirror(device, coupling->diagonal, count * sizeof(double), &args.from));
  RUN_LOOP(device, add_joint_entry, count, &args);
  PetscCall(memory_unmirror(device, &args.from));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_add_load(Coupling *coupling, GhostedVector *dst) {
  PetscFunctionBeginUser;
  if (!coupling || coupling->matrices.components == 1) PetscFunctionReturn(PETSC_SUCCESS);
  if (coupling->regions[CELLS].temperatures) {
    PetscCall(compute_matrices(coupling));
    PetscCall(upload_matrices(coupling));
  }
  const size_t count = product_count(coupling), rows = rows_per_link(&coupling->matrices);
  double *products;
  PetscCall(PetscMalloc1(count, &products));
  for (size_t k = 0; k < count; k++) products[k] = (k % rows < rows / 2 ? -1 : 1) * coupling->matrices.offsets[k];
  PetscCall(memory_transfer(coupling->layout.device, coupling->args.products, products, count * sizeof *products));
  PetscCall(PetscFree(products));
  if (coupling->layout.device == ON_HOST) multiply_on_host(coupling->args, true);
  PetscCall(spread_products(coupling, dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode coupling_measure(Coupling *coupling, const GhostedVector *u, LinkFlow *flows) {
  PetscFunctionBeginUser;
  if (!coupling) PetscFunctionReturn(PETSC_SUCCESS);
  const LinkMatrices *matrices = &coupling->matrices;
  double *products;
  PetscCall(find_products(coupling, true, u));
  PetscCall(PetscMalloc1(product_count(coupling), &products));
  PetscCall(memory_transfer(coupling->layout.device, products, coupling->args.products,
                            product_count(coupling) * sizeof *products));
  for (size_t l = 0; l < (size_t)matrices->link_count; l++) {
    flows[l] = (LinkFlow){0};
    for (size_t mode = 0, row = l * rows_per_link(matrices); mode < (size_t)matrices->modes; mode++) {
      const double *integrals = matrices->integrals[l * matrices->modes + mode];
      double product[3] = {0}, moment[3];
      for (int c = 0; c < matrices->components; c++, row++) product[c] = products[row] + matrices->offsets[row];
      cross_product(&integrals[1], product, moment);
      for (int c = 0; c < 3; c++) flows[l].flow[c] += integrals[0] * product[c], flows[l].moment[c] += moment[c];
    }
  }
  PetscCall(PetscFree(products));
  PetscFunctionReturn(PETSC_SUCCESS);
}

bool coupling_is_local(const Coupling *coupling) { return !coupling || has_no_neighbors(&coupling->layout); }
