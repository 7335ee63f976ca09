#include "ghost/loops.h"

DEFINE_LOOP(pack_export, PackArgs);
DEFINE_LOOP(unpack_contributions, UnpackArgs);
DEFINE_LOOP(combine_entry, CombinationArgs);
DEFINE_LOOP(multiply_entry, CombinationArgs);
DEFINE_LOOP(invert_entry, CombinationArgs);
DEFINE_LOOP(take_magnitude, CombinationArgs);
DEFINE_LOOP(take_square_root, CombinationArgs);
DEFINE_LOOP(narrow_entry, ConversionArgs);
DEFINE_LOOP(widen_entry, ConversionArgs);
DEFINE_LOOP(randomize_entry, RandomArgs);

template <typename Real>
static __global__ void __launch_bounds__(REDUCTION_THREADS, 8) reduce(const __grid_constant__ ReductionArgs args) {
  const size_t chunk = REDUCTION_THREADS * REDUCTION_UNROLL;
  double sum = reduction_start(args.reduction);
  for (size_t first = blockIdx.x * chunk + threadIdx.x; first < args.count; first += gridDim.x * chunk) {
    Real x[REDUCTION_UNROLL], y[REDUCTION_UNROLL];
    UNROLLED_FOR (k, REDUCTION_UNROLL) {
      const size_t i = first + k * REDUCTION_THREADS;
      x[k] = i < args.count ? ((const Real *)args.x)[i] : 0;
      y[k] = i < args.count ? ((const Real *)args.y)[i] : 0;
    }
    UNROLLED_FOR (k, REDUCTION_UNROLL)
      if (first + k * REDUCTION_THREADS < args.count)
        sum = reduction_join(args.reduction, sum, reduction_term(args.reduction, x[k], y[k]));
  }

  __shared__ double sums[REDUCTION_THREADS];
  sums[threadIdx.x] = sum;
  for (unsigned half = REDUCTION_THREADS / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half)
      sums[threadIdx.x] = reduction_join(args.reduction, sums[threadIdx.x], sums[threadIdx.x + half]);
  }
  if (threadIdx.x == 0) args.partial_sums[blockIdx.x] = sums[0];
}
DEFINE_GPU_KERNEL(fp64_reduction_kernel, reduce<double>);
DEFINE_GPU_KERNEL(fp32_reduction_kernel, reduce<float>);
