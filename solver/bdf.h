/* The second-order backward differentiation formula (BDF2), after one backward Euler step: when the steps end, and
 * the coefficients of each. */
#pragma once
#include <stdbool.h>

enum { BDF_STATES = 3 };

/* A run goes from 0 to `end`. Its steps end on the multiples of `step`, except for the last. */
typedef struct {
  double end, step;
} TimeGrid;

/* The times of the states that are kept. */
typedef struct {
  int steps, known_states;
  double time, lengths[BDF_STATES - 1]; /* of the last steps, the latest first */
} TimeLevels;

/* du/dt = weight (u - last) - momentum (last - before), where `last` and `before` are the two states before u. */
typedef struct {
  double weight, momentum;
} BdfFormula;

/* 0 at the end. */
int steps_left(TimeGrid grid, double time);
/* The levels after one more step. */
TimeLevels bdf_next_levels(TimeGrid grid, TimeLevels levels);
/* For the step that ends at these levels. */
BdfFormula bdf_formula(const TimeLevels *levels);
/* The factors of the states at `now`, the latest first, whose sum extrapolates the change in the step to `next`. */
void bdf_extrapolation(const TimeLevels *now, const TimeLevels *next, double factors[BDF_STATES]);

/* The same for a step of any length, from so many of the states. */
void bdf_predictor(const TimeLevels *now, double ahead, int usable, double factors[BDF_STATES]);
/* The error of the step to `next`, over its distance from the predictor of three states. */
double bdf_error_share(const TimeLevels *now, const TimeLevels *next);

/* Whether a preconditioner that was built for the one weight is too poor for the other. */
static inline bool weights_differ_much(double a, double b) { return a > 10 * b || b > 10 * a; }

/* The weight in all steps but the first and a short last one. */
static inline double bdf_regular_weight(TimeGrid grid) { return 1.5 / grid.step; }
static inline double first_step_end(TimeGrid grid) { return grid.step < grid.end ? grid.step : grid.end; }
