/* The basis functions of an element, at the points of a rule. */
#pragma once
#include "operator/geometry/rule.h"

/* The tables at one rule: for the solution, for the shape of a straight cell, and for the shape of a curved one. */
typedef struct {
  Rule rule;
  Table field, straight, curved;
} Basis;

#ifndef __CUDACC__
Basis basis_at(Rule rule, int degree, int curved_degree);
#endif
