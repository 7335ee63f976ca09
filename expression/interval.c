#include "expression/interval.h"
#include "expression/range.h"

Interval expression_bounds(const Expression *expression, const Interval box[3], Interval time) {
  const double lower[3] = {box[0].low, box[1].low, box[2].low}, upper[3] = {box[0].high, box[1].high, box[2].high};
  const Range range = expression_range(expression, lower, upper, &(Range){time.low, time.high, false});
  return (Interval){range.low, range.high};
}

/* Where an operation may give no number, its range covers only the rest. */
static bool may_be_undefined(const Instruction *step, const Range *registers) {
  if (operand_count(step->operation) == 0) return false;
  const Range a = registers[step->operands[0]], b = registers[step->operands[1]];
  if (step->operation == OP_SQRT || step->operation == OP_LOG) return a.low < 0;
  if (step->operation == OP_ASIN || step->operation == OP_ACOS) return a.low < -1 || a.high > 1;
  return step->operation == OP_POWER && a.low < 0 && (b.low != b.high || b.low != floor(b.low));
}

bool expression_vanishes(const Expression *expression, const Interval box[3]) {
  /* The margin covers the tolerance of comparisons, which grows with the distance from the origin. */
  double farthest[3];
  Range registers[MAX_REGISTERS], result = {expression->constant, expression->constant, false};
  for (int c = 0; c < 3; c++) farthest[c] = fmax(fabs(box[c].low), fabs(box[c].high));
  const double margin = 1e-11 * (farthest[0] + farthest[1] + farthest[2]);
  FOR_EACH_INSTRUCTION (step, expression) {
    const int axis = step->operation - OP_X;
    registers[0] = range_of(step->constant, step->constant);
    if (may_be_undefined(step, registers)) return false;
    result = axis >= 0 && axis < 3 ? range_of(box[axis].low - margin, box[axis].high + margin)
                                   : range_of_step(step, registers, farthest);
    if (!isfinite(result.low) || !isfinite(result.high)) return false;
    registers[step->result] = result;
  }
  return result.low == 0 && result.high == 0;
}
