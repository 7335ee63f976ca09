#include "solver/multigrid/simplex_transfer.h"

DEFINE_LOOP(sum_over_cells, CellSumArgs);
DEFINE_LOOP(prolong_simplex, TransferArgs);
DEFINE_LOOP(restrict_simplex, TransferArgs);

#define DEFINE_DIRECTION(direction, dim, fine, coarse)                                                                 \
  static __global__ void __launch_bounds__(TRANSFER_THREADS)                                                           \
      direction##_##dim##d_##fine(const __grid_constant__ TransferArgs args) {                                         \
    __shared__ float workspace[TRANSFER_THREADS * fine];                                                               \
    direction##_batch(&args, transfer_batch(&args, dim, fine, coarse, blockIdx.x, workspace));                         \
  }                                                                                                                    \
  DEFINE_GPU_KERNEL(direction##_##dim##d_##fine##_kernel, direction##_##dim##d_##fine);
#define DEFINE_TRANSFER(dim, fine, coarse)                                                                             \
  DEFINE_DIRECTION(prolong, dim, fine, coarse) DEFINE_DIRECTION(restrict, dim, fine, coarse)
ALL_TRANSFERS(DEFINE_TRANSFER)
