#include "operator/groups/kernel_tables.h"
#include "operator/geometry/hanging.h"
#include "operator/geometry/line_matrices.h"
#include <string.h>

/* Entry (i, j) of the matrix that undoes the folding of a line. That matrix is symmetric. */
static double unfolding(int count, int i, int j) {
  const int mirror = count - 1 - i;
  if (i == mirror) return i == j;
  if (j != i && j != mirror) return 0;
  return j == i && i > mirror ? -0.5 : 0.5;
}

static void fold_matrix(int rows, int columns, const double matrix[][MAX_NODES], double *folded) {
  for (int row = 0; row < rows; row++)
    for (int column = 0; column < columns; column++) {
      double sum = 0;
      for (int i = 0; i < rows; i++)
        for (int j = 0; j < columns; j++) sum += unfolding(rows, row, i) * matrix[i][j] * unfolding(columns, j, column);
      folded[row * columns + column] = sum;
    }
}

static void narrow_tables(CellArgs *args) {
  enum { COUNT = sizeof args->fp64 / sizeof(double) };
  double wide[COUNT];
  float narrow[COUNT];
  memcpy(wide, &args->fp64, sizeof wide);
  for (int i = 0; i < COUNT; i++) narrow[i] = (float)wide[i];
  memcpy(&args->fp32, narrow, sizeof narrow);
}

void set_kernel_tables(Precision precision, const Rule *rule, int degree, int cells, Form form, CellArgs *args) {
  const int nodes = cells * degree + 1;
  for (int q = 0; q < rule->count; q++) {
    args->fp64.points[q] = rule->points[q];
    args->fp64.weights[q] = rule->weights[q];
  }
  if (form == FORM_KRONECKER) {
    const LineMatrices matrices = line_matrices(rule, degree, cells);
    fold_matrix(nodes, nodes, matrices.mass, args->fp64.value);
    fold_matrix(nodes, nodes, matrices.stiffness, args->fp64.derivative);
  } else {
    const Table table = lagrange_table(degree, rule);
    fold_matrix(rule->count, nodes, table.value, args->fp64.value);
    fold_matrix(rule->count, nodes, table.derivative, args->fp64.derivative);
  }
  memcpy(args->fp64.halving, halving_of_degree(degree)->weights, sizeof args->fp64.halving);
  if (precision == FP32) narrow_tables(args);
}
