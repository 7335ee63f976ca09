/* What a header needs to compile both as C for the host and as CUDA C++ for the GPU. */
#pragma once
#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Guards an index inside a kernel. A release build compiles it away. */
#define DEVICE_ASSERT(condition) assert(condition)

#ifdef __CUDACC__
#define C_LINKAGE extern "C"
#define PORTABLE static __device__ inline
/* For a large function with several callers, such as one that evaluates expressions. nvcc would otherwise copy it
 * into each of them, and take minutes over it. */
#define PORTABLE_CALLED static __device__ __noinline__ __attribute__((unused))
#define PORTABLE_INLINE static __device__ __forceinline__
#define UNROLLED_FOR(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)
#define KEEP_ROLLED _Pragma("unroll 1")

/* These two update a number that other items of the same loop may also update. */
PORTABLE void shared_minimum(unsigned long long *target, unsigned long long value) { atomicMin(target, value); }
PORTABLE void add_in_place(double *target, double value) { atomicAdd(target, value); }
#else
#define C_LINKAGE extern
#define PORTABLE static inline
#define PORTABLE_CALLED static inline
#ifdef NDEBUG
#define PORTABLE_INLINE static inline __attribute__((always_inline))
#define UNROLL _Pragma("GCC unroll 18")
#else /* With a sanitizer's checks in every copy, the kernels would take ten times as long to compile. */
#define PORTABLE_INLINE static inline
#define UNROLL
#endif
#define KEEP_ROLLED
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declared name takes none */
#define UNROLLED_FOR(i, count) UNROLL for (int i = 0; (i) < (count); (i)++)

PORTABLE void shared_minimum(unsigned long long *target, unsigned long long value) {
#pragma omp critical(shared_minimum)
  if (value < *target) *target = value;
}
/* This is not atomic, so the host must run the loop on one core. */
PORTABLE void add_in_place(double *target, double value) { *target += value; }
#endif

/* Where an array lives and where the loops over it run. */
typedef enum { ON_HOST, ON_GPU } Device;

/* A kernel as C code sees it: .cu files define these, and gpu_launch starts them. */
typedef struct {
  const void *entry;
  const char *name;
  int checked_threads; /* the largest launch so far that was checked against the GPU's limits */
  size_t checked_shared_bytes;
} GpuKernel;

typedef enum { FP64, FP32 } Precision;

#ifndef __CUDACC__
static inline size_t entry_bytes(Precision precision) { return precision == FP32 ? sizeof(float) : sizeof(double); }
#endif

PORTABLE_INLINE double load_entry(Precision precision, const void *array, size_t i) {
  return precision == FP32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

PORTABLE_INLINE void store_entry(Precision precision, void *array, size_t i, double value) {
  if (precision == FP32)
    ((float *)array)[i] = (float)value;
  else
    ((double *)array)[i] = value;
}
