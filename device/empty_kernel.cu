/* gpu_open asks about this kernel to learn whether the build has code for the GPU at hand. */
#include "device/loop.h"

static __global__ void empty() {}
DEFINE_GPU_KERNEL(empty_kernel, empty);
