/* Chebyshev's iteration on D^-1 A, as a smoother in FP32 or FP64. D is the diagonal of A, or the matrix of its lines.
 */
#pragma once
#include "solver/smoother/recurrence.h"
#include "solver/smoother/smoother.h"

/* The vectors that the smoother allocates: the inverse diagonal and the previous iterate. */
enum { CHEBYSHEV_VECTORS = 2 };

/* So many steps damp the eigenvalues of D^-1 A between `lower` and `upper`. */
typedef struct {
  int steps;
  double lower, upper;
} ChebyshevPolynomial;

/* Chooses the polynomial at each update, from an estimate of the largest eigenvalue. It may overwrite the recurrence's
 * `previous` and `product`. */
typedef PetscErrorCode ChebyshevTuning(const Recurrence *recurrence, double stretch, ChebyshevPolynomial *polynomial);

/* As a SmootherSetUp, with the caller's choice of the polynomial. */
PetscErrorCode chebyshev_set_up(SystemMatrix matrix, GhostedVector *diagonal, CellHints hints, GhostedVector *work,
                                ChebyshevTuning *tune, Smoother **created);

/* The smoother of multigrid's FP32 levels: a few steps that damp the upper part of the spectrum. */
SmootherSetUp chebyshev_set_up_for_multigrid;
/* How many times its usual work that smoother takes on cells of this stretch. */
double smoothing_effort(double stretch);
