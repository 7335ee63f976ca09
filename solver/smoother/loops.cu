#include "solver/smoother/loops.h"

DEFINE_LOOP(fp32_step, StepArgs);
DEFINE_LOOP(fp32_step_from_zero, StepArgs);
DEFINE_LOOP(fp32_sum, SumArgs);
DEFINE_LOOP(fp64_step, Fp64StepArgs);
DEFINE_LOOP(fp64_step_from_zero, Fp64StepArgs);
DEFINE_LOOP(lanczos_start, LanczosStartArgs);

/* The first lane of a row gets the sum. */
template <typename Real> PORTABLE_INLINE Real sum_over_lanes(Real sum, int lanes) {
  for (int half = lanes / 2; half > 0; half /= 2) sum += __shfl_down_sync(~0u, sum, half);
  return sum;
}

template <int height, int width>
PORTABLE_INLINE void multiply_row(const SparseArgs &args, size_t row, int lane, bool active) {
  const int64_t first = active ? args.start[row] : 0;
  const int length = active ? (int)(args.start[row + 1] - first) * width : 0;
  const float *values = (const float *)args.values + first * height * width;
  float sums[height] = {};
#pragma unroll 4
  for (int k = lane; k < length; k += args.lanes) {
    const float x = __ldg(&args.x[__ldg(&args.columns[first + k / width]) + k % width]);
    UNROLLED_FOR (i, height) sums[i] += __ldg(&values[i * length + k]) * x;
  }
  UNROLLED_FOR (i, height) sums[i] = sum_over_lanes(sums[i], args.lanes);
  /* The rows of a block are finished side by side, so that their loads do not wait for each other. */
  float own = 0;
  UNROLLED_FOR (i, height) {
    const float sum = __shfl_sync(~0u, sums[i], 0, args.lanes);
    if (lane == i) own = sum;
  }
  if (active && lane < height) finish_row(&args, row * height + lane, own);
}

static __global__ void __launch_bounds__(SPARSE_THREADS) multiply_sparse(const __grid_constant__ SparseArgs args) {
  const size_t row = ((size_t)blockIdx.x * SPARSE_THREADS + threadIdx.x) >> (__ffs(args.lanes) - 1);
  const int lane = threadIdx.x & (args.lanes - 1);
  const bool active = row < (size_t)args.row_count;
#define MULTIPLY_IF_SIZES_ARE(h, w)                                                                                    \
  else if (args.height == (h) && args.width == (w)) multiply_row<h, w>(args, row, lane, active);
  if (args.precision == FP64) {
    const double sum = sum_over_lanes(active ? fp64_product(&args, row, lane, args.lanes) : 0, args.lanes);
    if (active && lane == 0) finish_row(&args, row, (float)sum);
  }
  SPARSE_BLOCK_SIZES(MULTIPLY_IF_SIZES_ARE)
}
DEFINE_GPU_KERNEL(sparse_kernel, multiply_sparse);
