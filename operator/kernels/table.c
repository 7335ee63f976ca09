/* Looks up the kernels. cmake/Kernels.cmake compiles one set for each dimension, degree and quadrature: for the GPU,
 * and for each of the CPU's instruction sets. It lists those in INSTRUCTION_SETS, the fastest first. */
#include "operator/kernels/stencil_args.h"
#include "operator/simplex/args.h"
#include "partition/reference_cell.h"

static_assert(FP32_SET == QUADRATURE_COUNT, "the FP32 set follows those of the quadratures");

typedef struct {
  CellKernel *cubes[3][MAX_DEGREE][FP32_SET + 1];
  StencilKernel *stencils[2][MAX_STENCIL_DEGREE][2];
  SimplexKernel *simplices[3][MAX_SIMPLEX_DEGREE][2];
} KernelTable;

#define OF_DEGREE(X, device, dim, degree)                                                                              \
  X(device, dim, degree, 0) X(device, dim, degree, 1) X(device, dim, degree, 2) X(device, dim, degree, FP32_SET)
#define OF_TWO(X, device, dim, first, second) OF_DEGREE(X, device, dim, first) OF_DEGREE(X, device, dim, second)
#define OF_FOUR(X, device, dim, a, b, c, d) OF_TWO(X, device, dim, a, b) OF_TWO(X, device, dim, c, d)
#define OF_DIM(X, device, dim) OF_FOUR(X, device, dim, 1, 2, 3, 4) OF_FOUR(X, device, dim, 5, 6, 7, 8)
#define ALL_CUBES(X, device) OF_DIM(X, device, 1) OF_DIM(X, device, 2) OF_DIM(X, device, 3)
#define DECLARE_CUBE(device, dim, degree, set) extern CellKernel KERNEL_SET(device, dim, degree, set)[];
#define LIST_CUBE(device, dim, degree, set) [(dim)-1][(degree)-1][set] = KERNEL_SET(device, dim, degree, set),

#define BOTH_PRECISIONS(X, device, dim, degree) X(device, dim, degree, 0) X(device, dim, degree, FP32_SET)
#define ALL_STENCILS(X, device)                                                                                        \
  BOTH_PRECISIONS(X, device, 2, 1)                                                                                     \
  BOTH_PRECISIONS(X, device, 2, 2) BOTH_PRECISIONS(X, device, 3, 1) BOTH_PRECISIONS(X, device, 3, 2)
#define DECLARE_STENCIL(device, dim, degree, set) extern StencilKernel STENCIL_KERNEL(device, dim, degree, set);
#define LIST_STENCIL(device, dim, degree, set)                                                                         \
  [(dim)-2][(degree)-1][(set) == FP32_SET ? FP32 : FP64] = &STENCIL_KERNEL(device, dim, degree, set),

#define SIMPLICES_OF(X, device, dim)                                                                                   \
  BOTH_PRECISIONS(X, device, dim, 1)                                                                                   \
  BOTH_PRECISIONS(X, device, dim, 2) BOTH_PRECISIONS(X, device, dim, 3) BOTH_PRECISIONS(X, device, dim, 4)
#define ALL_SIMPLICES(X, device) SIMPLICES_OF(X, device, 1) SIMPLICES_OF(X, device, 2) SIMPLICES_OF(X, device, 3)
#define DECLARE_SIMPLEX(device, dim, degree, set) extern SimplexKernel SIMPLEX_KERNELS(device, dim, degree, set)[];
#define LIST_SIMPLEX(device, dim, degree, set)                                                                         \
  [(dim)-1][(degree)-1][(set) == FP32_SET ? FP32 : FP64] = SIMPLEX_KERNELS(device, dim, degree, set),

#define DEFINE_TABLE(device)                                                                                           \
  ALL_CUBES(DECLARE_CUBE, device)                                                                                      \
  ALL_STENCILS(DECLARE_STENCIL, device)                                                                                \
  ALL_SIMPLICES(DECLARE_SIMPLEX, device)                                                                               \
  static const KernelTable device##_table = {                                                                          \
      {ALL_CUBES(LIST_CUBE, device)}, {ALL_STENCILS(LIST_STENCIL, device)}, {ALL_SIMPLICES(LIST_SIMPLEX, device)}};

#ifdef TESSERA_CUDA
DEFINE_TABLE(gpu)
#else
static const KernelTable gpu_table;
#endif
#define INSTRUCTION_SET(prefix, name) DEFINE_TABLE(prefix)
INSTRUCTION_SETS
#undef INSTRUCTION_SET

#define HAS_avx512                                                                                                     \
  (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq"))
#define HAS_avx2 (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
#define HAS_generic true

typedef struct {
  const char *name;
  const KernelTable *table;
  bool is_supported;
} InstructionSet;

/* The fastest set that this CPU has, or else the slowest of the build. */
static InstructionSet chosen_set(void) {
#define INSTRUCTION_SET(prefix, name) {#name, &prefix##_table, HAS_##name},
  const InstructionSet sets[] = {INSTRUCTION_SETS}, *set = sets;
  while (!set->is_supported && set + 1 < sets + sizeof sets / sizeof *sets) set++;
  return *set;
}

static const KernelTable *table_of(Device device) { return device == ON_GPU ? &gpu_table : chosen_set().table; }

CellKernel *cell_kernel(Device device, Precision precision, int dim, int degree, Quadrature quadrature, Form form) {
  const int set = precision == FP32 ? FP32_SET : form == FORM_KRONECKER ? 0 : (int)quadrature;
  return &table_of(device)->cubes[dim - 1][degree - 1][set][form];
}

StencilKernel *stencil_kernel(Device device, Precision precision, int dim, int degree) {
  return table_of(device)->stencils[dim - 2][degree - 1][precision];
}

SimplexKernel *simplex_kernel(Device device, Precision precision, int dim, int degree, SimplexForm form) {
  return &table_of(device)->simplices[dim - 1][degree - 1][precision][form];
}

const char *cpu_instruction_set(void) { return chosen_set().name; }

bool cpu_runs_kernels(void) { return chosen_set().is_supported; }
