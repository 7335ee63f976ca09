/* Whether an expression reads the tables of files outside their range, where they keep their last values. */
#pragma once
#include "expression/expression.h"

int grid_variables(const Instruction *grid);

typedef struct {
  double excess, at; /* the excess is a share of the axis; all is 0 if it is too little to matter */
  int table, axis;
} TableExcursion;

void note_table_argument(const Instruction *grid, int axis, double at, TableExcursion *furthest);
/* The furthest one that bears on the expression's value. */
TableExcursion find_table_excursion(const Expression *expression, const double point[3], double field);
