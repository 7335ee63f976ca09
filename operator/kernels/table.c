/* Looks up the kernels, of which cmake/Kernels.cmake compiles one set for each dimension, degree and quadrature. */
#include "operator/kernels/stencil_args.h"
#include "operator/simplex/args.h"
#include "partition/reference_cell.h"

/* Declares every kernel that ALL lists for one device, and defines a table of them. */
#define DEFINE_TABLE(Table, name, ALL, DECLARATION, ENTRY, device)                                                     \
  ALL(DECLARATION, device) static Table name = {ALL(ENTRY, device)}
#ifdef TESSERA_CUDA
#define DEFINE_GPU_TABLE(...) DEFINE_TABLE(__VA_ARGS__, gpu)
#else
#define DEFINE_GPU_TABLE(Table, name, ...) static Table name
#endif

#define OF_DEGREE(X, device, dim, degree)                                                                              \
  X(device, dim, degree, 0) X(device, dim, degree, 1) X(device, dim, degree, 2) X(device, dim, degree, FP32_SET)
#define OF_TWO(X, device, dim, first, second) OF_DEGREE(X, device, dim, first) OF_DEGREE(X, device, dim, second)
#define OF_FOUR(X, device, dim, a, b, c, d) OF_TWO(X, device, dim, a, b) OF_TWO(X, device, dim, c, d)
#define OF_DIM(X, device, dim) OF_FOUR(X, device, dim, 1, 2, 3, 4) OF_FOUR(X, device, dim, 5, 6, 7, 8)
#define ALL_SETS(X, device) OF_DIM(X, device, 1) OF_DIM(X, device, 2) OF_DIM(X, device, 3)

#define DECLARE(device, dim, degree, set) extern CellKernel KERNEL_SET(device, dim, degree, set)[];
#define LIST(device, dim, degree, set) [(dim)-1][(degree)-1][set] = KERNEL_SET(device, dim, degree, set),

typedef CellKernel *const KernelTable[3][MAX_DEGREE][FP32_SET + 1];
static_assert(FP32_SET == QUADRATURE_COUNT, "the FP32 set follows those of the quadratures");

DEFINE_TABLE(KernelTable, cpu_kernels, ALL_SETS, DECLARE, LIST, cpu);
DEFINE_GPU_TABLE(KernelTable, gpu_kernels, ALL_SETS, DECLARE, LIST);

CellKernel *cell_kernel(Device device, Precision precision, int dim, int degree, Quadrature quadrature, Form form) {
  const int set = precision == FP32 ? FP32_SET : form == FORM_KRONECKER ? 0 : (int)quadrature;
  if (device == ON_GPU) return &gpu_kernels[dim - 1][degree - 1][set][form];
  return &cpu_kernels[dim - 1][degree - 1][set][form];
}

#define BOTH_PRECISIONS(X, device, dim, degree) X(device, dim, degree, 0) X(device, dim, degree, FP32_SET)
#define ALL_STENCILS(X, device)                                                                                        \
  BOTH_PRECISIONS(X, device, 2, 1)                                                                                     \
  BOTH_PRECISIONS(X, device, 2, 2) BOTH_PRECISIONS(X, device, 3, 1) BOTH_PRECISIONS(X, device, 3, 2)
#define DECLARE_STENCIL(device, dim, degree, set) extern StencilKernel STENCIL_KERNEL(device, dim, degree, set);
#define LIST_STENCIL(device, dim, degree, set)                                                                         \
  [(dim)-2][(degree)-1][(set) == FP32_SET ? FP32 : FP64] = &STENCIL_KERNEL(device, dim, degree, set),

typedef StencilKernel *const StencilTable[2][MAX_STENCIL_DEGREE][2];

DEFINE_TABLE(StencilTable, cpu_stencils, ALL_STENCILS, DECLARE_STENCIL, LIST_STENCIL, cpu);
DEFINE_GPU_TABLE(StencilTable, gpu_stencils, ALL_STENCILS, DECLARE_STENCIL, LIST_STENCIL);

StencilKernel *stencil_kernel(Device device, Precision precision, int dim, int degree) {
  if (device == ON_GPU) return gpu_stencils[dim - 2][degree - 1][precision];
  return cpu_stencils[dim - 2][degree - 1][precision];
}

#define SIMPLICES_OF(X, device, dim)                                                                                   \
  BOTH_PRECISIONS(X, device, dim, 1)                                                                                   \
  BOTH_PRECISIONS(X, device, dim, 2) BOTH_PRECISIONS(X, device, dim, 3) BOTH_PRECISIONS(X, device, dim, 4)
#define ALL_SIMPLICES(X, device) SIMPLICES_OF(X, device, 1) SIMPLICES_OF(X, device, 2) SIMPLICES_OF(X, device, 3)
#define DECLARE_SIMPLEX(device, dim, degree, set) extern SimplexKernel SIMPLEX_KERNELS(device, dim, degree, set)[];
#define LIST_SIMPLEX(device, dim, degree, set)                                                                         \
  [(dim)-1][(degree)-1][(set) == FP32_SET ? FP32 : FP64] = SIMPLEX_KERNELS(device, dim, degree, set),

typedef SimplexKernel *const SimplexTable[3][MAX_SIMPLEX_DEGREE][2];
DEFINE_TABLE(SimplexTable, cpu_simplices, ALL_SIMPLICES, DECLARE_SIMPLEX, LIST_SIMPLEX, cpu);
DEFINE_GPU_TABLE(SimplexTable, gpu_simplices, ALL_SIMPLICES, DECLARE_SIMPLEX, LIST_SIMPLEX);

SimplexKernel *simplex_kernel(Device device, Precision precision, int dim, int degree, SimplexForm form) {
  return &(device == ON_GPU ? gpu_simplices : cpu_simplices)[dim - 1][degree - 1][precision][form];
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
