/* The GPU backend of the stencil kernel. A thread block takes a sweep, and its workspace is shared memory. */
#include "operator/kernels/sizes.h"
#include "operator/kernels/stencil_args.h"

/* Measured on an H100. */
enum {
  TILE_WIDTH = DIM == 3 ? 32 : 256,
  TILE_HEIGHT = DIM == 3 ? 12 : 1,
  BLOCKS = DIM == 3 ? 2 : 4,
  PACK_BYTES = 16,
  PACKS = sizeof(Real) / 4
};

#define STENCIL_BACKEND
#include "operator/kernels/backend.h"

PORTABLE_INLINE Real read_entry(const Real *entry) { return __ldg(entry); }
/* Patches that share a node are in different launches, so there is no race. The atomic instruction is used only
 * because it need not wait for a load. */
PORTABLE_INLINE void add_to_entry(Real *entry, Real value) { atomicAdd(entry, value); }

#include "operator/kernels/stencil.h"

PORTABLE_INLINE Column *column_at(const Block *block, TilePoint) { return block->columns; }

enum { THREADS = (TILE_WIDTH + DEGREE + 1) * (TILE_HEIGHT + DEGREE_Y + ABOVE_Y) };

static __global__ void __launch_bounds__(THREADS, BLOCKS) apply_stencil(const __grid_constant__ StencilArgs args) {
  extern __shared__ Pack workspace[];
  const int packs = (tile_rows(stencil_tiling(args.tile_height)) + DEGREE_Y) * ROW_PACKS;
  for (int k = threadIdx.x; k < packs; k += blockDim.x) workspace[k] = Pack{};
  Column column = {};
  run_sweep(&args, &args.sweeps[blockIdx.x], workspace, &column);
}

#define THIS_KERNEL STENCIL_KERNEL(gpu, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE)
C_LINKAGE StencilKernel THIS_KERNEL;
StencilKernel THIS_KERNEL = {{{TILE_WIDTH, TILE_HEIGHT}, {STENCIL_HALO}},
                             ROW_PACKS * sizeof(Pack),
                             DEGREE_Y *ROW_PACKS * sizeof(Pack),
                             BLOCKS,
                             NULL,
                             {(const void *)apply_stencil, "apply_stencil", 0, 0}};
