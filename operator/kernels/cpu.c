/* One set of CPU kernels. Each SIMD lane is a cell, and the batches run one after the other. */
#include "operator/kernels/sizes.h"
#include <string.h>

#if defined(__AVX512F__)
enum { LANES = 8 };
#elif defined(__AVX__)
enum { LANES = 4 };
#else
enum { LANES = 2 };
#endif

typedef double Number __attribute__((vector_size(LANES * sizeof(double))));
typedef int64_t LaneMask __attribute__((vector_size(LANES * sizeof(int64_t))));
typedef int32_t LaneIndices __attribute__((vector_size(LANES * sizeof(int32_t))));

typedef struct {
  const CellArgs *args;
  Form form;
  Strides strides;
  Number *workspace;
  size_t number;
} Batch;

#define FOR_EACH_LINE(line, batch, count) for (Line line = {0, 0, true}; (line).index < (count); (line).index++)

PORTABLE_INLINE void barrier(const Batch *batch) { (void)batch; }
PORTABLE_INLINE void first_barrier(const Batch *batch) { (void)batch; }
PORTABLE_INLINE void last_barrier(const Batch *batch) { (void)batch; }

PORTABLE_INLINE Number broadcast(double value) { return value - (Number){0}; }
PORTABLE_INLINE Number quotient(Number a, Number b) { return a / b; }

PORTABLE_INLINE size_t position(const Batch *batch, int lines, int items, int line, int item) {
  const BatchLayout layout = {ON_HOST, LANES, lines, items};
  return batch->number * batch_size(layout) + (size_t)offset_in_batch(layout, 0, line, 0) + (size_t)item * LANES;
}

PORTABLE_INLINE Number cell_constant(const Batch *batch, Line line, int item) {
  (void)line;
  return *(const Number *)&batch->args->constants[position(batch, 1, CONSTANTS_PER_CELL(batch->form, DIM), 0, item)];
}

PORTABLE_INLINE Number point_datum(const Batch *batch, const double *data, int per_point, Line line, int q, int k) {
  return *(const Number *)&data[position(batch, POINT_LINES, POINTS * per_point, line.index, q * per_point + k)];
}

PORTABLE_INLINE void gather_line(const Batch *batch, Line line, Number *nodal) {
  const CellArgs *args = batch->args;
  UNROLLED_FOR (i, NODES) {
    const uint32_t *indices = &args->indices[position(batch, NODE_LINES, NODES, line.index, i)];
    Number values = {0};
    UNROLLED_FOR (lane, LANES) {
      DEVICE_ASSERT((indices[lane] & INDEX_ENTRY) <= args->spare_entry);
      values[lane] = args->src[indices[lane] & INDEX_ENTRY];
    }
    const LaneIndices is_free = (*(const LaneIndices *)indices & (int32_t)args->zero_flags) == 0;
    nodal[i] = (Number)((LaneMask)values & __builtin_convertvector(is_free, LaneMask));
  }
}

PORTABLE_INLINE void scatter_line(const Batch *batch, Line line, const Number *nodal) {
  double *dst = batch->args->dst;
  const uint32_t *indices = &batch->args->indices[position(batch, NODE_LINES, NODES, line.index, 0)];
  UNROLLED_FOR (i, NODES)
    UNROLLED_FOR (lane, LANES) {
      const uint32_t index = indices[i * LANES + lane];
      double *entry = &dst[index & INDEX_ENTRY];
      *entry = index & INDEX_FIRST_WRITE ? nodal[i][lane] : *entry + nodal[i][lane];
    }
}

#include "operator/kernels/cell.h"

/* Odd strides keep the numbers of one line out of a single cache set. */
#define PLANE_STRIDE(extent) (NODES * (extent) | 1)
#define FIELD_STRIDE(extent) (PLANE_STRIDE(extent) * (DIM == 3 ? (extent) : 1) | 1)

PORTABLE_INLINE void run_batches(const CellArgs *shared_args, Form form) {
  /* No store can alias a local copy, so its fields are not loaded again and again. */
  const CellArgs args = *shared_args;
  const int extent = WORKSPACE_EXTENT(form);
  Number workspace[(DIM + 1) * FIELD_STRIDE(POINTS)];
  Batch batch = {&args, form, {{1, NODES, PLANE_STRIDE(extent)}, 0, FIELD_STRIDE(extent)}, workspace, 0};
  for (; batch.number < (size_t)args.batch_count; batch.number++) apply_batch(&batch);
}

static void run_mass(const CellArgs *args) { run_batches(args, FORM_MASS); }
#if KERNEL_DIM > 1
static void run_kronecker(const CellArgs *args) { run_batches(args, FORM_KRONECKER); }
static void run_affine(const CellArgs *args) { run_batches(args, FORM_AFFINE); }
static void run_trilinear(const CellArgs *args) { run_batches(args, FORM_TRILINEAR); }
static void run_stored(const CellArgs *args) { run_batches(args, FORM_STORED); }
#endif

#define CPU_KERNEL(function) {.cells_per_batch = LANES, .run_on_cpu = (function)}

CellKernel KERNEL_SET(cpu, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)[FORM_COUNT] = {
#if KERNEL_DIM > 1
    [FORM_KRONECKER] = CPU_KERNEL(run_kronecker),
    [FORM_AFFINE] = CPU_KERNEL(run_affine),
    [FORM_TRILINEAR] = CPU_KERNEL(run_trilinear),
    [FORM_STORED] = CPU_KERNEL(run_stored),
#endif
    [FORM_MASS] = CPU_KERNEL(run_mass)};
