#include "expression/breakpoints.h"
#include "expression/range.h"
#include <stdio.h>
#include <stdlib.h>

/* Bounds that never narrow, as those of abs(t - t), would otherwise keep the search going for very long. */
enum { MOST_LOOKS = 20000 };
static const double RESOLUTION = 1e-13;

typedef struct {
  bool is_open;     /* some operation may change its branch within the span */
  double signature; /* differs between two times if some branch does */
} Branches;

static void add_branches(Branches *branches, double first, double last) {
  branches->is_open |= first != last;
  branches->signature = fmod(31 * branches->signature + fmod(first, 1e9), 1e12 + 39);
}

static void add_instruction(const Instruction *step, const Range in[3], const bool is_local[3], Range result,
                            Branches *branches) {
  const int operation = step->operation;
  for (int axis = 0; axis < 3 && operation == OP_GRID; axis++)
    if (!is_local[axis] && grid_count(step, axis) > 1)
      add_branches(branches, grid_point_below(step, axis, in[axis].low) + grid_place(step, axis, in[axis].low).index,
                   grid_point_below(step, axis, in[axis].high) + grid_place(step, axis, in[axis].high).index);
  if (is_local[0] || is_local[1] || is_local[2]) return;
  if (operation == OP_FLOOR || (operation >= OP_LESS && operation <= OP_GREATER_EQUAL))
    add_branches(branches, result.low, result.high);
  if (operation == OP_ABS) add_branches(branches, in[0].low < 0, in[0].high < 0);
  if (operation == OP_TABLE)
    add_branches(branches, table_row_below(step, in[0].low), table_row_below(step, in[0].high));
  for (int k = 1; k < operand_count(operation) && (operation == OP_MIN || operation == OP_MAX || operation == OP_RAMP);
       k++)
    add_branches(branches, in[0].low < in[k].high, in[0].high < in[k].low);
}

static Branches branches_during(const Expression *expression, Interval time) {
  Range registers[MAX_REGISTERS] = {{0}};
  bool is_local[MAX_REGISTERS] = {false}; /* the value depends on the position or on T */
  Branches branches = {0};
  FOR_EACH_INSTRUCTION (step, expression) {
    const uint8_t *in = step->operands;
    const bool operands_are_local[3] = {is_local[in[0]], is_local[in[1]], is_local[in[2]]};
    const int operation = step->operation;
    const bool is_variable = operation == OP_FIELD || (operation >= OP_X && operation <= OP_Z);
    const bool result_is_local = is_variable || is_local[in[0]] || is_local[in[1]] || is_local[in[2]];
    registers[0] = range_of(step->constant, step->constant);
    const Range result = operation == OP_TIME ? range_of(time.low, time.high)
                         : result_is_local    ? registers[0]
                                              : range_of_step(step, registers, (double[3]){0});
    add_instruction(step, (Range[3]){registers[in[0]], registers[in[1]], registers[in[2]]}, operands_are_local, result,
                    &branches);
    registers[step->result] = result;
    is_local[step->result] = result_is_local;
  }
  return branches;
}

static double search(const Expression *expression, Interval time, int *looks) {
  if (++*looks > MOST_LOOKS || !branches_during(expression, time).is_open) return INFINITY;
  if (interval_width(time) <= RESOLUTION * time.high)
    return branches_during(expression, interval_at(time.low)).signature !=
                   branches_during(expression, interval_at(time.high)).signature
               ? time.high
               : INFINITY;
  const double middle = (time.low + time.high) / 2, first = search(expression, (Interval){time.low, middle}, looks);
  return isfinite(first) ? first : search(expression, (Interval){middle, time.high}, looks);
}

/* A comparison switches a little off the number that the user wrote, which rounding brings back. */
double first_breakpoint(const Expression *expression, Interval time) {
  if (!expression_uses(expression, OP_TIME)) return INFINITY;
  const double found = search(expression, time, &(int){0});
  char digits[32];
  snprintf(digits, sizeof digits, "%.11g", found);
  const double rounded = strtod(digits, NULL);
  return fabs(rounded - found) <= BREAKPOINT_MARGIN / 30 * found ? rounded : found;
}
