/* The points that stand for a one-dimensional rule on a triangle or a tetrahedron. */
#pragma once
#include "operator/geometry/rule.h"

enum { MAX_LISTED_POINTS = 216 };

/* The weights are positive, and add up to the volume of the reference simplex. */
typedef struct {
  int count;
  double at[MAX_LISTED_POINTS][3], weights[MAX_LISTED_POINTS];
} PointList;

#ifndef __CUDACC__
/* Gauss's rule of n points gives a symmetric rule that is exact to degree 2 (n - 1). Beyond n = 5 it gives a product
 * rule through Duffy's map, with at most MAX_LISTED_POINTS.
 *
 * Any other rule gives the lattice of nodes that has as many points along an edge, with equal weights. If the rule's
 * ends are drawn in from 0 and 1, the lattice shrinks toward the center likewise. */
void list_simplex_points(int dim, const Rule *rule, PointList *list);
#endif
