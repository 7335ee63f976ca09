/* Chebyshev's iteration on D^-1 A, where D is the diagonal of A, as a smoother in FP32 or FP64. */
#pragma once
#include "solver/smoother/smoother.h"

/* The vectors that the smoother allocates: the inverse diagonal and the previous iterate. */
enum { CHEBYSHEV_VECTORS = 2 };

/* So many steps damp the eigenvalues of D^-1 A between `lower` and `upper`. */
typedef struct {
  int steps;
  double lower, upper;
} ChebyshevPolynomial;

/* Chooses the polynomial at each update, from an estimate of the largest eigenvalue. It may overwrite both `work`
 * vectors. */
typedef PetscErrorCode ChebyshevTuning(SystemMatrix matrix, const GhostedVector *inverse_diagonal,
                                       GhostedVector *work[2], ChebyshevPolynomial *polynomial);

/* As a SmootherSetUp, with the caller's choice of the polynomial. */
PetscErrorCode chebyshev_set_up(SystemMatrix matrix, GhostedVector *diagonal, GhostedVector *work,
                                ChebyshevTuning *tune, Smoother **created);

/* The smoother of multigrid's FP32 levels: a few steps that damp the upper part of the spectrum. */
SmootherSetUp chebyshev_set_up_for_multigrid;
