#include "solver/bdf.h"
#include <float.h>
#include <math.h>

/* Both are shares of a step. A remainder shorter than SLIVER joins the last step. A length within ROUNDING of the
 * step is taken to equal it, so that the operator stays the same. */
static const double SLIVER = 1e-6, ROUNDING = 1e-9;
/* After a much shorter step, the formula would magnify the solver's errors. It starts anew with backward Euler. */
static const double LARGEST_GROWTH = 10;

/* Steps end on the multiples of the step, also where a run that ended between two of them is extended. */
static double multiples_passed(TimeGrid grid, double time) { return floor(time / grid.step + SLIVER); }

int steps_left(TimeGrid grid, double time) {
  if (grid.end - time <= SLIVER * fmin(grid.step, time)) return 0;
  return (int)fmax(1, ceil(grid.end / grid.step - SLIVER) - multiples_passed(grid, time));
}

TimeLevels bdf_next_levels(TimeGrid grid, TimeLevels levels) {
  const double step = grid.step, last_time = levels.time;
  levels.time = steps_left(grid, last_time) == 1 ? grid.end : (multiples_passed(grid, last_time) + 1) * step;
  levels.lengths[1] = levels.lengths[0];
  levels.lengths[0] = levels.time - last_time;
  if (fabs(levels.lengths[0] - step) <= ROUNDING * step + 4 * DBL_EPSILON * levels.time) levels.lengths[0] = step;
  levels.known_states = levels.lengths[0] > LARGEST_GROWTH * levels.lengths[1] ? 2 : BDF_STATES;
  levels.steps++;
  return levels;
}

BdfFormula bdf_formula(const TimeLevels *levels) {
  const double length = levels->lengths[0];
  const double growth = levels->known_states < BDF_STATES ? 0 : length / levels->lengths[1];
  return (BdfFormula){(1 + 2 * growth) / (1 + growth) / length, growth * growth / (1 + growth) / length};
}

/* By the polynomial through the states. The initial state is left out, because it need not fit the boundary data. */
void bdf_extrapolation(const TimeLevels *now, const TimeLevels *next, double factors[BDF_STATES]) {
  const int solved = now->known_states < now->steps ? now->known_states : now->steps;
  bdf_predictor(now, next->lengths[0], next->known_states < BDF_STATES ? 1 : solved, factors);
}

void bdf_predictor(const TimeLevels *now, double ahead, int usable, double factors[BDF_STATES]) {
  const double last = now->lengths[0], before = now->lengths[1];
  const double bend = usable > 2 ? ahead * (ahead + last) / (last + before) : 0;
  const double of_last = usable > 1 ? (ahead + bend) / last : 0, of_before = usable > 2 ? -bend / before : 0;
  factors[0] = of_last;
  factors[1] = of_before - of_last;
  factors[2] = -of_before;
}

/* Both the step and the predictor err by a multiple of the third derivative. */
double bdf_error_share(const TimeLevels *now, const TimeLevels *next) {
  const double reach = 1 / bdf_formula(next).weight;
  return reach / (reach + next->lengths[0] + now->lengths[0] + now->lengths[1]);
}
