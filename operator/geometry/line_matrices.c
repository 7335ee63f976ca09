#include "operator/geometry/line_matrices.h"

LineMatrices line_matrices(const Rule *rule, int degree, int cells) {
  const Table table = lagrange_table(degree, rule);
  LineMatrices matrices = {0};
  for (int q = 0; q < rule->count; q++)
    for (int first = 0; first < cells * degree; first += degree)
      for (int i = 0; i <= degree; i++)
        for (int j = 0; j <= degree; j++) {
          matrices.mass[first + i][first + j] += rule->weights[q] / cells * table.value[q][i] * table.value[q][j];
          matrices.stiffness[first + i][first + j] +=
              rule->weights[q] * cells * table.derivative[q][i] * table.derivative[q][j];
        }
  return matrices;
}
