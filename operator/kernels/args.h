/* What the operator and its cell kernels agree on. */
#pragma once
#include "operator/geometry/hanging.h"

/* How a kernel comes by the geometry. */
typedef enum {
  FORM_KRONECKER, /* a box with constant coefficients: products of 1D mass and stiffness matrices, no quadrature */
  FORM_AFFINE,    /* one metric for the cell */
  FORM_TRILINEAR, /* the Jacobian is recomputed from the corners */
  FORM_STORED,    /* a metric for each point, with the conductivity folded in */
  FORM_MASS,      /* no conduction, and a weight for each point */
  FORM_COUPLED,   /* a component for each direction, on affine, trilinear or stored geometry */
  FORM_COUNT
} Form;

/* A cell's constants begin with the factor of its mass term. Then come the factors of the directions (Kronecker), the
 * metric (affine), or the factor of the stiffness term and the coefficients of the cell's map (trilinear). */
enum { MASS_CONSTANT, FIRST_STIFFNESS_CONSTANT, FIRST_MAP_CONSTANT };

#define CONSTANTS_PER_CELL(form, dim)                                                                                  \
  ((form) == FORM_KRONECKER                             ? 1 + (dim)                                                    \
   : (form) == FORM_AFFINE                              ? 1 + (dim) * ((dim) + 1) / 2                                  \
   : (form) == FORM_TRILINEAR || (form) == FORM_COUPLED ? 2 + (dim) * ((1 << (dim)) - 1)                               \
                                                        : 0)

#define COMPONENTS_OF(form, dim) ((form) == FORM_COUPLED ? (int)(dim) : 1)

/* The coupled form's constants are the equation's parameters, and then the map (trilinear) or J^-1 |det J|^1/2
 * (affine). CONSTANTS_PER_CELL is the most that it has. */
enum { PARAMETER_COUNT = FIRST_MAP_CONSTANT };

#define CONSTANTS_IN_USE(form, geometry, dim)                                                                          \
  ((form) != FORM_COUPLED || (geometry) == FORM_TRILINEAR                                                              \
       ? CONSTANTS_PER_CELL(form, dim)                                                                                 \
       : PARAMETER_COUNT + ((geometry) == FORM_AFFINE) * (dim) * (dim))

/* The coefficient of coordinate c in the product of the reference coordinates whose bits are set in `term`. */
PORTABLE_INLINE int map_constant(int dim, int term, int c) { return FIRST_MAP_CONSTANT + (term - 1) * dim + c; }

/* An index names a vector entry, with two flags. */
#define INDEX_CONSTRAINED 0x80000000u /* read as zero */
#define INDEX_FIRST_WRITE 0x40000000u /* stored, not added: so the result needs no zeroing */
#define INDEX_ENTRY 0x3FFFFFFFu

/* Kernels work on batches of cells, each seen as lines of items. What runs side by side lies side by side: on the GPU
 * the lines of all cells, on the CPU the cells. */
typedef struct {
  Device device;
  int cells, lines, items;
} BatchLayout;

PORTABLE_INLINE size_t batch_size(BatchLayout layout) { return (size_t)layout.cells * layout.lines * layout.items; }

PORTABLE_INLINE int offset_in_batch(BatchLayout layout, int cell, int line, int item) {
  if (layout.device == ON_GPU) return (item * layout.cells + cell) * layout.lines + line;
  return (line * layout.items + item) * layout.cells + cell;
}

/* The matrices are folded as line.h describes, [point][node]. The Kronecker form has its mass and stiffness matrices in
 * their place. */
#define KERNEL_TABLES(Real)                                                                                            \
  struct {                                                                                                             \
    Real value[(MAX_NODES + 1) * MAX_NODES], derivative[(MAX_NODES + 1) * MAX_NODES];                                  \
    Real points[MAX_NODES + 1], weights[MAX_NODES + 1];                                                                \
    Real halving[MAX_NODES][MAX_NODES];                                                                                \
  }

/* The vectors and the data have the kernel's precision. */
typedef struct {
  const void *src;
  void *dst;
  const uint32_t *indices; /* lines along the last direction, by component; idle cells name the vectors' spare entry */
  uint32_t spare_entry;
  uint32_t zero_flags; /* INDEX_CONSTRAINED, or 0 to ignore the constraints */
  int32_t batch_count;
  const HangingMask *masks; /* [batch][cell]; a batch with any has one in its first cell. NULL if nothing hangs */

  const void *constants;
  /* Per point, in lines along x; NULL where the constants say it all. */
  const void *stiffness; /* the metric (stored), or a scalar conductivity */
  const void *mass;      /* reaction times volume */
  bool has_mass;
  /* Of the coupled form, whose stored geometry is J^-1 volume^1/2. The parameters multiply the constant ones. */
  Form geometry;
  const void *parameters;

  /* The order of the additions on the GPU; see schedule.h. */
  const int32_t *predecessors;
  int32_t predecessor_width;
  uint32_t *finished; /* [batch]: the number of the last launch that the batch has finished; NULL if unordered */
  uint32_t launch;
  int scatter_rounds;

  union {
    KERNEL_TABLES(double) fp64;
    KERNEL_TABLES(float) fp32;
  };
} CellArgs;

typedef struct {
  int cells_per_batch, threads;
  void (*run_on_cpu)(const CellArgs *args);
  GpuKernel on_gpu;
  size_t shared_bytes;
} CellKernel;

/* There is a set of FP64 kernels for each quadrature, and an FP32 set for any rule of degree + 1 points. */
#define FP32_SET 3
/* The Kronecker form does not depend on the quadrature, so of the FP64 sets only the first has it. */
#define HAS_KRONECKER_FORM(set) ((set) == 0 || (set) == FP32_SET)

/* Each build of cpu.c or gpu.cu defines one such array, indexed by Form. Faces in 2D have only FORM_MASS. */
#define KERNEL_SET(device, dim, degree, set) KERNEL_SET_NAME(device, dim, degree, set)
#define KERNEL_SET_NAME(device, dim, degree, set) device##_kernels_##dim##d_p##degree##_q##set

#ifndef __CUDACC__
CellKernel *cell_kernel(Device device, Precision precision, int dim, int degree, Quadrature quadrature, Form form);
/* The instruction set that the CPU kernels were built for, and whether this CPU has it. */
const char *cpu_instruction_set(void);
bool cpu_runs_kernels(void);
#endif
