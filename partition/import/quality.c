/* Finds the worst tree, and rejects a tangled one. */
#include "partition/import/builder.h"
#include "partition/vectors.h"

/* The lowest scaled Jacobians that are accepted. A cell may be flat at a corner, as where two of its edges follow one
 * smooth curve. */
static const double LEAST_AT_NODES = -1e-8, LEAST_INSIDE = 1e-11;

NotedCell describe_tree(const MeshBuilder *builder, int32_t tree, const double at[3]) {
  NotedCell noted;
  snprintf(noted.name, sizeof noted.name, "%s", tree_name(builder, tree).text);
  tree_point(builder->mesh, tree, at, noted.at);
  return noted;
}

/* At a corner of a straight tree, the tangents are its edges. */
static void corner_tangents(const CoarseMesh *mesh, int32_t tree, const double at[3], double tangents[3][3]) {
  const int corner = (int)(at[0] + 2 * at[1] + 4 * at[2]);
  for (int c = 0; c < 3; c++) tangents[2][c] = c == 2;
  for (int d = 0; d < mesh->dim; d++) {
    const double *from = tree_node(mesh, tree, corner & ~(1 << d)), *to = tree_node(mesh, tree, corner | 1 << d);
    for (int c = 0; c < 3; c++) tangents[d][c] = to[c] - from[c];
  }
}

/* The largest product of the lengths of the edges that meet at a corner, over its value in a regular simplex of the
 * same volume. The tangents are the edges from corner 0. */
static double simplex_edge_product(int dim, double tangents[3][3]) {
  static const double origin[3] = {0};
  double largest = 0;
  for (int a = 0; a <= dim; a++) {
    double product = 1;
    for (int b = 0; b <= dim; b++)
      if (b != a) product *= distance_between(a ? tangents[a - 1] : origin, b ? tangents[b - 1] : origin);
    largest = fmax(largest, product);
  }
  return largest * sqrt(dim == 2 ? 0.75 : 0.5);
}

typedef struct {
  double quality, at[3];
  bool is_tangled;
  int32_t tree;
} WorstPoint;

/* Of tangled points the first is reported, and otherwise the first of the worst. */
static WorstPoint worse_of(WorstPoint a, WorstPoint b) {
  if (a.is_tangled != b.is_tangled) return a.is_tangled ? a : b;
  if (!a.is_tangled && a.quality != b.quality) return a.quality < b.quality ? a : b;
  return a.tree <= b.tree ? a : b;
}

static WorstPoint measure_at(const CoarseMesh *mesh, int32_t tree, const double at[3], double *shortest_edge) {
  const bool is_center = shortest_edge != NULL;
  double tangents[3][3], lengths = 1;
  (is_center || is_curved(mesh, tree) ? tree_tangents : corner_tangents)(mesh, tree, at, tangents);
  for (int d = 0; d < mesh->dim; d++) {
    const double length = sqrt(dot_product(tangents[d], tangents[d]));
    lengths *= length;
    if (is_center) *shortest_edge = PetscMin(*shortest_edge, length);
  }
  if (mesh->is_simplex) lengths = simplex_edge_product(mesh->dim, tangents);
  const double quality = lengths > 0 ? triple_product(tangents[0], tangents[1], tangents[2]) / lengths : 0;
  return (WorstPoint){quality, {at[0], at[1], at[2]}, !(quality > (is_center ? LEAST_INSIDE : LEAST_AT_NODES)), tree};
}

static WorstPoint measure_tree(const CoarseMesh *mesh, int32_t tree, double *shortest_edge) {
  const CellType type = tree_type(mesh);
  const int degree = is_curved(mesh, tree) ? mesh->curved_degree : 1;
  double at[3];
  center_point(type, at);
  WorstPoint worst = measure_at(mesh, tree, at, shortest_edge);
  if (type.is_simplex && degree == 1) return worst; /* it is the same everywhere */
  for (int node = 0, steps[3] = {0}; node < node_count(type, degree); node++, next_node(type, degree, steps)) {
    for (int d = 0; d < 3; d++) at[d] = (double)steps[d] / degree;
    worst = worse_of(worst, measure_at(mesh, tree, at, NULL));
  }
  return worst;
}

void measure_trees(MeshBuilder *builder) {
  const CoarseMesh *mesh = builder->mesh;
  MeshFacts *facts = builder->facts;
  WorstPoint worst = {.quality = INFINITY};
  double shortest_edge = INFINITY;
#pragma omp parallel reduction(min : shortest_edge)
  {
    WorstPoint own = {.quality = INFINITY};
#pragma omp for schedule(dynamic, 1024) nowait
    for (int32_t tree = 0; tree < mesh->tree_count; tree++)
      own = worse_of(own, measure_tree(mesh, tree, &shortest_edge));
#pragma omp critical
    worst = worse_of(worst, own);
  }
  facts->shortest_edge = shortest_edge;
  facts->worst_quality = worst.quality;
  facts->worst = describe_tree(builder, worst.tree, worst.at);
  if (worst.is_tangled)
    reject(builder->file, NULL, "%s is tangled: it is turned inside out or flat at (%g, %g, %g)%s", facts->worst.name,
           facts->worst.at[0], facts->worst.at[1], facts->worst.at[2],
           is_curved(mesh, worst.tree) ? "; try smaller cells there, or Gmsh's -optimize_ho" : "");
}
