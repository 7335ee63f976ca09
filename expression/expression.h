/* A user's expression, compiled to straight-line code that the host and the GPU both run. */
#pragma once
#include "expression/tables.h"

/* Compares with a relative tolerance. Zero gives no scale for that, so a comparison with zero uses the size of the
 * point's coordinates. */
PORTABLE bool equal_to_rounding(double a, double b, const double point[3]) {
  if (b == 0) return fabs(a) <= 1e-14 * (fabs(point[0]) + fabs(point[1]) + fabs(point[2]));
  return a == b || fabs(a - b) <= 1e-12 * fmin(fabs(a), fabs(b));
}

PORTABLE double operation_value(int operation, double a, double b, double c, const double point[3]) {
  switch (operation) {
  case OP_X: return point[0];
  case OP_Y: return point[1];
  case OP_Z: return point[2];
  case OP_NEGATE: return -a;
  case OP_SIN: return sin(a);
  case OP_COS: return cos(a);
  case OP_TAN: return tan(a);
  case OP_ASIN: return asin(a);
  case OP_ACOS: return acos(a);
  case OP_ATAN: return atan(a);
  case OP_SINH: return sinh(a);
  case OP_COSH: return cosh(a);
  case OP_TANH: return tanh(a);
  case OP_EXP: return exp(a);
  case OP_LOG: return log(a);
  case OP_SQRT: return sqrt(a);
  case OP_ABS: return fabs(a);
  case OP_FLOOR: return floor(a);
  case OP_ADD: return a + b;
  case OP_SUBTRACT: return a - b;
  case OP_MULTIPLY: return a * b;
  case OP_DIVIDE: return a / b;
  case OP_POWER: return pow(a, b);
  case OP_ATAN2: return atan2(a, b);
  default: break;
  }
  /* The remaining operations choose between values. They pass a NaN on, unless an earlier operand already decides
   * the result. */
  if (isnan(a)) return a;
  switch (operation) {
  case OP_NOT: return a == 0;
  case OP_IF: return a != 0 ? b : c;
  case OP_AND: return a == 0 ? 0 : isnan(b) ? b : b != 0;
  case OP_OR: return a != 0 ? 1 : isnan(b) ? b : b != 0;
  case OP_RAMP: return a <= b ? 0 : a >= c ? 1 : (a - b) / (c - b);
  case OP_BLEND: return c == 0 ? a : c == 1 ? b : a + c * (b - a);
  default: break;
  }
  if (isnan(b)) return b;
  switch (operation) {
  case OP_MIN: return fmin(a, b);
  case OP_MAX: return fmax(a, b);
  case OP_LESS: return a < b && !equal_to_rounding(a, b, point);
  case OP_LESS_EQUAL: return a < b || equal_to_rounding(a, b, point);
  case OP_GREATER: return a > b && !equal_to_rounding(a, b, point);
  case OP_GREATER_EQUAL: return a > b || equal_to_rounding(a, b, point);
  case OP_EQUAL: return equal_to_rounding(a, b, point);
  default: return !equal_to_rounding(a, b, point);
  }
}

/* The same for any instruction. */
PORTABLE_INLINE double instruction_value(const Instruction *step, double a, double b, double c, const double point[3]) {
  return step->operation <= OP_TIME    ? step->constant
         : step->operation == OP_TABLE ? table_value(step, a)
         : step->operation == OP_GRID  ? grid_value(step, a, b, c).value
                                       : operation_value(step->operation, a, b, c, point);
}

PORTABLE double run_instructions(const Instruction *code, int32_t length, const double point[3]) {
  double registers[MAX_REGISTERS], value = 0;
  for (const Instruction *step = code; step < code + length; step = next_instruction(step)) {
    DEVICE_ASSERT(step->result < MAX_REGISTERS);
    const uint8_t *in = step->operands;
    const double constant = step->constant;
    /* NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign): the compiler writes a register before it reads it */
    const double a = in[0] ? registers[in[0]] : constant, b = in[1] ? registers[in[1]] : constant,
                 c = in[2] ? registers[in[2]] : constant;
    /* NOLINTEND(clang-analyzer-core.uninitialized.Assign) */
    value = instruction_value(step, a, b, c, point);
    registers[step->result] = value;
  }
  return value;
}

PORTABLE bool expression_varies(const Expression *expression) { return expression->length > 0; }
PORTABLE bool expression_is_zero(const Expression *expression) {
  return !expression_varies(expression) && expression->constant == 0;
}

/* Whether the expression has a comparison, a floor or a stepped table, and so may be discontinuous. */
PORTABLE bool expression_jumps(const Expression *expression) {
  FOR_EACH_INSTRUCTION (step, expression) {
    const int operation = step->operation;
    if (operation == OP_FLOOR || (operation >= OP_LESS && operation <= OP_NOT_EQUAL)) return true;
    if (operation == OP_GRID && grid_entry(step, GRID_IS_STEPPED) != 0) return true;
  }
  return false;
}

PORTABLE double expression_value(const Expression *expression, const double point[3]) {
  if (!expression_varies(expression)) return expression->constant;
  return run_instructions(expression->code, expression->length, point);
}

#ifndef __CUDACC__
/* Returns factor * expression, or factor * |expression|. `code` must hold SCALING_STEPS more instructions than the
 * expression has. */
enum { SCALING_STEPS = 3 };
Expression expression_scaled(const Expression *expression, double factor, bool magnitude, Instruction *code);
/* These return 1 / expression, and 1 where a condition holds and 0 elsewhere. `code` is as for expression_scaled. */
Expression expression_reciprocal(const Expression *expression, Instruction *code);
Expression expression_indicator(const Expression *condition, Instruction *code);
/* constant + slopes . (x, y, z). If it keeps the terms that are zero, its code always has the same length. */
enum { LINEAR_STEPS = 13 };
Expression expression_linear(double constant, const double slopes[3], bool keeps_zeros, Instruction code[LINEAR_STEPS]);
/* Folds the constants, and the present time, into shorter code. `code` must hold as many instructions as the expression
 * has. */
Expression expression_folded(const Expression *expression, Instruction *code);
/* The same with one value for T everywhere. The result may be a constant. `code` must hold twice as many. */
Expression expression_frozen(const Expression *expression, double field, Instruction *code);
bool expression_varies_in_space(const Expression *expression);
bool expression_uses(const Expression *expression, Operation operation);
/* Whether both are the same constant to rounding, or have the same code. */
bool expressions_match(const Expression *a, const Expression *b);
#endif
