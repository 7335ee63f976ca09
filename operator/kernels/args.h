/* The arguments of the cell kernels, and the layout of the data that the operator prepares for them. */
#pragma once
#include "operator/geometry/hanging.h"

/* The variants of the cell kernel. All but the last two are for a scalar field, and differ in how they get the
 * geometry. */
typedef enum {
  FORM_KRONECKER,   /* a box with constant coefficients: products of 1D mass and stiffness matrices, no quadrature */
  FORM_AFFINE,      /* one metric for the cell */
  FORM_TRILINEAR,   /* the Jacobian is recomputed from the corners */
  FORM_STORED,      /* a metric for each point, with the conductivity folded in */
  FORM_MASS,        /* only the mass term, with a weight for each point */
  FORM_COUPLED,     /* a component for each direction, on affine, trilinear or stored geometry */
  FORM_ANISOTROPIC, /* the coupled form with an orthotropic law, or with a stored tangent */
  FORM_COUNT
} Form;

#define IS_COUPLED(form) ((form) >= FORM_COUPLED)

/* The constants of a cell in the scalar forms. The first is the factor of the mass term. What follows depends on the
 * form:
 *
 *   Kronecker   the factor of the stiffness matrix in each direction
 *   affine      the entries of the metric, |det J| J^-1 conductivity J^-T
 *   trilinear   the factor of the stiffness term, and then the coefficients of the cell's map */
enum { MASS_CONSTANT, FIRST_STIFFNESS_CONSTANT, FIRST_MAP_CONSTANT };

#define CONSTANTS_PER_CELL(form, dim)                                                                                  \
  ((form) == FORM_KRONECKER                       ? 1 + (dim)                                                          \
   : (form) == FORM_AFFINE                        ? 1 + (dim) * ((dim) + 1) / 2                                        \
   : (form) == FORM_TRILINEAR || IS_COUPLED(form) ? 2 + (dim) * ((1 << (dim)) - 1)                                     \
                                                  : 0)

#define COMPONENTS_OF(form, dim) (IS_COUPLED(form) ? (int)(dim) : 1)

/* In the coupled form, a cell's constants begin with the parameters of the law. Then come the coefficients of the
 * map for a trilinear cell, J^-1 |det J|^1/2 for an affine one, and nothing if the geometry is stored.
 * CONSTANTS_PER_CELL is the largest of these counts, and CONSTANTS_IN_USE is the actual one. */
enum { PARAMETER_COUNT = FIRST_MAP_CONSTANT };

#define CONSTANTS_IN_USE(form, geometry, dim)                                                                          \
  (!IS_COUPLED(form) || (geometry) == FORM_TRILINEAR ? CONSTANTS_PER_CELL(form, dim)                                   \
                                                     : PARAMETER_COUNT + ((geometry) == FORM_AFFINE) * (dim) * (dim))

/* A trilinear map is a sum of terms, each a product of the reference coordinates whose bits are set in `term`. This
 * is the position among a cell's constants of that term's coefficient in space direction c. */
PORTABLE_INLINE int map_constant(int dim, int term, int c) { return FIRST_MAP_CONSTANT + (term - 1) * dim + c; }

/* An index is the number of a vector's entry, with two flags in its highest bits. */
#define INDEX_CONSTRAINED 0x80000000u /* the entry is read as zero */
#define INDEX_FIRST_WRITE 0x40000000u /* the value is stored rather than added, so the result needs no zeroing */
#define INDEX_ENTRY 0x3FFFFFFFu

/* Kernels work on batches of cells. A cell's data are arranged as lines, each with the same number of items. Numbers
 * that are processed at the same time are adjacent in memory: on the GPU one item of all lines of all cells, and on
 * the CPU one item of one line of all cells. */
typedef struct {
  Device device;
  int cells, lines, items;
} BatchLayout;

PORTABLE_INLINE size_t batch_size(BatchLayout layout) { return (size_t)layout.cells * layout.lines * layout.items; }

PORTABLE_INLINE int offset_in_batch(BatchLayout layout, int cell, int line, int item) {
  if (layout.device == ON_GPU) return (item * layout.cells + cell) * layout.lines + line;
  return (line * layout.items + item) * layout.cells + cell;
}

/* The 1D matrices, indexed [point][node] and folded as line.h describes. The Kronecker form keeps its mass matrix in
 * `value` and its stiffness matrix in `derivative`. */
#define KERNEL_TABLES(Real)                                                                                            \
  struct {                                                                                                             \
    Real value[(MAX_NODES + 1) * MAX_NODES], derivative[(MAX_NODES + 1) * MAX_NODES];                                  \
    Real points[MAX_NODES + 1], weights[MAX_NODES + 1];                                                                \
    Real halving[MAX_NODES][MAX_NODES];                                                                                \
  }

/* What the anisotropic forms know of their law. It is a stored tangent if there are `tangents`, and otherwise
 * orthotropic. */
enum { UNIFORM_PARAMETERS = 18 };
typedef struct {
  /* Only in FP64, at each point; see laws/stored_tangent.h. With `forces`, the kernel adds those up instead. */
  const void *tangents, *forces;
  /* The orthotropic parameters, if they are the same in all cells. Otherwise `parameters` has them at the points. */
  union {
    double fp64[UNIFORM_PARAMETERS];
    float fp32[UNIFORM_PARAMETERS];
  };
} AnisotropicLaw;

/* The vectors and all arrays of numbers have the kernel's precision. */
typedef struct {
  const void *src;
  void *dst;
  /* The indices of each cell, as lines along the last direction, one component after the other. Slots of a batch
   * that hold no cell point to the spare entry at the end of the vectors. */
  const uint32_t *indices;
  uint32_t spare_entry;
  uint32_t zero_flags; /* INDEX_CONSTRAINED, or 0 to ignore the constraints */
  int32_t batch_count;
  /* The masks are indexed [batch][cell], and are NULL if nothing hangs. If any cell of a batch has hanging nodes,
   * its first cell has. */
  const HangingMask *masks;

  const void *constants;
  /* Data at the quadrature points, in lines along x. An array is NULL if the cell's constants suffice. */
  const void *stiffness; /* the metric (stored), or a scalar conductivity */
  const void *mass;      /* reaction times volume */
  /* Only the stored form in FP64 reads this. The value times this vector joins the flux, as in Newton's method where
   * the conductivity depends on the value. */
  const void *drift;
  bool has_mass;
  /* Only the coupled form reads these. Its stored geometry is J^-1 volume^1/2, in `stiffness`. If the law's
   * parameters vary in a cell, `parameters` has their values at the points, which multiply the constant ones. */
  Form geometry;
  const void *parameters;
  bool is_anisotropic; /* the first constant then multiplies an orthotropic stress */
  const void *hoop;    /* volume^1/2 / radius, in an axisymmetric solid; otherwise NULL */
  AnisotropicLaw law;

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
