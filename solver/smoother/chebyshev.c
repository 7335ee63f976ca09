#include "solver/smoother/chebyshev.h"
#include "ghost/algebra.h"
#include "solver/smoother/lanczos.h"
#include "solver/smoother/recurrence.h"

typedef struct {
  Smoother smoother;
  SystemMatrix matrix;
  ChebyshevTuning *tune;
  ChebyshevPolynomial polynomial;
  GhostedVector inverse_diagonal, previous;
  GhostedVector *product; /* borrowed */
} Chebyshev;

/* A step is next = x + momentum (x - previous) + gain D^-1 (b - A x). */
typedef struct {
  double momentum, gain;
} ChebyshevStep;

static ChebyshevStep coefficients_of_step(ChebyshevPolynomial polynomial, int step) {
  const double center = (polynomial.upper + polynomial.lower) / 2, radius = (polynomial.upper - polynomial.lower) / 2;
  ChebyshevStep coefficients = {0, 1 / center};
  double ratio = radius / center;
  for (int k = 0; k < step; k++) {
    const double next_ratio = 1 / (2 * center / radius - ratio);
    coefficients = (ChebyshevStep){next_ratio * ratio, 2 * next_ratio / radius};
    ratio = next_ratio;
  }
  return coefficients;
}

static PetscErrorCode apply(Smoother *smoother, const GhostedVector *rhs, SmootherStart start,
                            GhostedVector *solution) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  const Recurrence recurrence = {.matrix = chebyshev->matrix,
                                 .inverse_diagonal = &chebyshev->inverse_diagonal,
                                 .rhs = rhs,
                                 .current = solution,
                                 .previous = &chebyshev->previous,
                                 .product = chebyshev->product};
  for (int k = 0; k < chebyshev->polynomial.steps; k++) {
    const ChebyshevStep step = coefficients_of_step(chebyshev->polynomial, k);
    /* The zero that the iteration starts from is never stored, so the first two steps must not read it. */
    const bool current_is_zero = start == START_FROM_ZERO && k == 0,
               previous_is_zero = start == START_FROM_ZERO && k == 1;
    const RecurrenceWeights weights = {1 + step.momentum, previous_is_zero ? 0 : -step.momentum, step.gain, step.gain};
    PetscCall(current_is_zero ? recurrence_step_from_zero(&recurrence, step.gain)
                              : recurrence_multiply_and_step(&recurrence, weights));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode update(Smoother *smoother, GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  GhostedVector *inverse = &chebyshev->inverse_diagonal, *work[] = {&chebyshev->previous, chebyshev->product};
  PetscCall(vector_invert(diagonal));
  PetscCall(inverse->layout->precision == FP32 ? vector_convert(1, diagonal, inverse) : vector_copy(diagonal, inverse));
  PetscCall(vector_destroy(diagonal));
  PetscCall(chebyshev->tune(chebyshev->matrix, inverse, work, &chebyshev->polynomial));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void describe(const Smoother *smoother, char *text, size_t capacity) {
  const ChebyshevPolynomial *polynomial = &((const Chebyshev *)smoother)->polynomial;
  snprintf(text, capacity, "%d Chebyshev steps up to %.3g", polynomial->steps, polynomial->upper);
}

static PetscErrorCode destroy(Smoother *smoother) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  PetscCall(vector_destroy(&chebyshev->inverse_diagonal));
  PetscCall(vector_destroy(&chebyshev->previous));
  PetscCall(PetscFree(chebyshev));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode chebyshev_set_up(SystemMatrix matrix, GhostedVector *diagonal, GhostedVector *work,
                                ChebyshevTuning *tune, Smoother **created) {
  PetscFunctionBeginUser;
  static const SmootherMethods methods = {update, apply, describe, destroy};
  Chebyshev *chebyshev;
  PetscCall(PetscNew(&chebyshev));
  *chebyshev = (Chebyshev){.smoother = {&methods}, .matrix = matrix, .tune = tune, .product = work};
  *created = &chebyshev->smoother;
  PetscCall(vector_create(work->layout, &chebyshev->inverse_diagonal));
  PetscCall(vector_create(work->layout, &chebyshev->previous));
  PetscCall(smoother_update(*created, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Lanczos's estimate approaches the largest eigenvalue from below. */
static const double ESTIMATE_MARGIN = 1.1;
/* Distorted cells make the largest eigenvalue larger. They need more smoothing, which costs less than more iterations
 * of the Krylov method. */
enum { STEPS = 3, STEPS_IF_DISTORTED = 5 };
static const double DISTORTED_EIGENVALUE = 2.7;

static PetscErrorCode tune_for_multigrid(SystemMatrix matrix, const GhostedVector *inverse_diagonal,
                                         GhostedVector *work[2], ChebyshevPolynomial *polynomial) {
  PetscFunctionBeginUser;
  double largest;
  PetscCall(lanczos_largest_eigenvalue(matrix, inverse_diagonal, work, &largest));
  /* D^-1 A has ones on its diagonal, so its largest eigenvalue is at least 1. */
  const double upper = ESTIMATE_MARGIN * fmax(1, largest);
  const int steps = upper > DISTORTED_EIGENVALUE ? STEPS_IF_DISTORTED : STEPS;
  const double damped_range = (steps + 1) * (steps + 1) / 2.0;
  *polynomial = (ChebyshevPolynomial){steps, upper / damped_range, upper};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode chebyshev_set_up_for_multigrid(SystemMatrix matrix, GhostedVector *diagonal, GhostedVector *work,
                                              Smoother **created) {
  return chebyshev_set_up(matrix, diagonal, work, tune_for_multigrid, created);
}
