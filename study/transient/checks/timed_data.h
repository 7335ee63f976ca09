/* The loads and boundary values that depend on time, each with a few points that stand for all that it acts on. */
#pragma once
#include "expression/interval.h"
#include "model/model.h"

enum { MOST_DATUM_POINTS = 32 };

typedef struct {
  double x[3];
  double weight; /* the volume or area that the point stands for */
  double rest;   /* the value at which the datum would do nothing there */
} DatumPoint;

/* An ambient value counts as a value, and a reaction or a convection coefficient as a coefficient. */
typedef enum { DATUM_LOAD, DATUM_VALUE, DATUM_COEFFICIENT } DatumKind;

typedef struct {
  DatumKind kind;
  const Value *origin;
  Expression expression;
  int point_count;
  DatumPoint points[MOST_DATUM_POINTS];
} TimedDatum;

/* Collective. A new array, which is the same on all ranks. It borrows the problem's expressions. */
PetscErrorCode list_timed_data(const Model *model, int *count, TimedDatum **data);

static inline Interval bounds_at_point(const Expression *expression, const double x[3], Interval time) {
  return expression_bounds(expression, (const Interval[3]){{x[0], x[0]}, {x[1], x[1]}, {x[2], x[2]}}, time);
}
