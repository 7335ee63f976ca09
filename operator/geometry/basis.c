#include "operator/geometry/basis.h"

Basis basis_at(Rule rule, int degree, int curved_degree) {
  return (Basis){rule, lagrange_table(degree, &rule), lagrange_table(1, &rule), lagrange_table(curved_degree, &rule)};
}
