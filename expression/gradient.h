/* The exact gradient of an expression, on the host and the GPU. */
#pragma once
#include "expression/expression.h"

/* The derivatives of an operation by its operands. */
typedef struct {
  double by[3];
} Slopes;

PORTABLE Slopes slopes_by(double a, double b, double c) {
  const Slopes slopes = {{a, b, c}};
  return slopes;
}

PORTABLE Slopes slopes_of(int operation, double a, double b, double c, double value) {
  switch (operation) {
  case OP_NEGATE: return slopes_by(-1, 0, 0);
  case OP_SIN: return slopes_by(cos(a), 0, 0);
  case OP_COS: return slopes_by(-sin(a), 0, 0);
  case OP_TAN: return slopes_by(1 + value * value, 0, 0);
  case OP_ASIN: return slopes_by(1 / sqrt(1 - a * a), 0, 0);
  case OP_ACOS: return slopes_by(-1 / sqrt(1 - a * a), 0, 0);
  case OP_ATAN: return slopes_by(1 / (1 + a * a), 0, 0);
  case OP_SINH: return slopes_by(cosh(a), 0, 0);
  case OP_COSH: return slopes_by(sinh(a), 0, 0);
  case OP_TANH: return slopes_by(1 - value * value, 0, 0);
  case OP_EXP: return slopes_by(value, 0, 0);
  case OP_LOG: return slopes_by(1 / a, 0, 0);
  case OP_SQRT: return slopes_by(0.5 / value, 0, 0);
  case OP_ABS: return slopes_by((a > 0) - (a < 0), 0, 0);
  case OP_ADD: return slopes_by(1, 1, 0);
  case OP_SUBTRACT: return slopes_by(1, -1, 0);
  case OP_MULTIPLY: return slopes_by(b, a, 0);
  case OP_DIVIDE: return slopes_by(1 / b, -value / b, 0);
  case OP_POWER: return slopes_by(b == 0 ? 0 : b * pow(a, b - 1), value == 0 ? 0 : value * log(a), 0);
  case OP_ATAN2: return slopes_by(b / (a * a + b * b), -a / (a * a + b * b), 0);
  case OP_MIN:
  case OP_MAX: return slopes_by(value == a, value != a, 0);
  case OP_IF: return slopes_by(0, a != 0, a == 0);
  case OP_RAMP: return slopes_by(a >= b && a < c ? 1 / (c - b) : 0, 0, 0);
  case OP_BLEND: return slopes_by(1 - c, c, b - a);
  default: return slopes_by(0, 0, 0);
  }
}

PORTABLE_INLINE Slopes instruction_slopes(const Instruction *step, double a, double b, double c, double value) {
  if (step->operation == OP_TABLE) return slopes_by(table_slope(step, a), 0, 0);
  if (step->operation != OP_GRID) return slopes_of(step->operation, a, b, c, value);
  const Dual found = grid_value(step, a, b, c);
  return slopes_by(found.gradient[0], found.gradient[1], found.gradient[2]);
}

/* Returns the value. */
PORTABLE double expression_gradient(const Expression *expression, const double point[3], double gradient[3]) {
  Dual registers[MAX_REGISTERS], result = {expression->constant, {0}};
  registers[0] = result;
  FOR_EACH_INSTRUCTION (step, expression) {
    const int operation = step->operation;
    registers[0].value = step->constant;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the compiler writes a register before it reads it */
    const Dual in[3] = {registers[step->operands[0]], registers[step->operands[1]], registers[step->operands[2]]};
    const double a = in[0].value, b = in[1].value, c = in[2].value;
    result.value = instruction_value(step, a, b, c, point);
    const Slopes slopes = instruction_slopes(step, a, b, c, result.value);
    /* Zero factors are skipped, because the other factor may be NaN: in a branch that is not taken, or in the
     * logarithm of the base under a constant exponent. */
    UNROLLED_FOR (d, 3) {
      result.gradient[d] = operation == OP_X + d;
      UNROLLED_FOR (k, 3)
        if (slopes.by[k] != 0 && in[k].gradient[d] != 0) result.gradient[d] += slopes.by[k] * in[k].gradient[d];
    }
    registers[step->result] = result;
  }
  UNROLLED_FOR (d, 3) gradient[d] = result.gradient[d];
  return result.value;
}
