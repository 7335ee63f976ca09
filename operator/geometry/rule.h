/* One-dimensional quadrature rules and Lagrange bases on [0, 1]. Hexahedra use their tensor products, x fastest. */
#pragma once
#include "device/portable.h"

enum { MAX_DEGREE = 8, MAX_NODES = MAX_DEGREE + 1, MAX_POINTS = MAX_DEGREE + 4 };

typedef enum { QUADRATURE_GAUSS, QUADRATURE_GAUSS_EXTRA, QUADRATURE_LOBATTO, QUADRATURE_COUNT } Quadrature;

typedef struct {
  int count;
  double points[MAX_POINTS], weights[MAX_POINTS];
  bool is_gauss;
} Rule;

PORTABLE_INLINE bool touches_border(const Rule *rule) { return rule->points[0] == 0; }

/* The Lagrange polynomials on the Gauss-Lobatto nodes, at the points of a rule. */
typedef struct {
  int nodes;
  double value[MAX_POINTS][MAX_NODES], derivative[MAX_POINTS][MAX_NODES];
} Table;

PORTABLE int integer_power(int base, int exponent) {
  int product = 1;
  for (int i = 0; i < exponent; i++) product *= base;
  return product;
}

#ifndef __CUDACC__
Rule gauss_rule(int count);
Rule lobatto_rule(int count);
/* Equally spaced points that include 0 and 1, with equal weights. */
Rule equidistant_rule(int count);
Rule quadrature_rule(Quadrature quadrature, int degree);

Table lagrange_table(int degree, const Rule *rule);
#endif
