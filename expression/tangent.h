/* An expression as a function of T, on the host and the GPU. */
#pragma once
#include "expression/gradient.h"

typedef struct {
  double value, slope; /* the slope is the derivative by T */
} Tangent;

PORTABLE_INLINE Tangent tangent_of(double value, double slope) {
  const Tangent tangent = {value, slope};
  return tangent;
}

/* Follows T in one direction, to where the nearest of an expression's operations changes its branch. */
typedef struct {
  double direction; /* 1 or -1 */
  double distance;  /* exact if that operation's operands are linear in T */
} KinkSearch;

PORTABLE_INLINE void note_kink(KinkSearch *search, Tangent from, double goal) {
  const double distance = (goal - from.value) / (search->direction * from.slope);
  if (distance > 0 && distance < search->distance) search->distance = distance;
}

PORTABLE_CALLED void look_for_kink(const Instruction *step, const Tangent in[3], KinkSearch *search) {
  const int operation = step->operation;
  if (operation == OP_ABS) note_kink(search, in[0], 0);
  if (operation >= OP_MIN && operation <= OP_NOT_EQUAL)
    note_kink(search, tangent_of(in[0].value - in[1].value, in[0].slope - in[1].slope), 0);
  for (int k = 1; k < 3 && operation == OP_RAMP; k++) note_kink(search, in[0], in[k].value);
  if (operation == OP_TABLE) {
    const int32_t row = table_row_below(step, in[0].value) + (search->direction * in[0].slope > 0);
    if (row >= 0 && row < (int32_t)step->constant) note_kink(search, in[0], table_point(step, row));
  }
  for (int axis = 0; axis < 3 && operation == OP_GRID; axis++) {
    const int32_t point = grid_point_below(step, axis, in[axis].value) + (search->direction * in[axis].slope > 0);
    if (point >= 0 && point < grid_count(step, axis))
      note_kink(search, in[axis], grid_points(step, axis)[point].constant);
  }
}

/* `search` may be NULL. Where the slope is infinite, as that of a root at 0, it counts as 0. */
PORTABLE_CALLED Tangent run_with_field(const Expression *expression, const double point[3], double field,
                                       KinkSearch *search) {
  Tangent registers[MAX_REGISTERS_WITH_FIELD], result = {0, 0};
  FOR_EACH_INSTRUCTION (step, expression) {
    DEVICE_ASSERT(step->result < MAX_REGISTERS_WITH_FIELD);
    registers[0] = tangent_of(step->constant, 0);
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the compiler writes a register before it reads it */
    const Tangent in[3] = {registers[step->operands[0]], registers[step->operands[1]], registers[step->operands[2]]};
    result = step->operation == OP_FIELD
                 ? tangent_of(field, 1)
                 : tangent_of(instruction_value(step, in[0].value, in[1].value, in[2].value, point), 0);
    if (in[0].slope != 0 || in[1].slope != 0 || in[2].slope != 0) {
      const Slopes slopes = instruction_slopes(step, in[0].value, in[1].value, in[2].value, result.value);
      UNROLLED_FOR (k, 3)
        if (slopes.by[k] != 0 && in[k].slope != 0) result.slope += slopes.by[k] * in[k].slope;
      if (search) look_for_kink(step, in, search);
    }
    registers[step->result] = result;
  }
  return tangent_of(result.value, isfinite(result.slope) ? result.slope : 0);
}

PORTABLE_CALLED Tangent expression_tangent(const Expression *expression, const double point[3], double field) {
  return expression->uses_field ? run_with_field(expression, point, field, NULL)
                                : tangent_of(expression_value(expression, point), 0);
}

/* The integral over T, by Gauss's rule on pieces that end at the kinks. A piece is at most `widest` long, unless that
 * would make very many. */
PORTABLE_CALLED double integral_over_field(const Expression *expression, const double point[3], double from, double to,
                                           double widest) {
  enum { MOST_EVEN_PIECES = 8192, MOST_KINKS = 2 * MOST_EVEN_PIECES };
  const double offset = 0.3872983346207417, length = fabs(to - from), nudge = 1e-9 * length,
               direction = to > from ? 1 : -1;
  double sum = 0, done = 0;
  for (int count = 0; done < length; count++) {
    KinkSearch search = {direction, fmax(widest, length / MOST_EVEN_PIECES)};
    if (count < MOST_KINKS) run_with_field(expression, point, from + direction * (done + nudge), &search);
    const double end = fmin(length, done + nudge + search.distance), piece = end - done;
    KEEP_ROLLED for (int k = -1; k <= 1; k++) sum +=
        piece * (k ? 5.0 : 8.0) / 18 *
        run_with_field(expression, point, from + direction * (done + (0.5 + k * offset) * piece), NULL).value;
    done = end;
  }
  return direction * sum;
}
