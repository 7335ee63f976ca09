/* Integrates an expression over one element, by halving it again and again where the expression is rough. Bounds on
 * the expression show where a spot or a layer may hide between the samples. */
#pragma once
#include "expression/expression.h"

enum { MAX_PIECES = 2048 };

/* Maps the unit interval, square or cube into space. */
typedef struct {
  int dim;
  void (*place)(const void *context, const double reference[3], double point[3]);
  const void *context;
  bool is_axisymmetric;
} Placement;

typedef struct {
  double volume, value, magnitude;
  double variance; /* of the value, if the errors of the pieces are independent */
  double error;    /* of the value, if they are not */
  /* The lowest and the highest sample. */
  double extremes[2], extreme_points[2][3];
} FineIntegral;

/* Stops at `most_pieces`, or when no piece's doubt is above `tolerance` or matters beside the element's own integral.
 */
FineIntegral integrate_finely(const Expression *expression, Placement placement, int most_pieces, double tolerance);
