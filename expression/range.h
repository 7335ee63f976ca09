/* Bounds on an expression over a box of points, by interval arithmetic. They may be too wide, but they miss no value,
 * however narrow the place where it is taken. */
#pragma once
#include "expression/expression.h"

typedef struct {
  double low, high;
  bool jumps; /* the value may be discontinuous in the box */
} Range;

#define HALF_TURN 3.14159265358979323846

/* The range of two values in any order. If one is not a number, nothing is known. */
PORTABLE Range range_of(double a, double b) {
  Range range = {a < b ? a : b, a < b ? b : a, false};
  if (isnan(a) || isnan(b)) range.low = -INFINITY, range.high = INFINITY;
  return range;
}

PORTABLE Range range_union(Range a, Range b) {
  return range_of(a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high);
}

PORTABLE Range range_with_jump(Range range) {
  range.jumps = true;
  return range;
}

PORTABLE bool range_has(Range range, double value) { return range.low <= value && value <= range.high; }

PORTABLE Range range_magnitude(Range a) {
  const Range ends = range_of(fabs(a.low), fabs(a.high));
  return range_has(a, 0) ? range_of(0, ends.high) : ends;
}

/* The width stays finite, so that widths can be added and compared. */
PORTABLE double range_width(Range range) { return range.high - range.low < 1e150 ? range.high - range.low : 1e150; }

PORTABLE Range range_product(Range a, Range b) {
  if ((a.low == 0 && a.high == 0) || (b.low == 0 && b.high == 0)) return range_of(0, 0);
  return range_union(range_of(a.low * b.low, a.low * b.high), range_of(a.high * b.low, a.high * b.high));
}

/* Whether the range has `phase` plus some multiple of `period`. */
PORTABLE bool range_has_phase(Range a, double phase, double period) {
  return phase + period * ceil((a.low - phase) / period) <= a.high;
}

/* For a sine or cosine, which has the range `ends` at the ends of `a`, and is 1 at `crest`. */
PORTABLE Range range_of_wave(Range a, Range ends, double crest) {
  return range_of(range_has_phase(a, crest + HALF_TURN, 2 * HALF_TURN) ? -1 : ends.low,
                  range_has_phase(a, crest, 2 * HALF_TURN) ? 1 : ends.high);
}

PORTABLE Range range_power(Range base, Range exponent) {
  const bool is_whole = exponent.low == exponent.high && exponent.low == floor(exponent.low);
  if (is_whole && fmod(exponent.low, 2.0) == 0) base = range_magnitude(base);
  if (is_whole && exponent.low < 0 && base.low < 0 && base.high >= 0) return range_of(NAN, NAN);
  if (!is_whole) base = range_of(fmax(base.low, 0.0), fmax(base.high, 0.0));
  const Range lower = range_of(pow(base.low, exponent.low), pow(base.high, exponent.low));
  if (exponent.low == exponent.high) return lower;
  return range_union(lower, range_of(pow(base.low, exponent.high), pow(base.high, exponent.high)));
}

PORTABLE Range range_angle(Range y, Range x) {
  if (x.low <= 0 && range_has(y, 0)) return range_with_jump(range_of(-HALF_TURN, HALF_TURN));
  return range_union(range_of(atan2(y.low, x.low), atan2(y.low, x.high)),
                     range_of(atan2(y.high, x.low), atan2(y.high, x.high)));
}

/* 1 for true, 0 for false, and both if it is undecided. */
PORTABLE Range range_truth(Range a) {
  return !range_has(a, 0) ? range_of(1, 1) : a.low == a.high ? range_of(0, 0) : range_with_jump(range_of(0, 1));
}

/* `point` sets the tolerance of the comparison. */
PORTABLE Range range_comparison(int operation, Range a, Range b, const double point[3]) {
  const Range ends = range_of(operation_value(operation, a.low, b.high, 0, point),
                              operation_value(operation, a.high, b.low, 0, point));
  const bool may_meet = operation >= OP_EQUAL && a.low <= b.high && b.low <= a.high;
  return range_with_jump(may_meet ? range_union(ends, range_of(operation == OP_EQUAL, operation == OP_EQUAL)) : ends);
}

PORTABLE Range range_of_function(int operation, Range a, const double point[3]) {
  if (operation == OP_ABS || operation == OP_COSH) a = range_magnitude(a);
  if (operation == OP_NOT) a = range_truth(a);
  if (operation == OP_LOG || operation == OP_SQRT) a = range_of(fmax(a.low, 0.0), fmax(a.high, 0.0));
  if (operation == OP_ASIN || operation == OP_ACOS) a = range_of(fmax(a.low, -1.0), fmin(a.high, 1.0));
  const Range ends =
      range_of(operation_value(operation, a.low, 0, 0, point), operation_value(operation, a.high, 0, 0, point));
  switch (operation) {
  case OP_SIN: return range_of_wave(a, ends, HALF_TURN / 2);
  case OP_COS: return range_of_wave(a, ends, 0);
  case OP_TAN: return range_has_phase(a, HALF_TURN / 2, HALF_TURN) ? range_of(NAN, NAN) : ends;
  case OP_NOT:
  case OP_FLOOR: return range_with_jump(ends);
  default: return ends;
  }
}

PORTABLE Range range_of_operation(int operation, Range a, Range b, Range c, const double point[3]) {
  if (operand_count(operation) == 1) return range_of_function(operation, a, point);
  if (operation >= OP_LESS && operation <= OP_NOT_EQUAL) return range_comparison(operation, a, b, point);
  if (operation == OP_AND || operation == OP_OR) a = range_truth(a), b = range_truth(b);
  switch (operation) {
  case OP_ADD: return range_of(a.low + b.low, a.high + b.high);
  case OP_SUBTRACT: return range_of(a.low - b.high, a.high - b.low);
  case OP_MULTIPLY: return range_product(a, b);
  case OP_DIVIDE: return range_product(a, range_has(b, 0) ? range_of(NAN, NAN) : range_of(1 / b.low, 1 / b.high));
  case OP_POWER: return range_power(a, b);
  case OP_ATAN2: return range_angle(a, b);
  case OP_AND:
  case OP_MIN: return range_of(fmin(a.low, b.low), fmin(a.high, b.high));
  case OP_OR:
  case OP_MAX: return range_of(fmax(a.low, b.low), fmax(a.high, b.high));
  case OP_IF: return range_with_jump(range_union(b, c));
  case OP_RAMP:
    return range_of(operation_value(OP_RAMP, a.low, b.high, c.high, point),
                    operation_value(OP_RAMP, a.high, b.low, c.low, point));
  default: /* a blend, whose fraction is between 0 and 1 */
    return range_union(range_of(a.low + c.low * (b.low - a.low), a.low + c.high * (b.low - a.low)),
                       range_of(a.high + c.low * (b.high - a.high), a.high + c.high * (b.high - a.high)));
  }
}

PORTABLE Range range_of_table(const Instruction *table, Range at) {
  Range range = range_of(table_value(table, at.low), table_value(table, at.high));
  for (int32_t row = table_row_below(table, at.high), below = table_row_below(table, at.low); row > below; row--)
    range = range_union(range, range_of(table_entry_of(table, row), table_entry_of(table, row)));
  return range;
}

/* Over a large part of the grid, the range is that of the whole. */
PORTABLE_CALLED Range range_of_grid(const Instruction *grid, Range a, Range b, Range c) {
  enum { MOST_VISITED = 256 };
  const Range at[3] = {a, b, c};
  const bool is_stepped = grid_entry(grid, GRID_IS_STEPPED) != 0;
  int32_t first[3], counts[3], total = 1;
  for (int d = 0; d < 3; d++) {
    const GridPlace low = grid_place(grid, d, at[d].low), high = grid_place(grid, d, at[d].high);
    first[d] = low.index;
    total *= counts[d] = high.index + (high.share > 0) - low.index + 1;
  }
  Range range = range_of(grid_entry(grid, GRID_LOWEST), grid_entry(grid, GRID_HIGHEST));
  for (int32_t k = 0; k < total && total <= MOST_VISITED; k++) {
    double point[3];
    for (int32_t d = 0, rest = k; d < 3; rest /= counts[d++]) {
      point[d] = grid_points(grid, d)[first[d] + rest % counts[d]].constant;
      if (!is_stepped) point[d] = fmin(fmax(point[d], at[d].low), at[d].high);
    }
    const double value = grid_value(grid, point[0], point[1], point[2]).value;
    range = k == 0 ? range_of(value, value) : range_union(range, range_of(value, value));
  }
  return is_stepped ? range_with_jump(range) : range;
}

PORTABLE Range range_of_step(const Instruction *step, const Range *registers, const double point[3]) {
  const uint8_t *in = step->operands;
  const Range constant = {step->constant, step->constant, false};
  if (step->operation <= OP_TIME) return constant;
  /* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the compiler writes a register before it reads it */
  Range a = in[0] ? registers[in[0]] : constant, b = in[1] ? registers[in[1]] : constant;
  const Range c = in[2] ? registers[in[2]] : constant;
  /* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
  if (step->operation == OP_IF && !range_truth(a).jumps) return range_has(a, 0) ? c : b;
  const bool inherits_jump = a.jumps || b.jumps || c.jumps;
  if (step->operation == OP_MULTIPLY && in[0] == in[1]) a = b = range_magnitude(a);
  Range result = step->operation == OP_TABLE  ? range_of_table(step, a)
                 : step->operation == OP_GRID ? range_of_grid(step, a, b, c)
                                              : range_of_operation(step->operation, a, b, c, point);
  result.jumps = (result.jumps || inherits_jump) && result.low != result.high;
  return result;
}

/* Over a span of time, or at the code's own time if `time` is NULL. */
PORTABLE Range expression_range(const Expression *expression, const double lower[3], const double upper[3],
                                const Range *time) {
  Range registers[MAX_REGISTERS], result = {expression->constant, expression->constant, false};
  FOR_EACH_INSTRUCTION (step, expression) {
    const int axis = step->operation - OP_X;
    result = axis >= 0 && axis < 3 ? range_of(lower[axis], upper[axis]) : range_of_step(step, registers, upper);
    if (time && step->operation == OP_TIME) result = *time;
    registers[step->result] = result;
  }
  return result;
}
