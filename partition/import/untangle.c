/* Untangles curved cells. A mesher that draws the nodes between the corners onto a curved surface may push them through
 * a thin cell's other side.
 *
 * Such a node may move only toward its place in the straight cell, so flat faces stay flat. The Jacobian is linear in
 * each node. Each step takes the cell's worst point, and makes the shortest move of its nodes that mends that point. */
#include "partition/import/builder.h"
#include "partition/vectors.h"

/* All are shares of the straight cell's Jacobian. A cell may be flat at a corner, and then stays as it is. */
static const double TANGLED = -1e-9, MENDED = 0.05, AIM = 0.06, SURELY_SOUND = 0.3;
/* Cells are searched on a coarse lattice, and doubtful ones on a fine one, with this many steps along an edge. */
enum { COARSE_STEPS = 4, FINE_STEPS = 12 };
enum { MOST_STEPS = 100, MOST_SWEEPS = 50 };

/* The gradients of a type's basis functions on a lattice. The points of the coarse lattice come first. */
typedef struct {
  const ElementType *type;
  size_t coarse_count, count;
  double (*slopes)[3]; /* [point][node] */
} Lattice;

typedef struct {
  MeshBuilder *builder;
  LIST(Lattice) lattices;
  Node *originals; /* NULL until a node has moved */
  bool *has_moved; /* [node] */
} Untangler;

static void add_lattice_point(MeshFile *file, const Interpolation *basis, const double at[3], Lattice *lattice) {
  const size_t nodes = (size_t)basis->type->node_count;
  lattice->slopes = grow(file, lattice->slopes, (lattice->count + 1) * nodes * sizeof *lattice->slopes);
  double(*slopes)[3] = memset(&lattice->slopes[lattice->count++ * nodes], 0, nodes * sizeof *slopes);
  for (size_t m = 0; m < nodes; m++)
    for (int d = 0; d < 3; d++) {
      const double slope = monomial_slope(basis->exponents[m], d, at);
      for (size_t n = 0; n < nodes; n++) slopes[n][d] += basis->coefficients[m][n] * slope;
    }
}

static const Lattice *lattice_for(Untangler *untangler, const ElementType *type) {
  for (size_t k = 0; k < untangler->lattices.count; k++)
    if (untangler->lattices.items[k].type == type) return &untangler->lattices.items[k];
  const ElementShape *shape = type->shape;
  Interpolation basis;
  Lattice lattice = {.type = type};
  interpolation_for(type, &basis);
  for (int steps = COARSE_STEPS; steps <= FINE_STEPS; steps += FINE_STEPS - COARSE_STEPS) {
    lattice.coarse_count = lattice.count;
    for (int code = 0, n = steps + 1; code < (shape->dim == 3 ? n : 1) * n * n; code++) {
      const int at[3] = {code % n, code / n % n, code / n / n};
      int sum = 0;
      for (int d = 0; d < shape->simplex_dim; d++) sum += at[d];
      if (sum <= steps)
        add_lattice_point(untangler->builder->file, &basis,
                          (double[]){(double)at[0] / steps, (double)at[1] / steps, (double)at[2] / steps}, &lattice);
    }
  }
  PUSH(untangler->builder->file, untangler->lattices, lattice);
  return &untangler->lattices.items[untangler->lattices.count - 1];
}

/* A cell's nodes as they are, and as they would be in the straight cell. Both are relative to its first corner. */
typedef struct {
  const ElementType *type;
  Node curved[MAX_FILE_ELEMENT_NODES], straight[MAX_FILE_ELEMENT_NODES];
} CellNodes;

/* Returns whether the cell is curved. */
static bool gather_nodes(const MeshFile *file, const FileElement *element, CellNodes *cell) {
  const ElementType *type = cell->type = element->type;
  const int32_t *nodes = nodes_of(file, element);
  double bulge = 0;
  for (int n = 0; n < type->node_count; n++) {
    double at[3];
    node_position(type, n, at);
    for (int c = 0; c < 3; c++)
      cell->curved[n].x[c] = file->nodes.items[nodes[n]].x[c] - file->nodes.items[nodes[0]].x[c];
    cell->straight[n] = n < type->shape->corner_count ? cell->curved[n] : (Node){{0}};
    for (int k = 1; k < type->shape->corner_count && n >= type->shape->corner_count; k++) {
      const double weight = corner_weight(type->shape, k, at);
      for (int c = 0; c < 3; c++) cell->straight[n].x[c] += weight * cell->curved[k].x[c];
    }
    bulge = fmax(bulge, distance_between(cell->curved[n].x, cell->straight[n].x));
  }
  return bulge > 1e-9 * distance_between(cell->curved[0].x, cell->curved[1].x);
}

static double jacobian_at(const Lattice *lattice, size_t point, const Node *nodes, double tangents[3][3]) {
  const int count = lattice->type->node_count;
  const double(*slopes)[3] = (const double(*)[3]) & lattice->slopes[point * count];

  double sums[9] = {0}; /* unlike the tangents, these can stay in registers */
  for (int n = 0; n < count; n++)
    UNROLLED_FOR (k, 9) sums[k] += slopes[n][k / 3] * nodes[n].x[k % 3];
  memcpy(tangents, sums, sizeof sums);
  tangents[2][2] += lattice->type->shape->dim == 2;
  return triple_product(tangents[0], tangents[1], tangents[2]);
}

typedef struct {
  size_t point;
  double share; /* of the straight cell's Jacobian; infinite if that cell is itself flat or tangled */
  double straight;
} WorstPoint;

static WorstPoint worst_of(const Lattice *lattice, size_t count, const CellNodes *cell) {
  const bool is_affine = cell->type->shape->simplex_dim == cell->type->shape->dim;
  double tangents[3][3];
  const double first = jacobian_at(lattice, 0, cell->straight, tangents);
  WorstPoint worst = {0, INFINITY, first};
  for (size_t point = 0; point < count; point++) {
    const double straight = is_affine ? first : jacobian_at(lattice, point, cell->straight, tangents);
    if (!(straight / first > 1e-6)) return (WorstPoint){0, INFINITY, first};
    const double share = jacobian_at(lattice, point, cell->curved, tangents) / straight;
    if (share < worst.share) worst = (WorstPoint){point, share, straight};
  }
  return worst;
}

/* If no node helps, or after many steps, all nodes go a part of their way. */
static void mend_point(const Lattice *lattice, WorstPoint worst, bool is_stuck, CellNodes *cell) {
  const int count = cell->type->node_count;
  double tangents[3][3], cofactors[3][3], gains[MAX_FILE_ELEMENT_NODES], squares[MAX_FILE_ELEMENT_NODES], sum = 0;
  Node ways[MAX_FILE_ELEMENT_NODES];
  jacobian_at(lattice, worst.point, cell->curved, tangents);
  for (int d = 0; d < 3; d++) cross_product(tangents[(d + 1) % 3], tangents[(d + 2) % 3], cofactors[d]);
  for (int n = 0; n < count; n++) {
    for (int c = 0; c < 3; c++) ways[n].x[c] = cell->straight[n].x[c] - cell->curved[n].x[c];
    double gain = 0; /* in the share, if the node went all its way */
    for (int d = 0; d < 3; d++)
      gain += lattice->slopes[worst.point * count + n][d] * dot_product(cofactors[d], ways[n].x);
    gains[n] = gain / worst.straight > 1e-6 ? gain / worst.straight : 0;
    squares[n] = dot_product(ways[n].x, ways[n].x);
    if (gains[n] > 0) sum += gains[n] * gains[n] / squares[n];
  }
  for (int n = 0; n < count; n++) {
    const double part = is_stuck || sum == 0 ? 0.2
                        : gains[n] > 0       ? fmin(1, (AIM - worst.share) * gains[n] / squares[n] / sum)
                                             : 0;
    for (int c = 0; c < 3; c++) cell->curved[n].x[c] += part * ways[n].x[c];
  }
}

static void store_nodes(Untangler *untangler, const FileElement *element, const CellNodes *cell) {
  MeshFile *file = untangler->builder->file;
  MeshFacts *facts = untangler->builder->facts;
  const int32_t *nodes = nodes_of(file, element);
  if (!untangler->originals)
    untangler->originals =
        memcpy(allocate(file, file->nodes.count, sizeof(Node)), file->nodes.items, file->nodes.count * sizeof(Node));
  for (int n = cell->type->shape->corner_count; n < cell->type->node_count; n++) {
    double *x = file->nodes.items[nodes[n]].x;
    untangler->has_moved[nodes[n]] = true;
    for (int c = 0; c < 3; c++) x[c] = file->nodes.items[nodes[0]].x[c] + cell->curved[n].x[c];
    const double move = distance_between(x, untangler->originals[nodes[n]].x);
    if (move <= facts->largest_move) continue;
    facts->largest_move = move;
    snprintf(facts->untangled.name, sizeof facts->untangled.name, "%s", cell_name(element).text);
    memcpy(facts->untangled.at, untangler->originals[nodes[n]].x, sizeof facts->untangled.at);
  }
}

static bool may_curve(const ElementType *type) { return type->order > 1 && type->shape != &pyramid_shape; }

static bool is_tangled(Untangler *untangler, const FileElement *element, CellNodes *cell, WorstPoint *worst) {
  if (!may_curve(element->type) || !gather_nodes(untangler->builder->file, element, cell)) return false;
  const Lattice *lattice = lattice_for(untangler, element->type);
  if (worst_of(lattice, lattice->coarse_count, cell).share > SURELY_SOUND) return false;
  *worst = worst_of(lattice, lattice->count, cell);
  return worst->share < TANGLED;
}

/* Returns whether it has moved any node. */
static bool untangle_cell(Untangler *untangler, const FileElement *element) {
  CellNodes cell;
  WorstPoint worst;
  if (!is_tangled(untangler, element, &cell, &worst)) return false;
  const Lattice *lattice = lattice_for(untangler, element->type);
  for (int step = 0; step < 2 * MOST_STEPS && worst.share < MENDED; step++) {
    mend_point(lattice, worst, step >= MOST_STEPS, &cell);
    worst = worst_of(lattice, lattice->count, &cell);
  }
  store_nodes(untangler, element, &cell);
  return true;
}

static bool has_moved_node(const Untangler *untangler, const FileElement *element) {
  for (int n = 0; n < element->type->node_count; n++)
    if (untangler->has_moved[nodes_of(untangler->builder->file, element)[n]]) return true;
  return false;
}

/* A move may tangle a neighbor, so the sweeps go on until none is needed. What is left is rejected later. */
void untangle_cells(MeshBuilder *builder) {
  MeshFile *file = builder->file;
  const size_t count = builder->cells.count;
  Untangler untangler = {.builder = builder, .has_moved = allocate(file, file->nodes.count, sizeof(bool))};
  bool *is_suspect = allocate(file, count, sizeof(bool)), *was_mended = allocate(file, count, sizeof(bool)),
       goes_on = false;
  for (size_t cell = 0; cell < count; cell++) /* the threads then only read the lattices */
    if (may_curve(cell_element(builder, cell)->type)) lattice_for(&untangler, cell_element(builder, cell)->type);
#pragma omp parallel for schedule(dynamic, 256) reduction(|| : goes_on)
  for (size_t cell = 0; cell < count; cell++) {
    CellNodes nodes;
    is_suspect[cell] = is_tangled(&untangler, cell_element(builder, cell), &nodes, &(WorstPoint){0});
    goes_on = goes_on || is_suspect[cell];
  }
  for (int sweep = 0; sweep < MOST_SWEEPS && goes_on; sweep++) {
    goes_on = false;
    for (size_t cell = 0; cell < count; cell++) {
      const FileElement *element = cell_element(builder, cell);
      if (!(is_suspect[cell] || has_moved_node(&untangler, element)) || !untangle_cell(&untangler, element)) continue;
      builder->facts->untangled_count += !was_mended[cell];
      was_mended[cell] = goes_on = true;
    }
  }
  const void *arrays[] = {is_suspect, was_mended, untangler.has_moved, untangler.originals};
  for (size_t a = 0; a < PETSC_STATIC_ARRAY_LENGTH(arrays); a++) release(file, arrays[a]);
}
