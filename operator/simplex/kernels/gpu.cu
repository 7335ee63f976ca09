/* The GPU backend of the simplex kernel, compiled once for each set. A thread block takes a cluster, and each thread
 * one of its cells. Shared memory holds the cells' slots, then the values of the cluster's nodes, then its layers. */
#include "operator/kernels/block_order.h"
#include "operator/simplex/kernels/sizes.h"
#include <cuda_pipeline_primitives.h>

typedef Real Number;

/* The cells' slots then take at most 54 kB, so that several blocks share a multiprocessor. */
static constexpr __host__ __device__ int cells_in(SimplexForm form) {
  return NODES * COMPONENTS_IN(form) * sizeof(Real) <= 256 ? 128 : 64;
}

struct CellWork {
  const SimplexArgs *args;
  SimplexForm form;
  const uint32_t *links; /* of the cluster */
  int place;             /* of the cell in its cluster */
  Real *slots, *values;
};

#include "operator/simplex/kernels/kernel.h"

PORTABLE_INLINE uint32_t link_of(const CellWork *cell, int node) {
  return __ldg(&cell->links[node * cells_in(cell->form) + cell->place]);
}

PORTABLE_INLINE void read_node(const CellWork *cell, int node, Number values[DIM]) {
  const Real *staged = &cell->values[linked_node(link_of(cell, node)) * COMPONENTS_IN(cell->form)];
  UNROLLED_FOR (c, COMPONENTS_IN(cell->form)) values[c] = staged[c];
}

PORTABLE_INLINE void add_to_node(const CellWork *cell, int node, bool is_first, const Number sums[DIM]) {
  Real *slot = &cell->slots[linked_slot(link_of(cell, node)) * COMPONENTS_IN(cell->form)];
  UNROLLED_FOR (c, COMPONENTS_IN(cell->form)) slot[c] = is_first ? sums[c] : slot[c] + sums[c];
}

PORTABLE_INLINE Number cell_datum(const CellWork *cell, const void *data, int items, int item) {
  return __ldg((const Real *)data + ((size_t)blockIdx.x * items + item) * cells_in(cell->form) + cell->place);
}

#if KERNEL_DIM == 3 && KERNEL_QUADRATURE != FP32_SET && __CUDA_ARCH__ >= 800
#include "operator/simplex/kernels/tensor_cores.h"
#else
static constexpr __device__ bool takes_tensor_cores(SimplexForm) { return false; }
PORTABLE_INLINE void apply_on_tensor_cores(CellWork, int) {}
#endif

template <SimplexForm form>
static __global__ void __launch_bounds__(cells_in(form)) apply_clusters(const __grid_constant__ SimplexArgs args) {
  constexpr int cells = cells_in(form), components = COMPONENTS_IN(form);
  extern __shared__ Real slots[];
  Real *values = slots + cells * NODES * components;
  uint16_t *layer_starts = (uint16_t *)(values + args.clusters.most_nodes * components);
  const Cluster cluster = args.clusters.list[blockIdx.x];
  const uint32_t *indices = &args.clusters.indices[(size_t)cluster.first_node * components];
  const int count = cluster.node_count * components;

#pragma unroll 8
  for (int k = threadIdx.x; k < count; k += cells) {
    const uint32_t index = __ldg(&indices[k]);
    DEVICE_ASSERT((index & INDEX_ENTRY) < args.spare_entry);
    const uint32_t entry = index & args.zero_flags ? args.spare_entry : index & INDEX_ENTRY;
    __pipeline_memcpy_async(&values[k], (const Real *)args.src + entry, sizeof(Real));
  }
  __pipeline_commit();
  for (int k = threadIdx.x; k <= cluster.layer_count; k += cells)
    layer_starts[k] = args.clusters.layer_starts[cluster.first_layer + k];
  __pipeline_wait_prior(0);
  __syncthreads();

  const uint32_t *links = &args.clusters.links[(size_t)blockIdx.x * NODES * cells];
  const CellWork cell = {&args, form, links, (int)threadIdx.x, slots, values};
  if (takes_tensor_cores(form))
    apply_on_tensor_cores(cell, cluster.cell_count);
  else if (threadIdx.x < cluster.cell_count)
    apply_cell(&cell);
  __syncthreads();

  for (int k = threadIdx.x; k < count; k += cells) {
    Real sum = 0;
    ADD_SLOTS(sum, slots, layer_starts, cluster.layer_count, k, components);
    values[k] = sum;
  }
  for (int k = threadIdx.x; k < args.predecessor_width; k += cells) {
    const int32_t predecessor = args.predecessors[(size_t)blockIdx.x * args.predecessor_width + k];
    if (predecessor >= 0) wait_for_block(args.finished, predecessor, args.launch);
  }
  __syncthreads();

  /* The schedule fixes the order of the additions. The atomic instruction is used because it need not wait for a load.
   */
#pragma unroll 8
  for (int k = threadIdx.x; k < count; k += cells) {
    const uint32_t index = __ldg(&indices[k]);
    Real *entry = (Real *)args.dst + (index & INDEX_ENTRY);
    if (index & INDEX_FIRST_WRITE)
      *entry = values[k];
    else
      atomicAdd(entry, values[k]);
  }
  __syncthreads();
  announce_block(args.finished, args.launch);
}

template <SimplexForm form> static constexpr SimplexKernel describe(const char *name) {
  if constexpr (DIM == 1 && form != SCALAR_MASS)
    return {};
  else
    return {cells_in(form), NULL, {(const void *)apply_clusters<form>, name, 0, 0}};
}

#define THIS_SET SIMPLEX_KERNELS(gpu, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)
#define QUOTED(text) #text
#define NAME_IN(set, form) QUOTED(set) "[" #form "]"
#define DESCRIBE(form) describe<form>(NAME_IN(THIS_SET, form))

C_LINKAGE SimplexKernel THIS_SET[];
SimplexKernel THIS_SET[SIMPLEX_FORM_COUNT] = {
    DESCRIBE(SCALAR_AFFINE),      DESCRIBE(SCALAR_STORED),  DESCRIBE(SCALAR_MASS),       DESCRIBE(COUPLED_AFFINE),
    DESCRIBE(ORTHOTROPIC_AFFINE), DESCRIBE(COUPLED_STORED), DESCRIBE(ANISOTROPIC_STORED)};
