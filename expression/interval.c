#include "expression/interval.h"
#include "expression/range.h"

Interval expression_bounds(const Expression *expression, const Interval box[3], Interval time) {
  const double lower[3] = {box[0].low, box[1].low, box[2].low}, upper[3] = {box[0].high, box[1].high, box[2].high};
  const Range range = expression_range(expression, lower, upper, &(Range){time.low, time.high, false});
  return (Interval){range.low, range.high};
}
