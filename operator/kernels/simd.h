/* The numbers of a CPU kernel: SIMD vectors of the widest kind that the build allows. The includer defines Real. */
#pragma once
#include "operator/kernels/args.h"

#if defined(__AVX512F__)
#define DOUBLE_LANES 8
#elif defined(__AVX__)
#define DOUBLE_LANES 4
#else
#define DOUBLE_LANES 2
#endif
#define LANES (KERNEL_QUADRATURE == FP32_SET ? 2 * DOUBLE_LANES : DOUBLE_LANES)

typedef Real Number __attribute__((vector_size(LANES * sizeof(Real))));
typedef int32_t LaneIndices __attribute__((vector_size(LANES * sizeof(int32_t))));

/* Makes the compiler keep an array in memory, where a lane costs one load and no shuffle. */
#define KEEP_IN_MEMORY(array) __asm__("" : "+m"(array))

/* A Number whose lane l is values[entries[l]]. Plain loads are faster than the gather instructions. */
PORTABLE_INLINE Number gather_lanes(const Real *values, const uint32_t entries[LANES]) {
#define READ_2(lane) values[entries[lane]], values[entries[(lane) + 1]]
#define READ_4(lane) READ_2(lane), READ_2((lane) + 2)
#if LANES == 16
  return (Number){READ_4(0), READ_4(4), READ_4(8), READ_4(12)};
#elif LANES == 8
  return (Number){READ_4(0), READ_4(4)};
#elif LANES == 4
  return (Number){READ_4(0)};
#else
  return (Number){READ_2(0)};
#endif
}
