/* The sizes of one kernel set, from the macros that the build gives each instance. */
#pragma once
#include "operator/kernels/args.h"

#if KERNEL_QUADRATURE == FP32_SET
typedef float Real;
#define TABLES fp32
#else
typedef double Real;
#define TABLES fp64
#endif

enum {
  DIM = KERNEL_DIM,
  /* The nodes and the quadrature points along one line. */
  NODES = KERNEL_DEGREE + 1,
  POINTS = NODES + (KERNEL_QUADRATURE == (int)QUADRATURE_GAUSS_EXTRA),
  COLLOCATED = KERNEL_QUADRATURE == (int)QUADRATURE_LOBATTO, /* the points are the nodes */
  /* The number of parallel lines through a cell's nodes, and through its points. */
  NODE_LINES = (DIM > 1 ? NODES : 1) * (DIM > 2 ? NODES : 1),
  POINT_LINES = (DIM > 1 ? POINTS : 1) * (DIM > 2 ? POINTS : 1),
  METRIC_ENTRIES = DIM * (DIM + 1) / 2,
};

/* The vectors are read and written along the last direction. */
enum { X = 0, Y = 1, LAST = DIM - 1 };

/* The workspace holds some fields of length x extent x extent numbers for each component of each cell. */
#define WORKSPACE_LENGTH(form) (IS_COUPLED(form) ? (int)POINTS : (int)NODES)
#define WORKSPACE_EXTENT(form) ((form) == FORM_KRONECKER ? (int)NODES : (int)POINTS)
#define WORKSPACE_FIELDS(form) ((form) == FORM_MASS ? 1 : (form) == FORM_KRONECKER ? 2 : (int)DIM)

/* Distances in the workspace. `cell` also leads from one component of a cell to the next. */
typedef struct {
  int along[3], cell, field;
} Strides;

/* One line of one component of one cell of a batch. */
typedef struct {
  int cell, component, index;
  bool active;
} Line;
