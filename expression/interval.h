/* Plain intervals, for host code, and the bounds of expression/range.h over a box in space and a span of time. */
#pragma once
#include "expression/expression.h"

typedef struct {
  double low, high;
} Interval;

#define EMPTY_INTERVAL ((Interval){INFINITY, -INFINITY})

static inline Interval interval_at(double value) { return (Interval){value, value}; }
static inline double interval_width(Interval a) { return a.high - a.low; }
/* The smallest interval that holds both. */
static inline Interval interval_hull(Interval a, Interval b) {
  return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

/* A bound that cannot be found is infinite. */
Interval expression_bounds(const Expression *expression, const Interval box[3], Interval time);
/* Whether the expression is certainly zero, and so a number, everywhere in the box. */
bool expression_vanishes(const Expression *expression, const Interval box[3]);
