#include "expression/interval.h"

static const Interval ANY_NUMBER = {-INFINITY, INFINITY}, TRUE_OR_FALSE = {0, 1};

static bool holds(Interval a, double value) { return a.low <= value && value <= a.high; }
static bool is_point(Interval a) { return a.low == a.high; }
static Interval between(double a, double b) { return a < b ? (Interval){a, b} : (Interval){b, a}; }
static Interval clipped(Interval a, double low, double high) {
  return (Interval){fmin(fmax(a.low, low), high), fmin(fmax(a.high, low), high)};
}
static Interval magnitude(Interval a) {
  const Interval ends = between(fabs(a.low), fabs(a.high));
  return (Interval){holds(a, 0) ? 0 : ends.low, ends.high};
}
static Interval verdict(bool is_true, bool is_false) {
  return is_true ? interval_at(1) : is_false ? interval_at(0) : TRUE_OR_FALSE;
}
static bool is_zero(Interval a) { return a.low == 0 && a.high == 0; }

static double value_of(int operation, double a, double b, double c) {
  if (operation == OP_MULTIPLY && (a == 0 || b == 0)) return 0; /* also where the other bound is infinite */
  return operation_value(operation, a, b, c, (const double[3]){0});
}

/* For an operation that only rises or only falls along each of its operands. */
static Interval at_corners(int operation, Interval a, Interval b, Interval c) {
  const int wide = (is_point(a) ? 0 : 1) | (is_point(b) ? 0 : 2) | (is_point(c) ? 0 : 4);
  Interval result = EMPTY_INTERVAL;
  for (int corner = 0; corner <= wide; corner++) {
    if (corner & ~wide) continue;
    const double value =
        value_of(operation, corner & 1 ? a.high : a.low, corner & 2 ? b.high : b.low, corner & 4 ? c.high : c.low);
    if (isnan(value)) return ANY_NUMBER;
    result = interval_hull(result, interval_at(value));
  }
  return result;
}

static bool passes_phase(Interval a, double phase, double period) {
  return floor((a.high - phase) / period) >= ceil((a.low - phase) / period);
}

static Interval wave(int operation, Interval a) {
  const double crest = operation == OP_SIN ? M_PI / 2 : 0;
  const Interval ends = between(value_of(operation, a.low, 0, 0), value_of(operation, a.high, 0, 0));
  return (Interval){passes_phase(a, crest + M_PI, 2 * M_PI) ? -1 : ends.low,
                    passes_phase(a, crest, 2 * M_PI) ? 1 : ends.high};
}

static Interval power(Interval base, Interval exponent) {
  const bool is_whole = is_point(exponent) && exponent.low == floor(exponent.low);
  if (!is_whole)
    base = clipped(base, 0, INFINITY);
  else if (fmod(exponent.low, 2) == 0)
    base = magnitude(base);
  else if (exponent.low < 0 && holds(base, 0))
    return ANY_NUMBER;
  return at_corners(OP_POWER, base, exponent, interval_at(0));
}

/* The operands that the operation does not have are points. */
static Interval operation_bounds(int operation, Interval a, Interval b, Interval c) {
  if (is_point(a) && is_point(b) && is_point(c)) return at_corners(operation, a, b, c);
  const bool are_apart = a.high < b.low || b.high < a.low;
  switch (operation) {
  case OP_SIN:
  case OP_COS: return wave(operation, a);
  case OP_TAN: return passes_phase(a, M_PI / 2, M_PI) ? ANY_NUMBER : at_corners(operation, a, b, c);
  case OP_ASIN:
  case OP_ACOS: return at_corners(operation, clipped(a, -1, 1), b, c);
  case OP_LOG:
  case OP_SQRT: return at_corners(operation, clipped(a, 0, INFINITY), b, c);
  case OP_ABS:
  case OP_COSH: return at_corners(operation, magnitude(a), b, c);
  case OP_DIVIDE: return holds(b, 0) ? ANY_NUMBER : at_corners(operation, a, b, c);
  case OP_POWER: return power(a, b);
  case OP_ATAN2: return holds(a, 0) && b.low <= 0 ? (Interval){-M_PI, M_PI} : at_corners(operation, a, b, c);
  case OP_NOT: return verdict(is_zero(a), !holds(a, 0));
  case OP_AND: return verdict(!holds(a, 0) && !holds(b, 0), is_zero(a) || is_zero(b));
  case OP_OR: return verdict(!holds(a, 0) || !holds(b, 0), is_zero(a) && is_zero(b));
  case OP_EQUAL: return verdict(false, are_apart);
  case OP_NOT_EQUAL: return verdict(are_apart, false);
  case OP_IF: return !holds(a, 0) ? b : is_zero(a) ? c : interval_hull(b, c);
  default: return at_corners(operation, a, b, c);
  }
}

Interval expression_bounds(const Expression *expression, const Interval box[3], Interval time) {
  Interval registers[MAX_REGISTERS], result = interval_at(expression->constant);
  for (int32_t i = 0; i < expression->length; i++) {
    const Instruction *step = &expression->code[i];
    const int operation = step->operation;
    Interval in[3] = {{0}};
    registers[0] = interval_at(step->constant);
    for (int k = 0; k < operand_count(operation); k++) in[k] = registers[step->operands[k]];
    if (operation <= OP_Z)
      result = operation == OP_CONSTANT ? registers[0] : operation == OP_TIME ? time : box[operation - OP_X];
    else if (operation == OP_MULTIPLY && step->operands[0] == step->operands[1])
      result = power(in[0], interval_at(2));
    else
      result = operation_bounds(operation, in[0], in[1], in[2]);
    registers[step->result] = result;
  }
  return result;
}
