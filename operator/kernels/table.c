#include "operator/kernels/args.h"

#define OF_DEGREE(X, device, dim, degree) X(device, dim, degree, 0) X(device, dim, degree, 1) X(device, dim, degree, 2)
#define OF_DIM(X, device, dim)                                                                                         \
  OF_DEGREE(X, device, dim, 1)                                                                                         \
  OF_DEGREE(X, device, dim, 2)                                                                                         \
  OF_DEGREE(X, device, dim, 3)                                                                                         \
  OF_DEGREE(X, device, dim, 4) OF_DEGREE(X, device, dim, 5) OF_DEGREE(X, device, dim, 6) OF_DEGREE(X, device, dim, 7)  \
      OF_DEGREE(X, device, dim, 8)
#define ALL_SETS(X, device) OF_DIM(X, device, 1) OF_DIM(X, device, 2) OF_DIM(X, device, 3)

#define DECLARE(device, dim, degree, quadrature) extern CellKernel KERNEL_SET(device, dim, degree, quadrature)[];
#define LIST(device, dim, degree, quadrature)                                                                          \
  [(dim)-1][(degree)-1][quadrature] = KERNEL_SET(device, dim, degree, quadrature),

typedef CellKernel *const KernelTable[3][MAX_DEGREE][QUADRATURE_COUNT];

ALL_SETS(DECLARE, cpu)
static KernelTable cpu_kernels = {ALL_SETS(LIST, cpu)};

#ifdef TESSERA_CUDA
ALL_SETS(DECLARE, gpu)
static KernelTable gpu_kernels = {ALL_SETS(LIST, gpu)};
#else
static KernelTable gpu_kernels;
#endif

CellKernel *cell_kernel(Place place, int dim, int degree, Quadrature quadrature, Form form) {
  return &(place == ON_GPU ? gpu_kernels : cpu_kernels)[dim - 1][degree - 1][quadrature][form];
}

const char *cpu_instruction_set(void) { return TESSERA_CPU; }

bool cpu_runs_kernels(void) {
#if defined(TESSERA_CPU_avx512)
  return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq");
#elif defined(TESSERA_CPU_avx2)
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#else
  return true;
#endif
}
