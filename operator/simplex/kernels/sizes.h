/* The sizes and tables of one set of simplex kernels, from the macros that the build gives each instance. */
#pragma once
#include "operator/simplex/args.h"

#if KERNEL_QUADRATURE == FP32_SET
typedef float Real;
#define IN_PRECISION fp32
#else
typedef double Real;
#define IN_PRECISION fp64
#endif

enum { DIM = KERNEL_DIM, METRIC_ENTRIES = DIM * (DIM + 1) / 2 };

/* A GPU has 64 kB of constant memory, which holds the gradients of degree 4 but not the values too. */
#ifdef __CUDACC__
#define FAST_TABLE static __constant__ const
#define TABLE static __device__ const
#else
#define FAST_TABLE static const
#define TABLE static const
#endif
#include SIMPLEX_TABLES /* written by tabulate.c */

#define COMPONENTS_IN(form) ((form) >= COUPLED_AFFINE ? (int)DIM : 1)
#define IS_AFFINE(form) ((form) == SCALAR_AFFINE || (form) == COUPLED_AFFINE || (form) == ORTHOTROPIC_AFFINE)
