/* A loop over independent items whose body is written once, in a header:
 *
 *   PORTABLE void scale(const ScaleArgs *args, size_t i) { ... }      the header
 *   DECLARE_LOOP(scale);
 *   DEFINE_LOOP(scale, ScaleArgs);                                    one .cu file
 *   RUN_LOOP(device, scale, count, &args);                            any C function that returns PetscErrorCode
 */
#pragma once
#include "device/portable.h"

enum { LOOP_THREADS = 256 };

#define DECLARE_LOOP(body) C_LINKAGE GpuKernel body##_kernel

#ifdef __CUDACC__

#define DEFINE_GPU_KERNEL(variable, function)                                                                          \
  C_LINKAGE GpuKernel variable;                                                                                        \
  GpuKernel variable = {(const void *)function, #function, 0, 0}

#define DEFINE_LOOP(body, Args)                                                                                        \
  static __global__ void __launch_bounds__(LOOP_THREADS)                                                               \
      body##_loop(const __grid_constant__ Args args, size_t count) {                                                   \
    const size_t i = (size_t)blockIdx.x * LOOP_THREADS + threadIdx.x;                                                  \
    if (i < count) body(&args, i);                                                                                     \
  }                                                                                                                    \
  DEFINE_GPU_KERNEL(body##_kernel, body##_loop)

#else
#include "device/gpu.h"

#ifdef TESSERA_CUDA
#define GPU_KERNEL(variable) (&(variable))
#else
#define GPU_KERNEL(variable) NULL
#endif

static inline PetscErrorCode launch_loop(LaunchSite site, GpuKernel *kernel, size_t count, const void *args) {
  const LaunchShape shape = {(count + LOOP_THREADS - 1) / LOOP_THREADS, LOOP_THREADS, 0};
  return gpu_launch(site, kernel, shape, (void *[]){(void *)args, &count});
}

#define RUN_LOOP_WITH(host_pragma, device, body, count, args)                                                          \
  do {                                                                                                                 \
    const size_t loop_count = (size_t)(count);                                                                         \
    if ((device) == ON_GPU) {                                                                                          \
      PetscCall(launch_loop(LAUNCH_SITE, GPU_KERNEL(body##_kernel), loop_count, args));                                \
    } else {                                                                                                           \
      host_pragma for (size_t loop_item = 0; loop_item < loop_count; loop_item++) body(args, loop_item);               \
    }                                                                                                                  \
  } while (0)

/* The host runs the items in order, on one core. */
#define RUN_LOOP(device, body, count, args) RUN_LOOP_WITH(, device, body, count, args)
/* The host may vectorize this loop, so an item may touch only its own entry of each array. */
#define RUN_ENTRY_LOOP(device, body, count, args) RUN_LOOP_WITH(_Pragma("omp simd"), device, body, count, args)
/* The host divides the items among the OpenMP threads that the rank uses during set-up. */
#define RUN_SETUP_LOOP(device, body, count, args)                                                                      \
  RUN_LOOP_WITH(_Pragma("omp parallel for schedule(static)"), device, body, count, args)

#endif
