/* Code outside the kernels is built for any processor. A function that is marked WIDE_VECTORS gets a second copy for
 * AVX2, and the loader picks the one that the processor can run. */
#pragma once

#if defined(__x86_64__) && defined(NDEBUG) && !defined(__CUDACC__)
#define WIDE_VECTORS __attribute__((target_clones("avx2", "default")))
#else
#define WIDE_VECTORS
#endif
