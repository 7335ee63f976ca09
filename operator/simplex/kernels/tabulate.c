/* Run by the build: tabulate_simplex DIM DEGREE HEADER. Writes the tables of one set of simplex kernels.
 *
 * On an affine cell, a gradient is a polynomial of one degree less than the field. Its coefficients in an orthonormal
 * basis, called modes, can stand in for its values at quadrature points: the integral of a product is the sum of the
 * products of the coefficients. There are fewer modes than any rule has points. */
#include "operator/geometry/simplex_rule.h"
#include "partition/simplex/lagrange.h"
#include <stdio.h>
#include <stdlib.h>

enum { MAX_ROWS = 64, SMALLEST_CHUNK = 3, LARGEST_CHUNK = 5 };

typedef struct {
  CellType type;
  int nodes, modes;
  PointList points;
  double values[MAX_ROWS][MAX_SIMPLEX_NODES], gradients[MAX_ROWS][MAX_SIMPLEX_NODES][3];
  double mode_gradients[MAX_ROWS][MAX_SIMPLEX_NODES][3];
} Tables;

static void evaluate_functions(int degree, Tables *tables) {
  for (int q = 0; q < tables->points.count; q++) {
    SimplexFactors factors;
    simplex_factors(tables->type.dim, degree, tables->points.at[q], &factors);
    for (int i = 0, steps[3] = {0}; i < tables->nodes; i++, next_node(tables->type, degree, steps))
      tables->values[q][i] = simplex_function(&factors, steps, tables->gradients[q][i]);
  }
}

static long double inner_product(const PointList *points, const long double *a, const long double *b) {
  long double sum = 0;
  for (int q = 0; q < points->count; q++) sum += points->weights[q] * a[q] * b[q];
  return sum;
}

/* The modes are the Lagrange functions of the lower degree, made orthonormal by Gram and Schmidt's method. */
static void project_gradients(int degree, Tables *tables) {
  const PointList *points = &tables->points;
  long double modes[MAX_SIMPLEX_NODES][MAX_ROWS];
  for (int m = 0, steps[3] = {0}; m < tables->modes; m++, next_node(tables->type, degree - 1, steps)) {
    long double *mode = modes[m];
    for (int q = 0; q < points->count; q++) {
      SimplexFactors factors;
      simplex_factors(tables->type.dim, degree - 1, points->at[q], &factors);
      mode[q] = simplex_function(&factors, steps, (double[3]){0});
    }
    for (int earlier = 0; earlier < m; earlier++) {
      const long double overlap = inner_product(points, mode, modes[earlier]);
      for (int q = 0; q < points->count; q++) mode[q] -= overlap * modes[earlier][q];
    }
    const long double norm = sqrtl(inner_product(points, mode, mode));
    for (int q = 0; q < points->count; q++) mode[q] /= norm;
    for (int k = 0; k < 3 * tables->nodes; k++) {
      long double slopes[MAX_ROWS];
      for (int q = 0; q < points->count; q++) slopes[q] = tables->gradients[q][k / 3][k % 3];
      tables->mode_gradients[m][k / 3][k % 3] = (double)inner_product(points, mode, slopes);
    }
  }
}

static int padded(int count, int chunk) { return (count + chunk - 1) / chunk * chunk; }

/* The kernel holds this many rows in registers at a time. The rows are filled up with zeros to whole chunks. */
static int chunk_for(int rows) {
  int best = rows < LARGEST_CHUNK ? rows : LARGEST_CHUNK;
  for (int chunk = best; chunk >= SMALLEST_CHUNK; chunk--)
    if (padded(rows, chunk) + padded(rows, chunk) / chunk < padded(rows, best) + padded(rows, best) / best)
      best = chunk;
  return best;
}

static void print_gradients(FILE *header, const char *name, int rows, const Tables *tables,
                            const double gradients[][MAX_SIMPLEX_NODES][3]) {
  rows = padded(rows, chunk_for(rows));
  fprintf(header, "FAST_TABLE Real %s[%d][NODES][DIM] = {\n", name, rows);
  for (int row = 0; row < rows; row++)
    for (int i = 0; i < tables->nodes; i++) {
      fputs(i == 0 ? "{{" : " {", header);
      for (int d = 0; d < tables->type.dim; d++) fprintf(header, "(Real)%.17g, ", gradients[row][i][d]);
      fputs(i == tables->nodes - 1 ? "}},\n" : "},\n", header);
    }
  fputs("};\n", header);
}

/* The same for tensor_cores.h, which explains the order. Each line has one number for each thread of a warp. The tables
 * are zero past their ends. */
static void print_fragments(FILE *header, const char *name, int rows, int nodes,
                            const double gradients[][MAX_SIMPLEX_NODES][3]) {
  enum { WARP = 32, TILE = 8, THREADS_PER_CELL = 4 };
  fprintf(header, "TABLE Real %s_forward[] = {", name);
  for (int first = 0; first < rows; first += TILE)
    for (int k = 0; k < padded(nodes, THREADS_PER_CELL) / THREADS_PER_CELL * 3; k++)
      for (int lane = 0; lane < WARP; lane++) {
        const int row = first + lane / THREADS_PER_CELL, node = k / 3 * THREADS_PER_CELL + lane % THREADS_PER_CELL;
        fprintf(header, "%s%.17g,", lane ? " " : "\n", node < nodes ? gradients[row][node][k % 3] : 0);
      }
  fprintf(header, "};\nTABLE Real %s_back[] = {", name);
  for (int first = 0; first < rows; first += TILE)
    for (int k = 0; k < 2 * 3; k++)
      for (int place = 0; place < padded(nodes, TILE) * THREADS_PER_CELL; place++) {
        const int row = first + 2 * (place % THREADS_PER_CELL) + k / 3, node = place / THREADS_PER_CELL;
        fprintf(header, "%s%.17g,", place % WARP ? " " : "\n", node < nodes ? gradients[row][node][k % 3] : 0);
      }
  fputs("};\n", header);
}

static void print_tables(FILE *header, const Tables *tables) {
  const int points = tables->points.count, rows = padded(points, chunk_for(points));
  fprintf(header, "enum { NODES = %d, POINTS = %d, POINT_CHUNK = %d, MODES = %d, MODE_CHUNK = %d };\n", tables->nodes,
          points, chunk_for(points), tables->modes, chunk_for(tables->modes));
  if (tables->type.dim > 1) {
    print_gradients(header, "point_gradients", points, tables, tables->gradients);
    print_gradients(header, "mode_gradients", tables->modes, tables, tables->mode_gradients);
  }
  if (tables->type.dim == 3) {
    fputs("#if KERNEL_QUADRATURE != FP32_SET && defined __CUDACC__\n", header);
    print_fragments(header, "point_gradients", points, tables->nodes, tables->gradients);
    print_fragments(header, "mode_gradients", tables->modes, tables->nodes, tables->mode_gradients);
    fputs("#endif\n", header);
  }
  fprintf(header, "TABLE Real point_values[%d][NODES] = {\n", rows);
  for (int k = 0; k < rows * tables->nodes; k++)
    fprintf(header, "%s(Real)%.17g%s", k % tables->nodes ? "" : "{",
            tables->values[k / tables->nodes][k % tables->nodes], (k + 1) % tables->nodes ? ", " : "},\n");
  fputs("};\nTABLE Real point_weights[POINTS] = {", header);
  for (int q = 0; q < points; q++) fprintf(header, "(Real)%.17g, ", tables->points.weights[q]);
  fputs("};\n", header);
}

int main(int argc, char **argv) {
  static Tables tables;
  FILE *header = argc == 4 ? fopen(argv[3], "w") : NULL;
  if (!header) return EXIT_FAILURE;
  const int degree = (int)strtol(argv[2], NULL, 10);
  const Rule rule = quadrature_rule(QUADRATURE_GAUSS, degree);
  tables.type = cell_type((int)strtol(argv[1], NULL, 10), true);
  tables.nodes = node_count(tables.type, degree);
  tables.modes = node_count(tables.type, degree - 1);
  list_simplex_points(tables.type.dim, &rule, &tables.points);
  evaluate_functions(degree, &tables);
  project_gradients(degree, &tables);
  print_tables(header, &tables);
  return fclose(header) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
