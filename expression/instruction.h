/* The code of an expression. */
#pragma once
#include "device/portable.h"
#include <math.h>

typedef enum {
  /* no operand */
  OP_CONSTANT,
  OP_FIELD, /* T. Only expression/tangent.h knows its true value; for all others it is a typical one, in `constant` */
  OP_TIME,  /* a constant that holds t; whoever owns a copy of the code may change it */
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
  OP_GRID,  /* `constant` OP_ENTRY follow it; see tables.h */
} Operation;

/* Limits on one expression: the values that it holds at once, and the depth of its parentheses and calls. */
enum { MAX_REGISTERS = 160, MAX_REGISTERS_WITH_FIELD = 40, MAX_NESTING = 64 };

typedef struct {
  uint8_t operation, result, operands[3]; /* `result` and `operands` are registers; register 0 stands for `constant` */
  double constant;
} Instruction;

/* An expression without code has the value `constant`, so a zeroed Expression is 0. */
typedef struct {
  const Instruction *code;
  int32_t length;
  bool uses_field;
  double constant;
} Expression;

PORTABLE int operand_count(int operation) {
  return operation < OP_NEGATE ? 0 : operation < OP_ADD ? 1 : operation < OP_IF ? 2 : 3;
}

/* The number of OP_ENTRY that follow an instruction. */
PORTABLE int32_t entry_count(int operation, double constant) {
  return operation == OP_TABLE ? 2 * (int32_t)constant : operation == OP_GRID ? (int32_t)constant : 0;
}

PORTABLE const Instruction *next_instruction(const Instruction *step) {
  return step + 1 + entry_count(step->operation, step->constant);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none */
#define FOR_EACH_INSTRUCTION(step, expression)                                                                         \
  for (const Instruction *step = (expression)->code; step - (expression)->code < (expression)->length;                 \
       step = next_instruction(step))
/* NOLINTEND(bugprone-macro-parentheses) */
