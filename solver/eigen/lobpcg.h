/* The lowest eigenpairs of A x = value B x, by Knyazev's LOBPCG. Both are symmetric, and B is positive definite. */
#pragma once
#include "solver/eigen/block.h"

enum { UNKNOWN_ZEROS = -1 };

/* All three maps take and give vectors that meet the constraints. */
typedef PetscErrorCode LinearMap(void *context, GhostedVector *from, GhostedVector *to);

typedef struct {
  const GhostLayout *layout;
  void *context;
  LinearMap *apply_a, *apply_b;
  LinearMap *precondition; /* like the inverse of the stiffness. It first makes `from` meet them */
  PetscErrorCode (*monitor)(void *context, int iteration, int converged);
  void *monitor_context;
  bool b_is_stiffness; /* otherwise A is */
  int zero_count;      /* of the values; or UNKNOWN_ZEROS, and then rounding decides what is zero */
  double ceiling;      /* no value above this is of interest. It is negative, or infinite */
  double tolerance;
  int max_iterations;
} Eigenproblem;

typedef struct {
  int count;     /* of the pairs, lowest first. There may be fewer than were asked for, in a small problem */
  int converged; /* so many of the lowest */
  int iterations;
  double ceiling; /* the problem's, or a lower one that the search could resolve. Pairs above it are not exact */
  double *values, *residuals; /* a residual is relative, and in the norm of the energy */
  VectorBlock vectors;        /* orthonormal under B. There may be more columns than pairs */
} Eigenpairs;

/* Collective. */
PetscErrorCode lobpcg(const Eigenproblem *problem, int wanted, Eigenpairs *pairs);
PetscErrorCode eigenpairs_destroy(Eigenpairs *pairs);

/* The vectors that it holds. */
int lobpcg_vector_count(int wanted);
