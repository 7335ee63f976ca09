#include "solver/multigrid/loops.h"
#include "solver/multigrid/transfer_kernel.h"

DEFINE_LOOP(step_entry, StepArgs);
DEFINE_LOOP(step_from_zero, StepArgs);
DEFINE_LOOP(seed_entry, StepArgs);
DEFINE_LOOP(sum_over_cells, CellSumArgs);

static __global__ void __launch_bounds__(SPARSE_THREADS) multiply_sparse(const __grid_constant__ SparseArgs args) {
  const size_t row = ((size_t)blockIdx.x * SPARSE_THREADS + threadIdx.x) >> (__ffs(args.lanes) - 1);
  const int lane = threadIdx.x & (args.lanes - 1);
  const bool active = row < (size_t)args.row_count;
  double sum = active ? partial_product(&args, row, lane, args.lanes) : 0;
  for (int half = args.lanes / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  if (active && lane == 0) finish_row(&args, row, sum);
}
DEFINE_GPU_KERNEL(sparse_kernel, multiply_sparse);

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
