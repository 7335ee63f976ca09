#include "expression/expression.h"

/* The derivatives of an operation by its operands. */
typedef struct {
  double by[3];
} Slopes;

static Slopes slopes_of(int operation, double a, double b, double c, double value) {
  switch (operation) {
  case OP_NEGATE: return (Slopes){{-1}};
  case OP_SIN: return (Slopes){{cos(a)}};
  case OP_COS: return (Slopes){{-sin(a)}};
  case OP_TAN: return (Slopes){{1 + value * value}};
  case OP_ASIN: return (Slopes){{1 / sqrt(1 - a * a)}};
  case OP_ACOS: return (Slopes){{-1 / sqrt(1 - a * a)}};
  case OP_ATAN: return (Slopes){{1 / (1 + a * a)}};
  case OP_SINH: return (Slopes){{cosh(a)}};
  case OP_COSH: return (Slopes){{sinh(a)}};
  case OP_TANH: return (Slopes){{1 - value * value}};
  case OP_EXP: return (Slopes){{value}};
  case OP_LOG: return (Slopes){{1 / a}};
  case OP_SQRT: return (Slopes){{0.5 / value}};
  case OP_ABS: return (Slopes){{(a > 0) - (a < 0)}};
  case OP_ADD: return (Slopes){{1, 1}};
  case OP_SUBTRACT: return (Slopes){{1, -1}};
  case OP_MULTIPLY: return (Slopes){{b, a}};
  case OP_DIVIDE: return (Slopes){{1 / b, -value / b}};
  case OP_POWER: return (Slopes){{b == 0 ? 0 : b * pow(a, b - 1), value == 0 ? 0 : value * log(a)}};
  case OP_ATAN2: return (Slopes){{b / (a * a + b * b), -a / (a * a + b * b)}};
  case OP_MIN:
  case OP_MAX: return (Slopes){{value == a, value != a}};
  case OP_IF: return (Slopes){{0, a != 0, a == 0}};
  case OP_RAMP: return (Slopes){{a >= b && a < c ? 1 / (c - b) : 0}};
  case OP_BLEND: return (Slopes){{1 - c, c, b - a}};
  default: return (Slopes){{0}};
  }
}

double expression_gradient(const Expression *expression, const double point[3], double gradient[3]) {
  typedef struct {
    double value, gradient[3];
  } Dual;
  Dual registers[MAX_REGISTERS], result = {expression->constant, {0}};
  registers[0] = (Dual){0};
  for (int32_t i = 0; i < expression->length; i++) {
    const Instruction *step = &expression->code[i];
    const Dual in[3] = {registers[step->operands[0]], registers[step->operands[1]], registers[step->operands[2]]};
    result = (Dual){step->constant, {step->operation == OP_X, step->operation == OP_Y, step->operation == OP_Z}};
    if (step->operation > OP_TIME)
      result.value = operation_value(step->operation, in[0].value, in[1].value, in[2].value, point);
    const Slopes slopes = slopes_of(step->operation, in[0].value, in[1].value, in[2].value, result.value);
    /* Zero factors are skipped, because the other factor may be NaN: in a branch that is not taken, or in the
     * logarithm of the base under a constant exponent. */
    for (int k = 0; k < operand_count(step->operation); k++)
      for (int d = 0; d < 3; d++)
        if (slopes.by[k] != 0 && in[k].gradient[d] != 0) result.gradient[d] += slopes.by[k] * in[k].gradient[d];
    registers[step->result] = result;
  }
  for (int d = 0; d < 3; d++) gradient[d] = result.gradient[d];
  return result.value;
}

bool expression_uses(const Expression *expression, Operation operation) {
  for (int32_t i = 0; i < expression->length; i++)
    if (expression->code[i].operation == operation) return true;
  return false;
}

bool expressions_match(const Expression *a, const Expression *b) {
  const double origin[3] = {0};
  if (a->length != b->length || !equal_to_rounding(a->constant, b->constant, origin)) return false;
  for (int32_t i = 0; i < a->length; i++) {
    const Instruction *x = &a->code[i], *y = &b->code[i];
    if (x->operation != y->operation || x->result != y->result || !equal_to_rounding(x->constant, y->constant, origin))
      return false;
    for (int k = 0; k < 3; k++)
      if (x->operands[k] != y->operands[k]) return false;
  }
  return true;
}

Expression expression_scaled(const Expression *expression, double factor, bool magnitude, Instruction *code) {
  int32_t length = expression->length;
  if (length == 0)
    return (Expression){.constant = factor * (magnitude ? fabs(expression->constant) : expression->constant)};
  for (int32_t i = 0; i < length; i++) code[i] = expression->code[i];
  const uint8_t value = code[length - 1].result, spare = value == 1 ? 2 : 1;
  if (magnitude) code[length++] = (Instruction){OP_ABS, value, {value}, 0};
  code[length++] = (Instruction){OP_CONSTANT, spare, {0}, factor};
  code[length++] = (Instruction){OP_MULTIPLY, value, {value, spare}, 0};
  return (Expression){code, length, 0};
}

Expression expression_reciprocal(const Expression *expression, Instruction *code) {
  if (!expression_varies(expression)) return (Expression){.constant = 1 / expression->constant};
  const Expression product = expression_scaled(expression, 1, false, code);
  Instruction *last = &code[product.length - 1];
  *last = (Instruction){OP_DIVIDE, last->result, {last->operands[1], last->operands[0]}, 0};
  return product;
}

Expression expression_indicator(const Expression *condition, Instruction *code) {
  const int32_t length = condition->length;
  if (length == 0) return (Expression){.constant = condition->constant != 0};
  for (int32_t i = 0; i < length; i++) code[i] = condition->code[i];
  const uint8_t value = code[length - 1].result;
  code[length] = code[length + 1] = (Instruction){OP_NOT, value, {value}, 0};
  return (Expression){code, length + 2, 0};
}

/* Comparisons are not folded, because the tolerance of a comparison with zero depends on the point. */
static bool can_fold(int operation) {
  return operation <= OP_TIME || (operation >= OP_NEGATE && (operation < OP_LESS || operation > OP_NOT_EQUAL));
}

/* Keeps only the instructions that the last one depends on, moves them to the front, and returns their number. */
static int32_t drop_unused(int32_t length, Instruction *code) {
  bool is_needed[MAX_REGISTERS] = {false};
  int32_t first = length;
  is_needed[code[length - 1].result] = true;
  for (int32_t i = length - 1; i >= 0; i--) {
    if (!is_needed[code[i].result]) continue;
    is_needed[code[i].result] = false;
    for (int k = 0; k < 3; k++) is_needed[code[i].operands[k]] = true;
    code[--first] = code[i];
  }
  for (int32_t i = first; i < length; i++) code[i - first] = code[i];
  return length - first;
}

Expression expression_folded(const Expression *expression, Instruction *code) {
  if (!expression_varies(expression)) return *expression;
  bool is_known[MAX_REGISTERS] = {true};
  double known[MAX_REGISTERS] = {0};
  for (int32_t i = 0; i < expression->length; i++) {
    Instruction step = expression->code[i];
    uint8_t *in = step.operands;
    const bool folds = can_fold(step.operation) && is_known[in[0]] && is_known[in[1]] && is_known[in[2]];
    if (folds && step.operation > OP_TIME)
      step.constant = operation_value(step.operation, known[in[0]], known[in[1]], known[in[2]], (double[3]){0});
    if (folds) step = (Instruction){OP_CONSTANT, step.result, {0}, step.constant};
    for (int k = 0; k < operand_count(step.operation); k++) {
      if (!is_known[in[k]]) continue;
      step.constant = known[in[k]];
      in[k] = 0;
      break;
    }
    is_known[step.result] = folds;
    known[step.result] = step.constant;
    code[i] = step;
  }
  return (Expression){code, drop_unused(expression->length, code), 0};
}
