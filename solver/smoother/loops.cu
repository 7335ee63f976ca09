#include "solver/smoother/loops.h"

DEFINE_LOOP(fp32_step, StepArgs);
DEFINE_LOOP(fp32_step_from_zero, StepArgs);
DEFINE_LOOP(fp64_step, Fp64StepArgs);
DEFINE_LOOP(fp64_step_from_zero, Fp64StepArgs);
DEFINE_LOOP(lanczos_start, LanczosStartArgs);

static __global__ void __launch_bounds__(SPARSE_THREADS) multiply_sparse(const __grid_constant__ SparseArgs args) {
  const size_t row = ((size_t)blockIdx.x * SPARSE_THREADS + threadIdx.x) >> (__ffs(args.lanes) - 1);
  const int lane = threadIdx.x & (args.lanes - 1);
  const bool active = row < (size_t)args.row_count;
  double sum = active ? partial_product(&args, row, lane, args.lanes) : 0;
  for (int half = args.lanes / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  if (active && lane == 0) finish_row(&args, row, sum);
}
DEFINE_GPU_KERNEL(sparse_kernel, multiply_sparse);
