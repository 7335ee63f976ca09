/* As a debug build compiles a kernel, whatever this build is. */
#undef NDEBUG
#include "device/loop.h"

static __global__ void __launch_bounds__(128) guarded(int index) { DEVICE_ASSERT(index < 10); }
DEFINE_GPU_KERNEL(guarded_kernel, guarded);
