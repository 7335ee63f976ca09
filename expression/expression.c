#include "expression/expression.h"

bool expression_uses(const Expression *expression, Operation operation) {
  FOR_EACH_INSTRUCTION (step, expression)
    if (step->operation == operation) return true;
  return false;
}

bool expression_varies_in_space(const Expression *expression) {
  return expression_uses(expression, OP_X) || expression_uses(expression, OP_Y) || expression_uses(expression, OP_Z);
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
  return (Expression){.code = code, .length = length};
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
  return (Expression){.code = code, .length = length + 2};
}

Expression expression_linear(double constant, const double slopes[3], bool keeps_zeros,
                             Instruction code[LINEAR_STEPS]) {
  enum { SUM = 1, TERM, SLOPE };
  int32_t length = 0;
  code[length++] = (Instruction){OP_CONSTANT, SUM, {0}, constant};
  for (int d = 0; d < 3; d++) {
    if (slopes[d] == 0 && !keeps_zeros) continue;
    code[length++] = (Instruction){(uint8_t)(OP_X + d), TERM, {0}, 0};
    code[length++] = (Instruction){OP_CONSTANT, SLOPE, {0}, slopes[d]};
    code[length++] = (Instruction){OP_MULTIPLY, TERM, {TERM, SLOPE}, 0};
    code[length++] = (Instruction){OP_ADD, SUM, {SUM, TERM}, 0};
  }
  return length > 1 ? (Expression){.code = code, .length = length} : (Expression){.constant = constant};
}

/* Comparisons are not folded, because the tolerance of a comparison with zero depends on the point. */
static bool can_fold(int operation) {
  return operation == OP_CONSTANT || operation == OP_TIME ||
         (operation >= OP_NEGATE && (operation < OP_LESS || operation > OP_NOT_EQUAL));
}

/* Keeps only the instructions that the last one depends on, moves them to the front, and returns their number. */
static int32_t drop_unused(int32_t length, Instruction *code) {
  bool is_needed[MAX_REGISTERS] = {false};
  int32_t first = length;
  is_needed[code[length - 1].result] = true;
  for (int32_t i = length - 1; i >= 0; i--) {
    if (!is_needed[code[i].result]) continue;
    if (code[i].operation != OP_ENTRY) is_needed[code[i].result] = false;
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
  int32_t length = 0;
  FOR_EACH_INSTRUCTION (original, expression) {
    Instruction step = *original;
    uint8_t *in = step.operands;
    const bool folds = can_fold(step.operation) && is_known[in[0]] && is_known[in[1]] && is_known[in[2]];
    if (folds) step.constant = instruction_value(original, known[in[0]], known[in[1]], known[in[2]], (double[3]){0});
    if (folds) step = (Instruction){OP_CONSTANT, step.result, {0}, step.constant};
    for (int k = 0; k < operand_count(step.operation) && step.operation != OP_GRID; k++) {
      if (!is_known[in[k]]) continue;
      step.constant = known[in[k]];
      in[k] = 0;
      break;
    }
    is_known[step.result] = folds;
    known[step.result] = step.constant;
    code[length++] = step;
    for (const Instruction *entry = original + 1; !folds && entry < next_instruction(original); entry++)
      code[length++] = *entry;
  }
  return (Expression){code, drop_unused(length, code), expression->uses_field, 0};
}

Expression expression_frozen(const Expression *expression, double field, Instruction *code) {
  Instruction *copy = code + expression->length;
  for (int32_t i = 0; i < expression->length; i++) {
    copy[i] = expression->code[i];
    if (copy[i].operation == OP_FIELD) copy[i] = (Instruction){OP_CONSTANT, copy[i].result, {0}, field};
  }
  const Expression frozen = {copy, expression->length, false, expression->constant};
  if (!expression_varies_in_space(expression))
    return (Expression){.constant = expression_value(&frozen, (double[3]){0})};
  return expression_folded(&frozen, code);
}
