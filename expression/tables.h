/* Looks up the numbers that follow an instruction: the rows of table(), and the grid of a table's file. */
#pragma once
#include "expression/instruction.h"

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

PORTABLE double table_slope(const Instruction *table, double at) {
  const int32_t row = table_row_below(table, at);
  if (row < 0 || row + 1 == (int32_t)table->constant) return 0;
  return (table_entry_of(table, row + 1) - table_entry_of(table, row)) /
         (table_point(table, row + 1) - table_point(table, row));
}

/* A grid's entries are these, then the points along each of its three axes, then the values with the first axis
 * fastest. An axis that it lacks has one point. */
enum { GRID_NUMBER, GRID_IS_STEPPED, GRID_LOWEST, GRID_HIGHEST, GRID_COUNTS, GRID_HEADER = GRID_COUNTS + 3 };

PORTABLE double grid_entry(const Instruction *grid, int32_t entry) { return grid[1 + entry].constant; }
PORTABLE int32_t grid_count(const Instruction *grid, int axis) { return (int32_t)grid_entry(grid, GRID_COUNTS + axis); }

/* With an axis of 3, these are the values. */
PORTABLE const Instruction *grid_points(const Instruction *grid, int axis) {
  const Instruction *points = grid + 1 + GRID_HEADER;
  for (int d = 0; d < axis; d++) points += grid_count(grid, d);
  return points;
}

/* The last point that is at most `at`, or -1. */
PORTABLE int32_t grid_point_below(const Instruction *grid, int axis, double at) {
  const Instruction *points = grid_points(grid, axis);
  int32_t low = -1;
  for (int32_t high = grid_count(grid, axis); high - low > 1;) {
    const int32_t middle = (low + high) / 2;
    if (points[middle].constant <= at)
      low = middle;
    else
      high = middle;
  }
  return low;
}

/* The point `index` has the weight 1 - share, and the next one has the rest. `slope` is that of the share. */
typedef struct {
  int32_t index;
  double share, slope;
} GridPlace;

/* A stepped table of one variable holds each value until the next row. A stepped map takes the nearest point's. */
PORTABLE GridPlace grid_place(const Instruction *grid, int axis, double at) {
  const int32_t below = grid_point_below(grid, axis, at);
  GridPlace place = {below < 0 ? 0 : below, 0, 0};
  if (below < 0 || below + 1 == grid_count(grid, axis)) return place;
  const Instruction *points = grid_points(grid, axis) + below;
  const double slope = 1 / (points[1].constant - points[0].constant), share = (at - points[0].constant) * slope;
  if (grid_entry(grid, GRID_IS_STEPPED) == 0)
    place.share = share, place.slope = slope;
  else
    place.index += grid_count(grid, 1) > 1 && share >= 0.5;
  return place;
}

/* A value, with its derivatives by three variables. */
typedef struct {
  double value, gradient[3];
} Dual;

PORTABLE_CALLED Dual grid_value(const Instruction *grid, double a, double b, double c) {
  const GridPlace places[3] = {grid_place(grid, 0, a), grid_place(grid, 1, b), grid_place(grid, 2, c)};
  const Instruction *values = grid_points(grid, 3);
  Dual sum = {isnan(a) || isnan(b) || isnan(c) ? NAN : 0, {0}};
  KEEP_ROLLED for (int corner = 0; corner < 8; corner++) {
    double weights[3], slopes[3];
    int32_t index = 0;
    bool exists = true;
    for (int d = 2; d >= 0; d--) {
      const int is_next = corner >> d & 1;
      exists &= !is_next || places[d].slope != 0;
      index = index * grid_count(grid, d) + places[d].index + is_next;
      weights[d] = is_next ? places[d].share : 1 - places[d].share;
      slopes[d] = is_next ? places[d].slope : -places[d].slope;
    }
    if (!exists) continue;
    sum.value += weights[0] * weights[1] * weights[2] * values[index].constant;
    UNROLLED_FOR (d, 3)
      sum.gradient[d] += slopes[d] * weights[(d + 1) % 3] * weights[(d + 2) % 3] * values[index].constant;
  }
  return sum;
}
