#include "solver/smoother/chebyshev.h"
#include "ghost/algebra.h"
#include "solver/smoother/lanczos.h"

enum { LONGEST_SHORT_POLYNOMIAL = 5 };

typedef struct {
  Smoother smoother;
  Recurrence recurrence; /* without its right-hand side and its current iterate */
  ChebyshevTuning *tune;
  double stretch;
  ChebyshevPolynomial polynomial;
  GhostedVector inverse_diagonal, previous;
  GhostedVector start, residual; /* only for a long polynomial */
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

static PetscErrorCode iterate(const Chebyshev *chebyshev, const GhostedVector *rhs, SmootherStart start,
                              GhostedVector *solution) {
  PetscFunctionBeginUser;
  Recurrence recurrence = chebyshev->recurrence;
  recurrence.rhs = rhs;
  recurrence.current = solution;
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

/* Many steps pile up their rounding errors, which are in proportion to the iterate. After the coarse correction, that
 * can be far larger than what is left to smooth. So a long polynomial solves for the change alone. */
static PetscErrorCode apply(Smoother *smoother, const GhostedVector *rhs, SmootherStart start,
                            GhostedVector *solution) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  GhostedVector *residual = &chebyshev->residual;
  if (start == START_FROM_ZERO || chebyshev->polynomial.steps <= LONGEST_SHORT_POLYNOMIAL)
    PetscFunctionReturn(iterate(chebyshev, rhs, start, solution));
  PetscCall(system_matrix_multiply(chebyshev->recurrence.matrix, solution, residual));
  PetscCall(add_singles(rhs, -1, residual, residual));
  PetscCall(add_singles(solution, 0, solution, &chebyshev->start));
  PetscCall(iterate(chebyshev, residual, START_FROM_ZERO, solution));
  PetscCall(add_singles(solution, 1, &chebyshev->start, solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode update(Smoother *smoother, GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  GhostedVector *inverse = &chebyshev->inverse_diagonal;
  if (!chebyshev->recurrence.lines) {
    PetscCall(vector_invert(diagonal));
    PetscCall(inverse->layout->precision == FP32 ? vector_convert(1, diagonal, inverse)
                                                 : vector_copy(diagonal, inverse));
  }
  PetscCall(vector_destroy(diagonal));
  PetscCall(chebyshev->tune(&chebyshev->recurrence, chebyshev->stretch, &chebyshev->polynomial));
  smoother->largest_eigenvalue = chebyshev->polynomial.upper;
  if (chebyshev->polynomial.steps > LONGEST_SHORT_POLYNOMIAL && !chebyshev->start.layout) {
    PetscCall(vector_create(chebyshev->previous.layout, &chebyshev->start));
    PetscCall(vector_create(chebyshev->previous.layout, &chebyshev->residual));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void describe(const Smoother *smoother, char *text, size_t capacity) {
  const Chebyshev *chebyshev = (const Chebyshev *)smoother;
  snprintf(text, capacity, "%d Chebyshev steps up to %.3g%s", chebyshev->polynomial.steps, chebyshev->polynomial.upper,
           chebyshev->recurrence.lines ? ", along lines" : "");
}

static PetscErrorCode destroy(Smoother *smoother) {
  PetscFunctionBeginUser;
  Chebyshev *chebyshev = (Chebyshev *)smoother;
  PetscCall(vector_destroy(&chebyshev->inverse_diagonal));
  PetscCall(vector_destroy(&chebyshev->previous));
  PetscCall(vector_destroy(&chebyshev->start));
  PetscCall(vector_destroy(&chebyshev->residual));
  PetscCall(lines_destroy(chebyshev->recurrence.lines));
  PetscCall(PetscFree(chebyshev));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode chebyshev_set_up(SystemMatrix matrix, GhostedVector *diagonal, CellHints hints, GhostedVector *work,
                                ChebyshevTuning *tune, Smoother **created) {
  PetscFunctionBeginUser;
  static const SmootherMethods methods = {update, apply, describe, destroy};
  Lines *lines = hints.lines;
  Chebyshev *chebyshev;
  PetscCall(PetscNew(&chebyshev));
  *chebyshev = (Chebyshev){
      .smoother = {&methods, .sends_messages = lines && !lines_are_local(lines)},
      .recurrence = {matrix, &chebyshev->inverse_diagonal, lines, .previous = &chebyshev->previous, .product = work},
      .tune = tune,
      .stretch = hints.stretch};
  *created = &chebyshev->smoother;
  if (!lines) PetscCall(vector_create(work->layout, &chebyshev->inverse_diagonal));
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

/* So many steps reach down to a share of about 1 / steps^2 of the spectrum. They must therefore grow with the stretch,
 * or CG's iterations would, and each of those costs a whole cycle. */
static const double LEAST_STRETCH = 3.2, STEPS_PER_STRETCH = 2.5, MOST_STEPS = 160;

static int steps_for_stretch(double stretch) {
  return stretch >= LEAST_STRETCH ? (int)fmin(ceil(STEPS_PER_STRETCH * stretch), MOST_STEPS) : STEPS;
}

double smoothing_effort(double stretch) { return (steps_for_stretch(stretch) + 1.0) / (STEPS + 1); }

static PetscErrorCode tune_for_multigrid(const Recurrence *recurrence, double stretch,
                                         ChebyshevPolynomial *polynomial) {
  PetscFunctionBeginUser;
  double largest;
  PetscCall(lanczos_largest_eigenvalue(*recurrence, &largest));
  /* D^-1 A has ones on its diagonal, so its largest eigenvalue is at least 1. */
  const double upper = ESTIMATE_MARGIN * fmax(1, largest);
  const int steps = PetscMax(upper > DISTORTED_EIGENVALUE ? STEPS_IF_DISTORTED : STEPS, steps_for_stretch(stretch));
  /* A long polynomial does best if it reaches further down, and damps less. */
  const double damped_range = (steps + 1) * (steps + 1) * (steps > LONGEST_SHORT_POLYNOMIAL ? 2 : 0.5);
  *polynomial = (ChebyshevPolynomial){steps, upper / damped_range, upper};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode chebyshev_set_up_for_multigrid(SystemMatrix matrix, GhostedVector *diagonal, CellHints hints,
                                              GhostedVector *work, Smoother **created) {
  return chebyshev_set_up(matrix, diagonal, hints, work, tune_for_multigrid, created);
}
