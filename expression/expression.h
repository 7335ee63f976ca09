/* A user's expression, compiled to straight-line code that the host and the GPU both run. */
#pragma once
#include "device/portable.h"
#include <math.h>

typedef enum {
  /* no operand */
  OP_CONSTANT,
  OP_TIME, /* a constant that holds t; whoever owns a copy of the code may change it */
  OP_X,
  OP_Y,
  OP_Z,
  /* one operand */
  OP_NEGATE,
  OP_NOT,
  OP_SIN,
  OP_COS,
  OP_TAN,
  OP_ASIN,
  OP_ACOS,
  OP_ATAN,
  OP_SINH,
  OP_COSH,
  OP_TANH,
  OP_EXP,
  OP_LOG,
  OP_SQRT,
  OP_ABS,
  OP_FLOOR,
  OP_TABLE, /* `constant` rows follow it, each as two OP_ENTRY: a point, and the value there */
  OP_ENTRY, /* it is not run, and has its table's `result` */
  /* two operands */
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_POWER,
  OP_ATAN2,
  OP_MIN,
  OP_MAX,
  OP_AND,
  OP_OR,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_GREATER,
  OP_GREATER_EQUAL,
  OP_EQUAL,
  OP_NOT_EQUAL,
  /* three operands */
  OP_IF,
  OP_RAMP,  /* how far a is on the way from b to c, from 0 to 1 */
  OP_BLEND, /* from a to b by the fraction c */
} Operation;

/* Limits on one expression: the values that it holds at once, and the depth of its parentheses and calls. */
enum { MAX_REGISTERS = 160, MAX_NESTING = 64 };

typedef struct {
  uint8_t operation, result, operands[3]; /* `result` and `operands` are registers; register 0 stands for `constant` */
  double constant;
} Instruction;

/* An expression without code has the value `constant`, so a zeroed Expression is 0. */
typedef struct {
  const Instruction *code;
  int32_t length;
  double constant;
} Expression;

PORTABLE int operand_count(int operation) {
  return operation < OP_NEGATE ? 0 : operation < OP_ADD ? 1 : operation < OP_IF ? 2 : 3;
}

PORTABLE const Instruction *next_instruction(const Instruction *step) {
  return step + 1 + (step->operation == OP_TABLE ? 2 * (int32_t)step->constant : 0);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none */
#define FOR_EACH_INSTRUCTION(step, expression)                                                                         \
  for (const Instruction *step = (expression)->code; step - (expression)->code < (expression)->length;                 \
       step = next_instruction(step))
/* NOLINTEND(bugprone-macro-parentheses) */

PORTABLE double table_point(const Instruction *table, int32_t row) { return table[1 + 2 * row].constant; }
PORTABLE double table_entry_of(const Instruction *table, int32_t row) { return table[2 + 2 * row].constant; }

/* The last row whose point is at most `at`, or -1. */
PORTABLE int32_t table_row_below(const Instruction *table, double at) {
  int32_t low = -1;
  for (int32_t high = (int32_t)table->constant; high - low > 1;) {
    const int32_t middle = (low + high) / 2;
    if (table_point(table, middle) <= at)
      low = middle;
    else
      high = middle;
  }
  return low;
}

PORTABLE double table_value(const Instruction *table, double at) {
  const int32_t row = table_row_below(table, at);
  if (isnan(at)) return at;
  if (row < 0 || row + 1 == (int32_t)table->constant || at == table_point(table, row))
    return table_entry_of(table, row < 0 ? 0 : row);
  const double share = (at - table_point(table, row)) / (table_point(table, row + 1) - table_point(table, row));
  return table_entry_of(table, row) + share * (table_entry_of(table, row + 1) - table_entry_of(table, row));
}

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
    value = step->operation <= OP_TIME    ? constant
            : step->operation == OP_TABLE ? table_value(step, a)
                                          : operation_value(step->operation, a, b, c, point);
    registers[step->result] = value;
  }
  return value;
}

PORTABLE bool expression_varies(const Expression *expression) { return expression->length > 0; }
PORTABLE bool expression_is_zero(const Expression *expression) {
  return !expression_varies(expression) && expression->constant == 0;
}

/* Whether the expression has a comparison or a floor, and so may be discontinuous. */
PORTABLE bool expression_jumps(const Expression *expression) {
  FOR_EACH_INSTRUCTION (step, expression) {
    const int operation = step->operation;
    if (operation == OP_FLOOR || (operation >= OP_LESS && operation <= OP_NOT_EQUAL)) return true;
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
/* Folds the constants, and the present time, into shorter code. `code` must hold as many instructions as the expression
 * has. */
Expression expression_folded(const Expression *expression, Instruction *code);
bool expression_uses(const Expression *expression, Operation operation);
/* Whether both are the same constant to rounding, or have the same code. */
bool expressions_match(const Expression *a, const Expression *b);
#endif
