/* The GPU backend of the cell kernel, compiled once for each kernel set. A thread block takes a batch, and its
 * workspace is shared memory. */
#include "operator/kernels/block_order.h"
#include "operator/kernels/sizes.h"
#include <cuda_pipeline_primitives.h>

struct BlockPlan {
  int cells, threads, min_blocks;
  Strides strides;
};

#include BLOCK_PLANS /* block_plans[Form], written by plan_blocks.c */

typedef Real Number;
enum { LANES = 1, POINT_SHARERS = DIM };

struct Batch {
  const CellArgs *args;
  Form form;
  int cells, threads;
  Strides strides;
  Number *workspace, *constants;
  /* This thread's line of the vectors. */
  uint32_t indices[NODES];
  Number results[NODES];
  int32_t predecessor;
};

#define FOR_EACH_LINE(line, batch, count)                                                                              \
  for (Line line = line_of_thread(batch, count); line.active; line.active = false)

#define CELL_BACKEND
#include "operator/kernels/backend.h"

PORTABLE_INLINE Line line_of_thread(const Batch *batch, unsigned lines) {
  const unsigned components = COMPONENTS_OF(batch->form, DIM), part = threadIdx.x / lines;
  return {(int)(part / components), (int)(part % components), (int)(threadIdx.x % lines),
          threadIdx.x < batch->cells * components * lines};
}

PORTABLE_INLINE Number broadcast(Real value) { return value; }

PORTABLE_INLINE Real *lane_of(Number *number, int) { return number; }

/* Determinants are normal numbers, which spares the special cases of a full division. */
PORTABLE_INLINE Number quotient(Number a, Number b) {
#if KERNEL_QUADRATURE == FP32_SET
  return __fdividef(a, b);
#else
  double estimate;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(estimate) : "d"(b));
  const double error = fma(-b, estimate, 1.0), first = a * estimate;
  return fma(first, fma(error, error, error), first);
#endif
}

/* Finds an item of this thread's line. In every phase, thread t has line t of the batch. */
template <typename T>
PORTABLE_INLINE const T *thread_item(const Batch *batch, const T *data, int lines, int items, int item) {
  const BatchLayout layout = {ON_GPU, batch->cells, lines, items};
  return data + blockIdx.x * batch_size(layout) + threadIdx.x + offset_in_batch(layout, 0, 0, item);
}

PORTABLE_INLINE Number cell_constant(const Batch *batch, Line line, int item) {
  return batch->constants[offset_in_batch({ON_GPU, batch->cells, 1, 0}, line.cell, 0, item)];
}

PORTABLE_INLINE unsigned hanging_mask(const Batch *batch, Line line, int) {
  return __ldg(&batch->args->masks[(size_t)blockIdx.x * batch->cells + line.cell]);
}

/* The isotropic law has a kernel of its own, so that it needs no more registers than it uses. */
PORTABLE_INLINE bool is_anisotropic(const Batch *batch) { return batch->form == FORM_ANISOTROPIC; }

PORTABLE_INLINE bool has_hanging_nodes(const Batch *batch) { return batch->args->masks && hanging_mask(batch, {}, 0); }

/* These data are read only once, so a streaming load keeps them from pushing the vectors out of the cache. */
PORTABLE_INLINE Number point_datum(const Batch *batch, const void *data, int per_point, Line line, int q, int k) {
  const BatchLayout layout = {ON_GPU, batch->cells, POINT_LINES, POINTS * per_point};
  if (IS_COUPLED(batch->form))
    return __ldcs((const Real *)data + blockIdx.x * batch_size(layout) +
                  offset_in_batch(layout, line.cell, line.index, q * per_point + k));
  return __ldcs(thread_item(batch, (const Real *)data, POINT_LINES, POINTS * per_point, q * per_point + k));
}

/* Entry k of the list of batches that must write before this one, or -1 past its end. The block's last threads take
 * the first entries, because they have the least other work. */
PORTABLE_INLINE int32_t listed_predecessor(const Batch *batch, int k) {
  const CellArgs *args = batch->args;
  return k < args->predecessor_width ? args->predecessors[(size_t)blockIdx.x * args->predecessor_width + k] : -1;
}

/* Starts the loads that are needed only after the first phase. */
PORTABLE_INLINE void begin_batch(Batch *batch) {
  const CellArgs *args = batch->args;
  const int constants = batch->cells * CONSTANTS_IN_USE(batch->form, args->geometry, DIM);
  UNROLLED_FOR (round, (batch->cells * CONSTANTS_PER_CELL(batch->form, DIM) + batch->threads - 1) / batch->threads) {
    const int k = round * batch->threads + threadIdx.x;
    if (k < constants)
      __pipeline_memcpy_async(&batch->constants[k], (const Real *)args->constants + (size_t)blockIdx.x * constants + k,
                              sizeof(Real));
  }
  __pipeline_commit();
  batch->predecessor = listed_predecessor(batch, batch->threads - 1 - threadIdx.x);
}

PORTABLE_INLINE void barrier(const Batch *) { __syncthreads(); }

PORTABLE_INLINE void first_barrier(const Batch *) {
  __pipeline_wait_prior(0);
  __syncthreads();
}

PORTABLE_INLINE void last_barrier(const Batch *batch) {
  const CellArgs *args = batch->args;
  int k = batch->threads - 1 - threadIdx.x;
  for (int32_t predecessor = batch->predecessor; predecessor >= 0;) {
    wait_for_block(args->finished, predecessor, args->launch);
    predecessor = listed_predecessor(batch, k += batch->threads);
  }
  __syncthreads();
}

PORTABLE_INLINE void gather_line(Batch *batch, Line, Number *nodal) {
  const CellArgs *args = batch->args;
  UNROLLED_FOR (i, NODES)
    batch->indices[i] =
        __ldcs(thread_item(batch, args->indices, COMPONENTS_OF(batch->form, DIM) * NODE_LINES, NODES, i));
  UNROLLED_FOR (i, NODES) {
    DEVICE_ASSERT((batch->indices[i] & INDEX_ENTRY) <= args->spare_entry);
    nodal[i] =
        batch->indices[i] & args->zero_flags ? 0 : __ldg((const Real *)args->src + (batch->indices[i] & INDEX_ENTRY));
  }
}

PORTABLE_INLINE void scatter_line(Batch *batch, Line, const Number *nodal) {
  UNROLLED_FOR (i, NODES) batch->results[i] = nodal[i];
}

/* Writes the results. The schedule fixes the order of the additions; the atomic instruction is used only because it
 * need not wait for a load. A cell that is its own periodic neighbor names some entries twice, so it writes one line
 * in each round. */
PORTABLE_INLINE void finish_batch(const Batch *batch) {
  const CellArgs *args = batch->args;
  const Line line = line_of_thread(batch, NODE_LINES);
  const int own_round = !line.active ? -1 : args->scatter_rounds > 1 ? line.index : 0;
#pragma unroll 1
  for (int round = 0; round < args->scatter_rounds; round++) {
    if (round == own_round)
      UNROLLED_FOR (i, NODES) {
        const uint32_t index = batch->indices[i];
        Real *entry = (Real *)args->dst + (index & INDEX_ENTRY);
        if (index & INDEX_FIRST_WRITE)
          *entry = batch->results[i];
        else if (index != args->spare_entry)
          atomicAdd(entry, batch->results[i]);
      }
    __syncthreads();
  }
  announce_block(args->finished, args->launch);
}

#include "operator/kernels/cell.h"

template <Form form>
static __global__ void __launch_bounds__(block_plans[form].threads, block_plans[form].min_blocks)
    apply_cells(const __grid_constant__ CellArgs args) {
  constexpr BlockPlan plan = block_plans[form];
  extern __shared__ Real shared[];
  Batch batch = {&args,
                 form,
                 plan.cells,
                 plan.threads,
                 plan.strides,
                 shared,
                 shared + WORKSPACE_FIELDS(form) * plan.strides.field};
  begin_batch(&batch);
  apply_batch(&batch);
  finish_batch(&batch);
}

template <Form form> static constexpr CellKernel describe(const char *name) {
  constexpr BlockPlan plan = block_plans[form];
  const int numbers = WORKSPACE_FIELDS(form) * plan.strides.field + plan.cells * CONSTANTS_PER_CELL(form, DIM);
  if constexpr ((DIM == 1 && form != FORM_MASS) || (form == FORM_KRONECKER && !HAS_KRONECKER_FORM(KERNEL_QUADRATURE)))
    return {};
  else
    return {plan.cells, plan.threads, NULL, {(const void *)apply_cells<form>, name, 0, 0}, numbers * sizeof(Real)};
}

#define THIS_SET KERNEL_SET(gpu, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)
#define QUOTED(text) #text
#define NAME_IN(set, form) QUOTED(set) "[" #form "]"
#define DESCRIBE(form) describe<form>(NAME_IN(THIS_SET, form))

C_LINKAGE CellKernel THIS_SET[];
CellKernel THIS_SET[FORM_COUNT] = {DESCRIBE(FORM_KRONECKER),  DESCRIBE(FORM_AFFINE), DESCRIBE(FORM_TRILINEAR),
                                   DESCRIBE(FORM_STORED),     DESCRIBE(FORM_MASS),   DESCRIBE(FORM_COUPLED),
                                   DESCRIBE(FORM_ANISOTROPIC)};
