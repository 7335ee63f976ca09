#include "expression/table_range.h"

/* A solution may pass a fixed or initial value at a table's end by this share. */
static const double NEGLIGIBLE_EXCESS = 0.01;

int grid_variables(const Instruction *grid) { return 1 + (grid_count(grid, 1) > 1) + (grid_count(grid, 2) > 1); }

/* A stepped table's last row is meant to hold on, and the points of a stepped map are the centers of its tiles. */
void note_table_argument(const Instruction *grid, int axis, double at, TableExcursion *furthest) {
  const Instruction *first = grid_points(grid, axis), *last = first + grid_count(grid, axis) - 1;
  double low = first->constant, high = last->constant;
  if (grid_entry(grid, GRID_IS_STEPPED) != 0 && grid_variables(grid) == 1) {
    high = INFINITY;
  } else if (grid_entry(grid, GRID_IS_STEPPED) != 0) {
    low -= (first[1].constant - low) / 2;
    high += (high - last[-1].constant) / 2;
  }
  const double excess = fmax(low - at, at - high) / (last->constant - first->constant);
  if (excess > fmax(NEGLIGIBLE_EXCESS, furthest->excess))
    *furthest = (TableExcursion){excess, at, (int)grid_entry(grid, GRID_NUMBER), axis};
}

static bool bears_on_result(int operation, int operand, const double in[3]) {
  if (operation == OP_IF) return operand != (in[0] != 0 ? 2 : 1);
  return operand < operand_count(operation) && (operation != OP_MULTIPLY || in[1 - operand] != 0 || in[operand] == 0);
}

TableExcursion find_table_excursion(const Expression *expression, const double point[3], double field) {
  double values[MAX_REGISTERS];
  TableExcursion excursions[MAX_REGISTERS], worst = {0};
  excursions[0] = worst;
  FOR_EACH_INSTRUCTION (step, expression) {
    values[0] = step->constant;
    /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): the compiler writes a register before it reads it */
    const double in[3] = {values[step->operands[0]], values[step->operands[1]], values[step->operands[2]]};
    worst = (TableExcursion){0};
    for (int k = 0; k < 3; k++)
      if (bears_on_result(step->operation, k, in) && excursions[step->operands[k]].excess > worst.excess)
        worst = excursions[step->operands[k]];
    for (int axis = 0; step->operation == OP_GRID && axis < grid_variables(step); axis++)
      note_table_argument(step, axis, in[axis], &worst);
    excursions[step->result] = worst;
    values[step->result] = step->operation == OP_FIELD ? field : instruction_value(step, in[0], in[1], in[2], point);
  }
  return worst;
}
