/* The data of the recovery, and the raw fluxes at the nodes of one cell. */
#pragma once
#include "operator/laws/compliance.h"
#include "operator/laws/deformation.h"

/* What is averaged at a node: the flux, then its divergence for each component. */
enum { MAX_RECOVERED = SYMMETRIC_ENTRIES + 3 };

/* A heat flux is a vector. A stress is a symmetric tensor, in the order of symmetric_index. */
PORTABLE_INLINE int flux_entries(bool is_vector) { return is_vector ? SYMMETRIC_ENTRIES : 3; }

/* One node of one cell. */
typedef struct {
  double weight; /* 0 where the cell shrinks to nothing */
  double raw[MAX_RECOVERED], recovered[MAX_RECOVERED];
  double value[3], x[3], temperature;
  const double (*inverse)[3]; /* of the Jacobian; in an affine cell all nodes share the first one's */
  double own_inverse[3][3];
} RecoveryNode;

enum { NODE_STRIDE = sizeof(RecoveryNode) / sizeof(double) };

/* Integrals over one cell. All but the volume are energies. */
typedef struct {
  double volume;
  double error;       /* the square of the estimated error */
  double mean_flux;   /* of the cell's mean flux */
  double unit_strain; /* of a gradient that is as large as the solution itself, over a length of 1 */
  double gradient;    /* of the whole gradient, as if a rotation took energy too */
} CellEnergies;

/* What acts on a face of a cell. */
typedef struct {
  int32_t material : 29; /* among the boundary's */
  uint32_t loaded : 3;   /* a bit for each component whose flux is prescribed; 0 inside the mesh */
} FaceCondition;

/* The reference gradients of a simplex's basis functions at its nodes, indexed [node][function][direction]. */
typedef double SimplexSlopes[MAX_SIMPLEX_NODES][MAX_SIMPLEX_NODES][3];

typedef struct {
  Elements cells; /* with their DoFs */
  const Material *materials, *boundary_materials;
  const FaceCondition *conditions; /* [cell][face] */
  const Basis *basis;              /* at the nodes */
  const Halving *halving;
  const SimplexSlopes *slopes;
  const double *solution;
  const double *temperatures;            /* [cell][node] of a solid; may be NULL */
  const double *plastic_strains;         /* likewise, with an entry before the node */
  double *weights, *sums[MAX_RECOVERED]; /* [node] */
  const int32_t *batch;                  /* the cells of one launch */
  int spacing;            /* only every so many items have a cell, which spreads a small batch over all of a GPU */
  RecoveryNode *nodes;    /* [cell of the batch][node] */
  CellEnergies *energies; /* [cell] */
} RecoveryArgs;

/* The derivative along reference direction d, at node i, of the member that `number` points at in that node. `at` has
 * the node's steps. Differences from the node's own value keep the digits of a small slope on a high level. */
PORTABLE_INLINE double slope_along(const RecoveryArgs *args, int d, int i, const int at[3], const double *number) {
  double slope = 0;
  if (args->cells.is_simplex) {
    KEEP_ROLLED for (int k = 0; k < args->basis->lines; k++) slope +=
        (*args->slopes)[i][k][d] * (number[(k - i) * NODE_STRIDE] - *number);
    return slope;
  }
  const int n = args->basis->field.nodes, stride = NODE_STRIDE * (d == 0 ? 1 : d == 1 ? n : n * n);
  const double *row = args->basis->field.derivative[at[d]], *line = number - at[d] * stride;
  KEEP_ROLLED for (int k = 0; k < n; k++) slope += row[k] * (line[k * stride] - *number);
  return slope;
}

/* Fills in the positions, the Jacobians and the weights. Returns the volume. */
PORTABLE_CALLED double map_nodes(const RecoveryArgs *args, int32_t cell, RecoveryNode *nodes) {
  const Elements *cells = &args->cells;
  const Rule *rule = &args->basis->rule;
  const int n = args->basis->per_line, lines = args->basis->lines;
  const bool is_affine = cells->shapes[cell] <= SHAPE_AFFINE && !cells->is_simplex; /* a simplex maps fast anyway */
  const double *corners = shape_nodes(cells, cell);
  MappedLine mapped;
  double volume = 0, determinant = 0;
  for (int line = 0; line < (is_affine ? 1 : lines); line++) {
    map_line(cells, args->basis, cell, line, &mapped);
    mapped.is_axisymmetric = false; /* a node on the axis has a flux too, and needs a weight */
    for (int i = 0; i < (is_affine ? 1 : n); i++) {
      const MappedPoint point = map_point(&mapped, i);
      RecoveryNode *node = &nodes[line * n + i];
      UNROLLED_FOR (k, 9) node->own_inverse[k / 3][k % 3] = point.inverse[k / 3][k % 3];
      UNROLLED_FOR (c, 3) node->x[c] = point.x[c];
      node->inverse = node->own_inverse;
      volume += node->weight = point.volume;
      determinant = fabs(point.determinant);
    }
  }
  if (!is_affine) {
    for (int i = 0; i < lines * n; i++)
      if (nodes[i].weight <= 1e-13 * volume) nodes[i].weight = 0;
    return volume;
  }
  double edges[3][3] = {{0}};
  for (int d = 0; d < cells->dim; d++)
    UNROLLED_FOR (c, 3) edges[d][c] = corners[(3 << d) + c] - corners[c];
  for (int line = 0; line < lines; line++) {
    const int y = line % n, z = line / n;
    const double weight = determinant * rule->weights[y] * (cells->dim == 3 ? rule->weights[z] : 1);
    double start[3];
    UNROLLED_FOR (c, 3) start[c] = corners[c] + rule->points[y] * edges[1][c] + rule->points[z] * edges[2][c];
    for (int i = 0; i < n; i++) {
      RecoveryNode *node = &nodes[line * n + i];
      UNROLLED_FOR (c, 3) node->x[c] = start[c] + rule->points[i] * edges[0][c];
      node->inverse = nodes->own_inverse;
      node->weight = weight * rule->weights[i];
    }
  }
  return determinant;
}

PORTABLE_CALLED Response response_at_node(const RecoveryArgs *args, int32_t cell, const RecoveryNode *node) {
  const Material *material = &args->materials[args->cells.materials[cell]];
  double inside[3] = {node->x[0], node->x[1], node->x[2]};
  if (response_varies(material)) move_off_border(&args->cells, cell, material, &args->basis->rule, inside);
  return response_at(material, inside, node->temperature);
}

PORTABLE_INLINE void gradient_at_node(const RecoveryArgs *args, bool is_vector, int i, const int at[3],
                                      const RecoveryNode *node, double gradient[3][3]) {
  const int dim = args->cells.dim;
  UNROLLED_FOR (c, 1 + 2 * is_vector) {
    double slopes[3];
    if (c >= dim) continue;
    UNROLLED_FOR (d, 3) slopes[d] = d < dim ? slope_along(args, d, i, at, &node->value[c]) : 0;
    UNROLLED_FOR (d, 3)
      gradient[c][d] =
          slopes[0] * node->inverse[0][d] + slopes[1] * node->inverse[1][d] + slopes[2] * node->inverse[2][d];
  }
}

PORTABLE_INLINE double plastic_strain_at_node(const RecoveryArgs *args, int32_t cell, int i, int entry) {
  return args->plastic_strains ? plastic_strains_of(&args->cells, args->plastic_strains, cell, entry)[i] : 0;
}

/* Of a solid that needs a tangent. */
PORTABLE_CALLED void stress_at_node(const RecoveryArgs *args, int32_t cell, int i, const RecoveryNode *node,
                                    const Response *response, const double gradient[3][3], double stress[3][3]) {
  const Material *material = &args->materials[args->cells.materials[cell]];
  double plastic[PLASTIC_ENTRIES], inside[3] = {node->x[0], node->x[1], node->x[2]};
  UNROLLED_FOR (k, PLASTIC_ENTRIES) plastic[k] = plastic_strain_at_node(args, cell, i, k);
  move_off_border(&args->cells, cell, material, &args->basis->rule, inside);
  true_stress(material, response, inside, plastic, gradient, stress);
}

/* Fills in the raw fluxes and their mean, and returns the integral of the gradient's square. */
PORTABLE_INLINE double evaluate_fluxes(const RecoveryArgs *args, bool is_vector, int32_t cell, double volume,
                                       RecoveryNode *nodes, double *mean) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), entries = flux_entries(is_vector);
  const Material *material = &args->materials[cells->materials[cell]];
  const bool varies = response_varies(material), is_linear = !is_vector || !needs_tangent(material);
  Response response = response_at_node(args, cell, nodes);
  double square = 0;
  UNROLLED_FOR (k, entries) mean[k] = 0;
  for (int i = 0, at[3] = {0}; i < count; i++, next_node(type_of(cells), cells->degree, at)) {
    RecoveryNode *node = &nodes[i];
    if (node->weight == 0) continue;
    double gradient[3][3] = {{0}}, flux[3][3] = {{0}};
    gradient_at_node(args, is_vector, i, at, node, gradient);
    UNROLLED_FOR (c, 1 + 2 * is_vector) square += node->weight * dot_product(gradient[c], gradient[c]);
    if (is_vector) complete_gradient(cells, cell, node->x, node->value[0], gradient);
    if (varies) response = response_at_node(args, cell, node);
    if (is_linear)
      whole_flux(&response, gradient, flux);
    else
      stress_at_node(args, cell, i, node, &response, gradient, flux);
    UNROLLED_FOR (d, 3)
      UNROLLED_FOR (c, 1 + d * is_vector) node->raw[is_vector ? symmetric_index(c, d) : d] = flux[c][d];
    /* Data, and a deformed shape, need to be sound only inside the cells. */
    if ((varies || !is_linear) && !isfinite(flux[0][0] + flux[1][1] + flux[2][2])) node->weight = 0;
    if (node->weight > 0)
      UNROLLED_FOR (k, entries) mean[k] += node->weight / volume * node->raw[k];
  }
  for (int i = 0; i < count; i++)
    if (nodes[i].weight == 0)
      UNROLLED_FOR (k, entries) nodes[i].raw[k] = mean[k];
  return square;
}

/* On simplices and at an odd degree, the fluxes' own jumps show the error. See error_at_node. */
PORTABLE_INLINE bool needs_divergence(const Elements *cells) { return !cells->is_simplex && cells->degree % 2 == 0; }

PORTABLE_INLINE int averaged_count(const Elements *cells) {
  return flux_entries(cells->is_vector) + (needs_divergence(cells) ? components_of(cells) : 0);
}

PORTABLE_INLINE bool is_on_border(const Elements *cells, const int at[3], int d) {
  return d < cells->dim && (at[d] == 0 || at[d] == cells->degree);
}

PORTABLE_INLINE bool is_on_any_border(const Elements *cells, const int at[3]) {
  if (cells->is_simplex && corner_weight_of_node(cells->degree, at, 0) == 0) return true;
  return is_on_border(cells, at, 0) || is_on_border(cells, at, 1) || is_on_border(cells, at, 2);
}

/* A node inside a cell has no other cell to be compared with, and gets 0. */
PORTABLE_INLINE void evaluate_divergences(const RecoveryArgs *args, bool is_vector, RecoveryNode *nodes) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), entries = flux_entries(is_vector), dim = cells->dim;
  for (int i = 0, at[3] = {0}; i < count; i++, next_node(type_of(cells), cells->degree, at)) {
    RecoveryNode *node = &nodes[i];
    const bool is_shared = is_on_any_border(cells, at);
    double divergence[3] = {0};
    UNROLLED_FOR (a, 3)
      for (int d = 0; d < dim && a < dim && is_shared && node->weight > 0; d++) {
        const double factor = node->inverse[a][d];
        if (factor == 0) continue; /* as two of three are in a box */
        UNROLLED_FOR (c, 1 + 2 * is_vector)
          divergence[c] += factor * slope_along(args, a, i, at, &node->raw[is_vector ? symmetric_index(c, d) : d]);
      }
    UNROLLED_FOR (c, 1 + 2 * is_vector) node->raw[entries + c] = divergence[c];
  }
}

/* Fills in all of the cell's nodes but for what is recovered. */
PORTABLE_INLINE CellEnergies evaluate_cell(const RecoveryArgs *args, bool is_vector, int32_t cell, RecoveryNode *nodes,
                                           double *mean) {
  const Elements *cells = &args->cells;
  const int count = dofs_per_element(cells), components = is_vector ? cells->dim : 1;
  const int32_t *dofs = &cells->dofs[(size_t)cell * count];
  for (int c = 0; c < components; c++) {
    for (int i = 0; i < count; i++) nodes[i].value[c] = args->solution[(size_t)dofs[i] * components + c];
    resolve_hanging(args->halving, mask_of(cells, cell), cells->dim, false, NODE_STRIDE, &nodes->value[c]);
  }
  for (int i = 0; i < count && is_vector && components == 2; i++) nodes[i].value[2] = 0;
  for (int i = 0; i < count; i++)
    nodes[i].temperature = args->temperatures ? args->temperatures[(size_t)cell * count + i] : nodes[i].value[0];
  CellEnergies energies = {map_nodes(args, cell, nodes), 0, 0, 0, 0};
  energies.gradient = evaluate_fluxes(args, is_vector, cell, energies.volume, nodes, mean);
  if (needs_divergence(cells)) evaluate_divergences(args, is_vector, nodes);
  return energies;
}
