#include "partition/import/readers/element_types.h"

const ElementShape point_shape = {0, 0, 1, 0, {0}, {0}};
const ElementShape line_shape = {1, 0, 2, 2, {0, 1}, {0x1, 0x2}};
const ElementShape triangle_shape = {2, 2, 3, 3, {0, 1, 2}, {0x3, 0x6, 0x5}};
const ElementShape quadrilateral_shape = {2, 0, 4, 4, {0, 1, 3, 2}, {0x3, 0x6, 0xc, 0x9}};
const ElementShape tetrahedron_shape = {3, 3, 4, 4, {0, 1, 2, 4}, {0x7, 0xb, 0xe, 0xd}};
const ElementShape prism_shape = {3, 2, 6, 5, {0, 1, 2, 4, 5, 6}, {0x07, 0x38, 0x1b, 0x36, 0x2d}};
const ElementShape hexahedron_shape = {3, 0, 8, 6, {0, 1, 3, 2, 4, 5, 7, 6}, {0x0f, 0xf0, 0x33, 0x66, 0xcc, 0x99}};
const ElementShape pyramid_shape = {3, 0, 8, 5, {0, 1, 3, 2, 4, 5, 7, 6}, {0x0f, 0x33, 0x66, 0xcc, 0x99}};

/* Types without inner nodes use only the beginning of these lists. */
static const char QUAD9[] = "00 20 22 02 10 21 12 01 11";
static const char QUAD16[] = "00 30 33 03 10 20 31 32 23 13 02 01 11 21 22 12";
static const char PRISM18[] = "000 200 020 002 202 022 100 010 001 110 201 021 102 012 112 101 011 111";
static const char HEX27[] =
    "000 200 220 020 002 202 222 022 100 010 001 210 201 120 221 021 102 012 212 122 110 101 011 211 121 112 111";
static const char HEX64[] = "000 300 330 030 003 303 333 033 100 200 010 020 001 002 310 320 301 302 230 130 331 332 "
                            "031 032 103 203 013 023 313 323 233 133 110 120 220 210 101 201 202 102 011 012 022 021 "
                            "311 321 322 312 231 131 132 232 113 213 223 123 111 211 221 121 112 212 222 122";
static const char ABAQUS_HEX27[] =
    "000 200 220 020 002 202 222 022 100 210 120 010 102 212 122 012 001 201 221 021 111 110 112 101 211 121 011";

static const ElementType gmsh_types[] = {
    {&point_shape, 1, 1, 15, "point", NULL},
    {&line_shape, 1, 2, 1, "line2", NULL},
    {&line_shape, 2, 3, 8, "line3", NULL},
    {&line_shape, 3, 4, 26, "line4", NULL},
    {&triangle_shape, 1, 3, 2, "tri3", NULL},
    {&triangle_shape, 2, 6, 9, "tri6", "00 20 02 10 11 01"},
    {&triangle_shape, 3, 10, 21, "tri10", "00 30 03 10 20 21 12 02 01 11"},
    {&quadrilateral_shape, 1, 4, 3, "quad4", NULL},
    {&quadrilateral_shape, 2, 8, 16, "quad8", QUAD9},
    {&quadrilateral_shape, 2, 9, 10, "quad9", QUAD9},
    {&quadrilateral_shape, 3, 16, 36, "quad16", QUAD16},
    {&tetrahedron_shape, 1, 4, 4, "tet4", NULL},
    {&tetrahedron_shape, 2, 10, 11, "tet10", "000 200 020 002 100 110 010 001 011 101"},
    {&tetrahedron_shape, 3, 20, 29, "tet20",
     "000 300 030 003 100 200 210 120 020 010 002 001 012 021 102 201 110 101 011 111"},
    {&prism_shape, 1, 6, 6, "prism6", NULL},
    {&prism_shape, 2, 15, 18, "prism15", PRISM18},
    {&prism_shape, 2, 18, 13, "prism18", PRISM18},
    {&hexahedron_shape, 1, 8, 5, "hex8", NULL},
    {&hexahedron_shape, 2, 20, 17, "hex20", HEX27},
    {&hexahedron_shape, 2, 27, 12, "hex27", HEX27},
    {&hexahedron_shape, 3, 64, 92, "hex64", HEX64},
    {&pyramid_shape, 1, 5, 7, "pyr5", "01234444"},
    {&pyramid_shape, 2, 13, 19, "pyr13", "0123444456789:;<4444"},
    {&pyramid_shape, 2, 14, 14, "pyr14", "0123444456789:;<4444="},
    {0}};

/* The types whose nodes Abaqus orders differently from Gmsh. */
static const ElementType abaqus_types[] = {
    {&tetrahedron_shape, 2, 10, 11, "tet10", "000 200 020 002 100 110 010 001 101 011"},
    {&prism_shape, 2, 15, 18, "prism15", "000 200 020 002 202 022 100 110 010 102 112 012 001 201 021"},
    {&hexahedron_shape, 2, 20, 17, "hex20", ABAQUS_HEX27},
    {&hexahedron_shape, 2, 27, 12, "hex27", ABAQUS_HEX27},
    {&pyramid_shape, 2, 13, 19, "pyr13", "012344445896:7;<4444"},
    {0}};

/* The types whose nodes Exodus II orders differently from Abaqus. */
static const char EXODUS_PRISM18[] = "000 200 020 002 202 022 100 110 010 001 201 021 102 112 012 101 111 011";
static const char EXODUS_HEX27[] =
    "000 200 220 020 002 202 222 022 100 210 120 010 001 201 221 021 102 212 122 012 111 110 112 011 211 101 121";
static const ElementType exodus_types[] = {{&prism_shape, 2, 15, 18, "prism15", EXODUS_PRISM18},
                                           {&prism_shape, 2, 18, 13, "prism18", EXODUS_PRISM18},
                                           {&hexahedron_shape, 2, 20, 17, "hex20", EXODUS_HEX27},
                                           {&hexahedron_shape, 2, 27, 12, "hex27", EXODUS_HEX27},
                                           {0}};

static const ElementType collapsed_pyramids[] = {{&pyramid_shape, 1, 8, 7, "pyr5", NULL},
                                                 {&pyramid_shape, 2, 20, 19, "pyr13", HEX27},
                                                 {&pyramid_shape, 2, 21, 14, "pyr14", HEX27}};

/* In place of a lattice, a pyramid's type lists the node that stands at each node of Gmsh's hexahedron. The characters
 * count from '0'. */
const ElementType *collapse_pyramid(const ElementType *pyramid, const int32_t *nodes, int32_t *collapsed_nodes) {
  const ElementType *type = collapsed_pyramids;
  while (type->gmsh_code != pyramid->gmsh_code) type++;
  for (int k = 0; k < type->node_count; k++) collapsed_nodes[k] = nodes[pyramid->lattice[k] - '0'];
  return type;
}

const ElementType *gmsh_type(int64_t code) {
  for (const ElementType *type = gmsh_types; type->shape; type++)
    if (type->gmsh_code == code) return type;
  return NULL;
}

static const ElementType *find_type(const ElementType *types, const ElementShape *shape, int node_count) {
  for (; types->shape; types++)
    if (types->shape == shape && types->node_count == node_count) return types;
  return NULL;
}

const ElementType *type_in_gmsh_order(const ElementShape *shape, int node_count) {
  return find_type(gmsh_types, shape, node_count);
}

const ElementType *type_in_abaqus_order(const ElementShape *shape, int node_count) {
  const ElementType *type = find_type(abaqus_types, shape, node_count);
  return type ? type : type_in_gmsh_order(shape, node_count);
}

const ElementType *type_in_exodus_order(const ElementShape *shape, int node_count) {
  const ElementType *type = find_type(exodus_types, shape, node_count);
  if (!type) type = type_in_abaqus_order(shape, node_count);
  return type && type->order <= 2 && !(shape == &pyramid_shape && node_count == 14) ? type : NULL;
}

bool is_edge(const ElementShape *shape, int a, int b) {
  const unsigned ends = 1u << a | 1u << b;
  int facets = 0;
  for (int f = 0; f < shape->facet_count; f++) facets += (shape->facets[f] & ends) == ends;
  return a != b && facets >= shape->dim - 1;
}

void node_position(const ElementType *type, int node, double at[3]) {
  const int dim = type->shape->dim;
  for (int d = 0; d < 3; d++) at[d] = d < dim ? (type->lattice[node * (dim + 1) + d] - '0') / (double)type->order : 0;
}

/* 0 for the simplex's origin, or 1 + its direction. */
static int simplex_vertex(const ElementShape *shape, int corner) {
  return __builtin_ffs(shape->corners[corner] & ((1 << shape->simplex_dim) - 1));
}

double corner_weight(const ElementShape *shape, int corner, const double at[3]) {
  const int vertex = simplex_vertex(shape, corner);
  double weight = vertex ? at[vertex - 1] : 1;
  for (int d = 0; d < shape->simplex_dim && !vertex; d++) weight -= at[d];
  for (int d = shape->simplex_dim; d < shape->dim; d++) weight *= shape->corners[corner] >> d & 1 ? at[d] : 1 - at[d];
  return weight;
}

void center_of_corners(const ElementShape *shape, unsigned corners, double at[3]) {
  int sums[3] = {0}, count = 0;
  for (; corners; corners &= corners - 1, count++)
    for (int d = 0; d < 3; d++) sums[d] += shape->corners[__builtin_ctz(corners)] >> d & 1;
  for (int d = 0; d < 3; d++) at[d] = (double)sums[d] / count;
}

/* Within the simplex, the child's directions point toward the other vertices, in their order. */
void child_corners(const ElementShape *shape, int child, uint8_t spans[8]) {
  const int own = simplex_vertex(shape, child);
  memset(spans, 0, 8);
  for (int other = 0; other < shape->corner_count; other++) {
    const int vertex = simplex_vertex(shape, other);
    int steps = (shape->corners[other] ^ shape->corners[child]) >> shape->simplex_dim << shape->simplex_dim;
    if (vertex != own) steps |= 1 << (vertex - (vertex > own));
    for (int corner = 0; corner < 1 << shape->dim; corner++) spans[corner] |= ((steps & ~corner) == 0) << other;
  }
}

/* The monomials are centered on the middle of the element, which keeps the interpolation well conditioned. */
double monomial_at(const int exponents[3], const double at[3]) {
  double value = 1;
  for (int d = 0; d < 3; d++)
    for (int k = 0; k < exponents[d]; k++) value *= 2 * at[d] - 1;
  return value;
}

double monomial_slope(const int exponents[3], int d, const double at[3]) {
  int lowered[3] = {exponents[0], exponents[1], exponents[2]};
  return lowered[d]-- ? 2 * exponents[d] * monomial_at(lowered, at) : 0;
}

/* Lists the monomials whose degree in each factor of the shape (its simplex, and each interval) is at most the order.
 * At most `most_at_highest` factors may reach the order; that is 1 for types without inner nodes. */
static int list_monomials(const ElementType *type, int most_at_highest, int (*exponents)[3]) {
  const ElementShape *shape = type->shape;
  const int width = type->order + 1;
  int count = 0;
  for (int code = 0; code < (shape->dim == 3 ? width : 1) * width * width; code++) {
    const int powers[3] = {code % width, code / width % width, code / width / width};
    int in_simplex = 0, at_highest = 0;
    for (int d = 0; d < shape->simplex_dim; d++) in_simplex += powers[d];
    for (int d = shape->simplex_dim; d < shape->dim; d++) at_highest += powers[d] == type->order;
    if (in_simplex <= type->order && at_highest + (in_simplex == type->order) <= most_at_highest)
      memcpy(exponents[count++], powers, sizeof powers);
  }
  return count;
}

/* Inverts the monomials' values at the nodes, by Gauss-Jordan elimination. */
void interpolation_for(const ElementType *type, Interpolation *interpolation) {
  const int n = type->node_count;
  interpolation->type = type;
  if (list_monomials(type, 3, interpolation->exponents) != n) list_monomials(type, 1, interpolation->exponents);
  double rows[MAX_FILE_ELEMENT_NODES][2 * MAX_FILE_ELEMENT_NODES];
  for (int node = 0; node < n; node++) {
    double at[3];
    node_position(type, node, at);
    for (int m = 0; m < n; m++)
      rows[node][m] = monomial_at(interpolation->exponents[m], at), rows[node][n + m] = m == node;
  }
  for (int m = 0; m < n; m++) {
    int best = m;
    for (int row = m; row < n; row++)
      if (fabs(rows[row][m]) > fabs(rows[best][m])) best = row;
    const double pivot = rows[best][m];
    for (int k = 0; k < 2 * n; k++) {
      const double scaled = rows[best][k] / pivot;
      rows[best][k] = rows[m][k];
      rows[m][k] = scaled;
    }
    for (int row = 0; row < n; row++) {
      const double factor = row == m ? 0 : rows[row][m];
      for (int k = 0; k < 2 * n; k++) rows[row][k] -= factor * rows[m][k];
    }
  }
  for (int m = 0; m < n; m++) memcpy(interpolation->coefficients[m], &rows[m][n], n * sizeof(double));
}
