/* The 1D mass and stiffness matrices, whose Kronecker products make the operator on a box. */
#pragma once
#include "operator/geometry/rule.h"

typedef struct {
  double mass[MAX_NODES][MAX_NODES], stiffness[MAX_NODES][MAX_NODES];
} LineMatrices;

/* For [0, 1] divided into `cells` equal cells of `degree`, each integrated by `rule`. */
LineMatrices line_matrices(const Rule *rule, int degree, int cells);
