/* The CPU backend of the simplex kernel, compiled once for each set. Each SIMD lane is a cell. The lanes add their
 * results one at a time, so they need no slots. */
#include "operator/simplex/kernels/sizes.h"

#include "operator/kernels/simd.h"

enum { CELLS = 64 };

typedef struct {
  const SimplexArgs *args;
  SimplexForm form;
  size_t cluster;
  int first_cell;
  Number (*nodal)[DIM], (*results)[DIM]; /* [the cell's node][component] */
} CellWork;

#include "operator/simplex/kernels/kernel.h"

PORTABLE_INLINE void read_node(const CellWork *cell, int node, Number values[DIM]) {
  const int components = COMPONENTS_IN(cell->form);
  UNROLLED_FOR (c, components) values[c] = cell->nodal[node][c];
}

PORTABLE_INLINE void add_to_node(const CellWork *cell, int node, bool is_first, const Number sums[DIM]) {
  const int components = COMPONENTS_IN(cell->form);
  UNROLLED_FOR (c, components) cell->results[node][c] = is_first ? sums[c] : cell->results[node][c] + sums[c];
}

PORTABLE_INLINE Number cell_datum(const CellWork *cell, const void *data, int items, int item) {
  return *(const Number *)((const Real *)data + (cell->cluster * items + item) * CELLS + cell->first_cell);
}

/* `values` and `sums` are indexed [the cluster's node][component]. */
PORTABLE_INLINE void run_lanes(const SimplexArgs *args, SimplexForm form, size_t cluster, int first_cell,
                               const Real *values, Real *sums) {
  const int components = COMPONENTS_IN(form);
  const uint32_t *links = &args->clusters.links[cluster * NODES * CELLS + first_cell];
  uint32_t entries[NODES][LANES];
  Number nodal[NODES][DIM], results[NODES][DIM];
  for (int node = 0; node < NODES; node++)
    for (int lane = 0; lane < LANES; lane++) entries[node][lane] = linked_node(links[node * CELLS + lane]) * components;
  KEEP_IN_MEMORY(entries);
  for (int node = 0; node < NODES; node++)
    UNROLLED_FOR (c, components) nodal[node][c] = gather_lanes(values + c, entries[node]);
  apply_cell(&(CellWork){args, form, cluster, first_cell, nodal, results});
  KEEP_IN_MEMORY(results);
  for (int node = 0; node < NODES; node++)
    UNROLLED_FOR (lane, LANES)
      UNROLLED_FOR (c, components) sums[entries[node][lane] + c] += ((const Real *)&results[node][c])[lane];
}

PORTABLE_INLINE void run_clusters(const SimplexArgs *shared_args, SimplexForm form) {
  const SimplexArgs args = *shared_args; /* the compiler knows that no store changes a local copy */
  const int components = COMPONENTS_IN(form);
  const Real *src = args.src;
  Real *dst = args.dst, values[(CELLS * NODES + 1) * DIM], sums[(CELLS * NODES + 1) * DIM];
  for (size_t number = 0; number < (size_t)args.clusters.count; number++) {
    const Cluster cluster = args.clusters.list[number];
    const uint32_t *indices = &args.clusters.indices[(size_t)cluster.first_node * components];
    const int count = cluster.node_count * components;
    for (int k = 0; k < count; k++) {
      DEVICE_ASSERT((indices[k] & INDEX_ENTRY) < args.spare_entry);
      values[k] = src[indices[k] & args.zero_flags ? args.spare_entry : indices[k] & INDEX_ENTRY];
      sums[k] = dst[indices[k] & INDEX_FIRST_WRITE ? args.spare_entry : indices[k] & INDEX_ENTRY];
    }
    UNROLLED_FOR (c, components) values[count + c] = sums[count + c] = 0;
    for (int first_cell = 0; first_cell < cluster.cell_count; first_cell += LANES)
      run_lanes(&args, form, number, first_cell, values, sums);
    for (int k = 0; k < count; k++) dst[indices[k] & INDEX_ENTRY] = sums[k];
  }
}

static void run_scalar_mass(const SimplexArgs *args) { run_clusters(args, SCALAR_MASS); }
#if KERNEL_DIM > 1
static void run_scalar_affine(const SimplexArgs *args) { run_clusters(args, SCALAR_AFFINE); }
static void run_scalar_stored(const SimplexArgs *args) { run_clusters(args, SCALAR_STORED); }
static void run_coupled_affine(const SimplexArgs *args) { run_clusters(args, COUPLED_AFFINE); }
static void run_coupled_stored(const SimplexArgs *args) { run_clusters(args, COUPLED_STORED); }
static void run_orthotropic_affine(const SimplexArgs *args) { run_clusters(args, ORTHOTROPIC_AFFINE); }
static void run_anisotropic_stored(const SimplexArgs *args) { run_clusters(args, ANISOTROPIC_STORED); }
#endif

#define CPU_KERNEL(function)                                                                                           \
  { .cells_per_cluster = CELLS, .run_on_cpu = (function) }

SimplexKernel SIMPLEX_KERNELS(KERNEL_PREFIX, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)[SIMPLEX_FORM_COUNT] = {
#if KERNEL_DIM > 1
    [SCALAR_AFFINE] = CPU_KERNEL(run_scalar_affine),
    [SCALAR_STORED] = CPU_KERNEL(run_scalar_stored),
    [COUPLED_AFFINE] = CPU_KERNEL(run_coupled_affine),
    [COUPLED_STORED] = CPU_KERNEL(run_coupled_stored),
    [ORTHOTROPIC_AFFINE] = CPU_KERNEL(run_orthotropic_affine),
    [ANISOTROPIC_STORED] = CPU_KERNEL(run_anisotropic_stored),

#endif
    [SCALAR_MASS] = CPU_KERNEL(run_scalar_mass)};
