/* The CPU backend of the cell kernel, compiled once for each kernel set. Each SIMD lane is a cell, and the batches
 * run one after the other. */
#include "operator/kernels/sizes.h"

#include "operator/kernels/simd.h"

/* The hardware does not prefetch while a batch computes. So each line of each phase prefetches a part of the next
 * batch's data. `steps` counts the parts fetched so far. */
typedef struct {
  const char *indices, *src, *dst, *stiffness, *mass;
  int steps;
} Lookahead;

typedef struct {
  const CellArgs *args;
  Form form;
  Strides strides;
  Number *workspace;
  size_t number;
  Lookahead *ahead;
} Batch;

enum { POINT_SHARERS = 1 };

#define FOR_EACH_LINE(line, batch, count)                                                                              \
  for (Line line = {0, 0, 0, true}; (line).component < COMPONENTS_OF((batch)->form, DIM); (line).component++)          \
    for ((line).index = 0; (line).index < (count); (line).index++, look_ahead(batch))

#define CELL_BACKEND
#include "operator/kernels/backend.h"

enum {
  CACHE_LINE = 64,
  INDEX_BYTES = LANES * NODE_LINES * NODES * sizeof(uint32_t),
  /* The DoFs that a typical cell does not share with the cells before it. */
  NEW_DOFS = (NODES - 1) * (DIM > 1 ? NODES - 1 : 1) * (DIM > 2 ? NODES - 1 : 1),
  POINT_BYTES = POINT_LINES * POINTS * sizeof(Number),
};

PORTABLE_INLINE int lines_per_batch(Form form) {
  const int extent = WORKSPACE_EXTENT(form);
  if (DIM < 3) return 2 * NODE_LINES + (DIM == 2 ? extent : 1);
  return 2 * NODE_LINES + (IS_COUPLED(form) ? 3 : 1) * extent * extent +
         (form == FORM_KRONECKER ? 1 : 2) * NODES * extent;
}

PORTABLE_INLINE void fetch_part(const Batch *batch, const char *data, int bytes) {
  const int steps = lines_per_batch(batch->form), part = (bytes + steps - 1) / steps;
  UNROLLED_FOR (k, (part + CACHE_LINE - 1) / CACHE_LINE)
    __builtin_prefetch(data + (ptrdiff_t)batch->ahead->steps * part + (ptrdiff_t)k * CACHE_LINE, 0, 2);
}

PORTABLE_INLINE void look_ahead(const Batch *batch) {
  Lookahead *ahead = batch->ahead;
  fetch_part(batch, ahead->indices, INDEX_BYTES);
  fetch_part(batch, ahead->src, NEW_DOFS * sizeof(Number));
  fetch_part(batch, ahead->dst, NEW_DOFS * sizeof(Number));
  if (batch->form == FORM_STORED)
    fetch_part(batch, ahead->stiffness, POINT_BYTES * METRIC_ENTRIES);
  else if (batch->form != FORM_KRONECKER && ahead->stiffness)
    fetch_part(batch, ahead->stiffness, POINT_BYTES);
  if (batch->form != FORM_KRONECKER && ahead->mass) fetch_part(batch, ahead->mass, POINT_BYTES);
  ahead->steps++;
}

PORTABLE_INLINE void barrier(const Batch *batch) { (void)batch; }
PORTABLE_INLINE void first_barrier(const Batch *batch) { (void)batch; }
PORTABLE_INLINE void last_barrier(const Batch *batch) { (void)batch; }

PORTABLE_INLINE Number broadcast(Real value) { return value - (Number){0}; }
PORTABLE_INLINE Number quotient(Number a, Number b) { return a / b; }

PORTABLE_INLINE Real *lane_of(Number *number, int lane) { return (Real *)number + lane; }

PORTABLE_INLINE size_t position(const Batch *batch, int lines, int items, int line, int item) {
  const BatchLayout layout = {ON_HOST, LANES, lines, items};
  return batch->number * batch_size(layout) + (size_t)offset_in_batch(layout, 0, line, 0) + (size_t)item * LANES;
}

PORTABLE_INLINE Number cell_constant(const Batch *batch, Line line, int item) {
  (void)line;
  const Real *constants = batch->args->constants;
  return *(
      const Number *)&constants[position(batch, 1, CONSTANTS_IN_USE(batch->form, batch->args->geometry, DIM), 0, item)];
}

PORTABLE_INLINE Number point_datum(const Batch *batch, const void *data, int per_point, Line line, int q, int k) {
  return *(const Number *)((const Real *)data +
                           position(batch, POINT_LINES, POINTS * per_point, line.index, q * per_point + k));
}

PORTABLE_INLINE unsigned hanging_mask(const Batch *batch, Line line, int lane) {
  (void)line;
  return batch->args->masks[batch->number * LANES + lane];
}

/* One kernel serves all laws, which keeps the build short. */
PORTABLE_INLINE bool is_anisotropic(const Batch *batch) { return batch->args->is_anisotropic; }

PORTABLE_INLINE bool has_hanging_nodes(const Batch *batch) {
  return batch->args->masks && batch->args->masks[batch->number * LANES];
}

typedef union {
  LaneIndices all[NODES];
  uint32_t each[NODES][LANES];
} LineEntries;

/* Finds the vector entries that a line's indices name. An index with one of `flags` gives the spare entry, which is
 * zero. */
PORTABLE_INLINE void decode_line(const Batch *batch, Line line, uint32_t flags, LineEntries *entries) {
  const int lines = COMPONENTS_OF(batch->form, DIM) * NODE_LINES, own = line.component * NODE_LINES + line.index;
  UNROLLED_FOR (i, NODES) {
    const LaneIndices indices = *(const LaneIndices *)&batch->args->indices[position(batch, lines, NODES, own, i)];
    const LaneIndices plain = (indices & (int32_t)flags) == 0;
    entries->all[i] = (indices & (int32_t)INDEX_ENTRY & plain) | ((int32_t)batch->args->spare_entry & ~plain);
    for (int lane = 0; lane < LANES; lane++) DEVICE_ASSERT(entries->each[i][lane] <= batch->args->spare_entry);
  }
  KEEP_IN_MEMORY(*entries);
}

PORTABLE_INLINE void gather_line(Batch *batch, Line line, Number *nodal) {
  LineEntries entries;
  decode_line(batch, line, batch->args->zero_flags, &entries);
  UNROLLED_FOR (i, NODES) nodal[i] = gather_lanes(batch->args->src, entries.each[i]);
}

/* The lanes are added one at a time, because the cells of a batch share nodes. */
PORTABLE_INLINE void scatter_line(Batch *batch, Line line, const Number *nodal) {
  LineEntries from, to;
  Number results[NODES];
  decode_line(batch, line, INDEX_FIRST_WRITE, &from);
  decode_line(batch, line, 0, &to);
  UNROLLED_FOR (i, NODES) results[i] = nodal[i];
  KEEP_IN_MEMORY(results);
  Real *dst = batch->args->dst;
  for (int i = 0; i < NODES; i++)
    UNROLLED_FOR (lane, LANES) dst[to.each[i][lane]] = dst[from.each[i][lane]] + *lane_of(&results[i], lane);
}

/* Guesses which data the next batch will read. DoFs are numbered cell by cell, so the next batch's mostly follow the
 * last node of this batch's last cell. */
PORTABLE_INLINE Lookahead next_batch(const Batch *batch) {
  const CellArgs *args = batch->args;
  const size_t next = batch->number + 1;
  const uint32_t *indices = args->indices + next * COMPONENTS_OF(batch->form, DIM) * (INDEX_BYTES / sizeof(uint32_t));
  const uint32_t last_entry = indices[-1] & INDEX_ENTRY;
  const size_t stiffness_bytes = (size_t)POINT_BYTES * (batch->form == FORM_STORED ? METRIC_ENTRIES : 1);
  return (Lookahead){
      (const char *)indices,
      (const char *)((const Real *)args->src + last_entry),
      (const char *)((const Real *)args->dst + last_entry),
      args->stiffness && !IS_COUPLED(batch->form) ? (const char *)args->stiffness + next * stiffness_bytes : NULL,
      args->mass ? (const char *)args->mass + next * POINT_BYTES : NULL,
      0};
}

#include "operator/kernels/cell.h"

/* Odd strides keep the numbers of one line out of a single cache set. */
#define PLANE_STRIDE(length, extent) ((length) * (extent) | 1)
#define FIELD_STRIDE(length, extent) (PLANE_STRIDE(length, extent) * (DIM == 3 ? (extent) : 1) | 1)

PORTABLE_INLINE void run_batches(const CellArgs *shared_args, Form form) {
  /* The compiler knows that no store changes a local copy, so it need not reload the fields. */
  const CellArgs args = *shared_args;
  const int length = WORKSPACE_LENGTH(form), extent = WORKSPACE_EXTENT(form), field = FIELD_STRIDE(length, extent);
  Number workspace[(DIM * DIM + 1) * FIELD_STRIDE(POINTS, POINTS)];
  Lookahead ahead;
  Batch batch = {&args, form, {{1, length, PLANE_STRIDE(length, extent)}, DIM * field, field}, workspace, 0, &ahead};
  for (; batch.number < (size_t)args.batch_count; batch.number++) {
    ahead = next_batch(&batch);
    apply_batch(&batch);
  }
}

static void run_mass(const CellArgs *args) { run_batches(args, FORM_MASS); }
#if KERNEL_DIM > 1 && HAS_KRONECKER_FORM(KERNEL_QUADRATURE)
static void run_kronecker(const CellArgs *args) { run_batches(args, FORM_KRONECKER); }
#endif
#if KERNEL_DIM > 1
static void run_affine(const CellArgs *args) { run_batches(args, FORM_AFFINE); }
static void run_trilinear(const CellArgs *args) { run_batches(args, FORM_TRILINEAR); }
static void run_stored(const CellArgs *args) { run_batches(args, FORM_STORED); }
static void run_coupled(const CellArgs *args) { run_batches(args, FORM_COUPLED); }
#endif

#define CPU_KERNEL(function)                                                                                           \
  { .cells_per_batch = LANES, .run_on_cpu = (function) }

CellKernel KERNEL_SET(KERNEL_PREFIX, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)[FORM_COUNT] = {
#if KERNEL_DIM > 1 && HAS_KRONECKER_FORM(KERNEL_QUADRATURE)
    [FORM_KRONECKER] = CPU_KERNEL(run_kronecker),
#endif
#if KERNEL_DIM > 1
    [FORM_AFFINE] = CPU_KERNEL(run_affine),
    [FORM_TRILINEAR] = CPU_KERNEL(run_trilinear),
    [FORM_STORED] = CPU_KERNEL(run_stored),
    [FORM_COUPLED] = CPU_KERNEL(run_coupled),
    [FORM_ANISOTROPIC] = CPU_KERNEL(run_coupled),

#endif
    [FORM_MASS] = CPU_KERNEL(run_mass)};
