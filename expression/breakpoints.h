/* The times at which an expression jumps or bends at all points at once: where a comparison, a floor, a minimum or a
 * table of t alone changes its branch. */
#pragma once
#include "expression/interval.h"

/* An expression has passed a breakpoint, or not yet reached it, at this share of the time away from it. That is well
 * beyond the tolerance of comparisons. */
static const double BREAKPOINT_MARGIN = 1e-10;

/* The first one within a span of positive times, or infinity. */
double first_breakpoint(const Expression *expression, Interval time);
