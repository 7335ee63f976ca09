#include "operator/geometry/basis.h"

Basis basis_of(const Elements *elements, Rule rule) {
  Basis basis = {.rule = rule};
  if (elements->is_simplex) {
    list_simplex_points(elements->dim, &rule, &basis.listed);
    basis.lines = basis.listed.count;
    basis.per_line = 1;
    return basis;
  }
  basis.lines = lines_per_element(elements, rule.count);
  basis.per_line = rule.count;
  basis.field = lagrange_table(elements->degree, &rule);
  basis.straight = lagrange_table(1, &rule);
  basis.curved = lagrange_table(elements->curved_degree, &rule);
  return basis;
}

/* On a cube, this makes a 1D rule of the three coordinates. The point is number (0, 1, 2) of its tensor product. */
Basis basis_through(const Elements *elements, const double reference[3], int *index) {
  *index = elements->is_simplex ? 0 : (elements->dim > 1 ? 3 : 0) + (elements->dim > 2 ? 18 : 0);
  if (elements->is_simplex)
    return (Basis){
        .lines = 1, .per_line = 1, .listed = {.count = 1, .at = {{reference[0], reference[1], reference[2]}}}};
  return basis_of(elements, (Rule){.count = 3, .points = {reference[0], reference[1], reference[2]}});
}

void node_point(CellType type, const Rule *nodes, int node, double reference[3]) {
  int steps[3];
  steps_of_node(type, nodes->count - 1, node, steps);
  for (int d = 0; d < 3; d++)
    reference[d] = type.is_simplex ? steps[d] / (nodes->count - 1.0) : nodes->points[steps[d]];
}

/* The points 0 and 1 get the weight 1, so that a point on a part has the part's own weight. */
static Rule rule_with_ends(Rule rule) {
  Rule with_ends = {.count = rule.count + 2};
  for (int i = 0; i < rule.count; i++)
    with_ends.points[1 + i] = rule.points[i], with_ends.weights[1 + i] = rule.weights[i];
  with_ends.points[rule.count + 1] = with_ends.weights[0] = with_ends.weights[rule.count + 1] = 1;
  return with_ends;
}

static void find_on_cube(CellType type, TreePart part, const Rule *rule, int16_t *points, PartBasis *on_parts) {
  on_parts->per_part = integer_power(rule->count, __builtin_popcount((unsigned)part_extent(part)));
  for (int k = 0; k < on_parts->per_part; k++) {
    int steps[3] = {0};
    on_parts->weights[k] = 1;
    for (int d = 0, rest = k; d < type.dim; d++) {
      steps[d] = (part_corner(part) >> d & 1) * (rule->count + 1);
      if (!(part_extent(part) >> d & 1)) continue;
      steps[d] = 1 + rest % rule->count;
      on_parts->weights[k] *= rule->weights[rest % rule->count];
      rest /= rule->count;
    }
    points[k] = (int16_t)node_at_steps(type, rule->count + 1, steps);
  }
}

static void list_on_simplex(CellType type, TreePart part, const Rule *rule, int16_t *points, PartBasis *on_parts) {
  PointList own, *all = &on_parts->basis.listed;
  list_simplex_points(part_corners(type, part, (int[8]){0}).dim, rule, &own);
  on_parts->per_part = own.count;
  for (int k = 0; k < own.count; k++, all->count++) {
    points[k] = (int16_t)all->count;
    point_on_part(type, part, own.at[k], all->at[all->count]);
    on_parts->weights[k] = all->weights[all->count] = own.weights[k];
  }
  on_parts->basis.lines = all->count;
}

void basis_on_parts(const Elements *cells, int count, const TreePart *parts, Rule rule, PartBasis *on_parts) {
  on_parts->basis = cells->is_simplex ? (Basis){.rule = rule_with_ends(rule), .per_line = 1, .listed = {0}}
                                      : basis_of(cells, rule_with_ends(rule));
  for (int p = 0; p < count; p++)
    (cells->is_simplex ? list_on_simplex : find_on_cube)(type_of(cells), parts[p], &rule, on_parts->points[p],
                                                         on_parts);
}

void basis_on_faces(const Elements *cells, Rule rule, PartBasis *on_faces) {
  TreePart faces[6];
  for (int face = 0; face < face_count(type_of(cells)); face++) faces[face] = face_part(type_of(cells), 0, face);
  basis_on_parts(cells, face_count(type_of(cells)), faces, rule, on_faces);
}
