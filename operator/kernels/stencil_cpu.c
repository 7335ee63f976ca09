/* The CPU backend of the stencil kernel. The sweeps run one after the other, and the planes of a step are the SIMD
 * lanes. */
#include "operator/kernels/sizes.h"
#include "operator/kernels/stencil_args.h"
#include <stdalign.h>
#include <string.h>

enum { TILE_WIDTH = DIM == 3 ? 64 : 256, TILE_HEIGHT = DIM == 3 ? 16 : 1, PACK_BYTES = 32, PACKS = 1 };

#define STENCIL_BACKEND
#include "operator/kernels/backend.h"

PORTABLE_INLINE Real read_entry(const Real *entry) { return *entry; }
PORTABLE_INLINE void add_to_entry(Real *entry, Real value) { *entry += value; }

#include "operator/kernels/stencil.h"

PORTABLE_INLINE Column *column_at(const Block *block, TilePoint point) {
  return &block->columns[(point.y + DEGREE_Y) * ROW_LENGTH + point.x + DEGREE];
}

static void run_sweeps(const StencilArgs *shared_args, size_t count, void *workspace) {
  const StencilArgs args = *shared_args; /* no store can alias a local copy */
  const size_t packs = (size_t)(tile_rows(stencil_tiling(args.tile_height)) + DEGREE_Y) * ROW_PACKS;
  for (size_t s = 0; s < count; s++) {
    const Sweep sweep = args.sweeps[s];
    memset(workspace, 0, packs * sizeof(Pack));
    run_sweep(&args, &sweep, workspace, (Column *)((Pack *)workspace + packs));
  }
}

StencilKernel STENCIL_KERNEL(KERNEL_PREFIX, KERNEL_DIM, KERNEL_DEGREE, KERNEL_QUADRATURE) = {
    .tiling = {{TILE_WIDTH, TILE_HEIGHT}, {STENCIL_HALO}},
    .bytes_per_row = ROW_PACKS * sizeof(Pack) + ROW_LENGTH * sizeof(Column),
    .fixed_bytes = sizeof(Pack) * DEGREE_Y * ROW_PACKS,
    .run_on_cpu = run_sweeps};
