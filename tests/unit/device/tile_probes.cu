#include "device/loop.h"
#include "tests/unit/device/tile_probes.h"

#define DEFINE_PROBE_KERNEL(name)                                                                                      \
  static __global__ void name##_tiles(const __grid_constant__ ProbeArgs args) {                                        \
    extern __shared__ int labels[];                                                                                    \
    name(&args, blockIdx.x, labels);                                                                                   \
  }                                                                                                                    \
  DEFINE_GPU_KERNEL(name##_kernel, name##_tiles)

DEFINE_PROBE_KERNEL(probe_plain);
DEFINE_PROBE_KERNEL(probe_even);
DEFINE_PROBE_KERNEL(probe_lopsided);
