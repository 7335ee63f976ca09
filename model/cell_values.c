#include "model/cell_values.h"
#include "ghost/exchange.h"
#include "operator/geometry/line_values.h"
#include "operator/sampling.h"

/* For the lower and the upper half of a cell: the parent's polynomials at the child's nodes, and the child's at the
 * parent's. */
typedef struct {
  Table to_child[2], to_parent[2];
} Interpolation;

static Interpolation interpolation_of(int degree) {
  Interpolation interpolation;
  const Rule nodes = lobatto_rule(degree + 1);
  for (int half = 0; half < 2; half++) {
    Rule in_parent = nodes, in_child = nodes;
    for (int i = 0; i <= degree; i++) {
      in_parent.points[i] = (nodes.points[i] + half) / 2;
      in_child.points[i] = 2 * nodes.points[i] - half;
    }
    interpolation.to_child[half] = lagrange_table(degree, &in_parent);
    Table *to_parent = &interpolation.to_parent[half];
    *to_parent = lagrange_table(degree, &in_child);
    for (int i = 0; i <= degree; i++)
      if ((2 * i > degree) != half) memset(to_parent->value[i], 0, sizeof to_parent->value[i]);
  }
  return interpolation;
}

/* In place, with the table of the child's half along each direction. */
static void interpolate_cell(const Table by_half[2], int dim, int child, double *values) {
  const int n = by_half->nodes, count = integer_power(n, dim);
  for (int d = 0, stride = 1; d < dim; d++, stride *= n)
    for (int line = 0; line < count / n; line++) {
      double *start = &values[line % stride + line / stride * stride * n], in[MAX_NODES];
      for (int i = 0; i < n; i++) in[i] = start[i * stride];
      for (int o = 0; o < n; o++) {
        start[o * stride] = 0;
        for (int i = 0; i < n; i++) start[o * stride] += by_half[child >> d & 1].value[o][i] * in[i];
      }
    }
}

/* These two fill in [component][node] of a new cell, from zeros. */
static void transfer_to_cube(const Model *old, const double *solution, const Interpolation *interpolation,
                             int32_t origin, const Cell *cell, double *values) {
  const Elements *cells = &old->regions[CELLS].elements;
  const int count = dofs_per_element(cells), dim = cells->dim, deeper = cell->level - old->mesh->cells[origin].level;
  for (int child = 0; child < (deeper < 0 ? 1 << dim : 1); child++)
    for (int c = 0; c < components_of(cells); c++) {
      double part[MAX_SAMPLES];
      element_values(cells, origin + child, solution, c, part);
      if (deeper > 0) interpolate_cell(interpolation->to_child, dim, cell_child_number(cell), part);
      if (deeper < 0) interpolate_cell(interpolation->to_parent, dim, child, part);
      for (int node = 0; node < count; node++) values[c * count + node] += part[node];
    }
}

static void transfer_to_simplex(const Model *old, const double *solution, int32_t origin, const Cell *cell,
                                double *values) {
  const Elements *cells = &old->regions[CELLS].elements;
  const int count = dofs_per_element(cells), components = components_of(cells);
  const Rule nodes = {.count = cells->degree + 1};
  CellFrame outer = cell_frame(old->mesh->coarse, &old->mesh->cells[origin]), own = cell_frame(old->mesh->coarse, cell);
  MappedPoint inverted;
  invert_tangents(cells->dim, cells->dim, outer.axes, &inverted);
  for (int node = 0; node < count; node++) {
    double at[3], in_tree[3], functions[MAX_SIMPLEX_NODES];
    node_point(type_of(cells), &nodes, node, at);
    point_in_frame(&own, at, in_tree);
    for (int d = 0; d < 3; d++) in_tree[d] -= outer.origin[d];
    for (int d = 0; d < 3; d++) at[d] = dot_product(inverted.inverse[d], in_tree);
    simplex_functions_at(cells, at, functions);
    for (int i = 0; i < count; i++)
      for (int c = 0; c < components; c++)
        values[c * count + node] +=
            functions[i] * solution[(size_t)cells->dofs[(size_t)origin * count + i] * components + c];
  }
}

PetscErrorCode transfer_to_cells(const Model *old, const double *solution, const Mesh *adapted, const int32_t *origins,
                                 double **values) {
  PetscFunctionBeginUser;
  const Elements *cells = &old->regions[CELLS].elements;
  const size_t per_cell = (size_t)dofs_per_element(cells) * components_of(cells);
  const Interpolation interpolation = interpolation_of(cells->degree);
  PetscCall(PetscCalloc1(adapted->cell_count * per_cell, values));
#pragma omp parallel for
  for (int32_t cell = 0; cell < adapted->cell_count; cell++)
    if (cells->is_simplex)
      transfer_to_simplex(old, solution, origins[cell], &adapted->cells[cell], &(*values)[cell * per_cell]);
    else
      transfer_to_cube(old, solution, &interpolation, origins[cell], &adapted->cells[cell],
                       &(*values)[cell * per_cell]);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void values_of_cells(const Model *model, const double *solution, double *values) {
  const Elements *cells = &model->regions[CELLS].elements;
  const size_t count = (size_t)dofs_per_element(cells), components = (size_t)components_of(cells);
#pragma omp parallel for
  for (size_t part = 0; part < components * cells->count; part++)
    element_values(cells, (int32_t)(part / components), solution, (int)(part % components), &values[part * count]);
}

PetscErrorCode interpolate_on_cells(const Model *model, const Expression *expression, const Value *origin,
                                    double *values) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis at_nodes = basis_at_nodes(cells);
  const size_t lines = (size_t)at_nodes.lines, nodes = (size_t)at_nodes.per_line;
  size_t first_bad = SIZE_MAX;
#pragma omp parallel for reduction(min : first_bad)
  for (size_t line = 0; line < lines * cells->count; line++) {
    MappedLine mapped;
    map_line(cells, &at_nodes, (int32_t)(line / lines), (int)(line % lines), &mapped);
    for (size_t i = line * nodes; i < (line + 1) * nodes; i++) {
      values[i] = expression_varies(expression)
                      ? expression_value(expression, map_point(&mapped, (int)(i - line * nodes)).x)
                      : expression->constant;
      if (!isfinite(values[i]) && i < first_bad) first_bad = i;
    }
  }
  char message[MESSAGE_BYTES] = "";
  if (first_bad < SIZE_MAX)
    snprintf(message, sizeof message, "%s is not finite at %s", value_label(origin).text,
             point_phrase(cells->dim, map_element_point(cells, &at_nodes, (int32_t)(first_bad / nodes / lines),
                                                        (int)(first_bad % (nodes * lines)))
                                          .x)
                 .text);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The cells around a DoF agree on its value, so it takes their largest: unlike a mean, that rounds nothing. The ranks
 * exchange it, because the DoF's owner may have none of those cells. */
PetscErrorCode transfer_to_dofs(const Model *model, const double *values, GhostedVector *solution) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const int count = dofs_per_element(cells), components = components_of(cells);
  PetscCall(vector_create(&model->host_layout, solution));
  for (size_t i = 0; i < local_length(solution->layout); i++) solution->values[i] = -INFINITY;
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int node = 0; node < count; node++) {
      const unsigned mask = mask_of(cells, cell);
      if (mask && hanging_directions(mask, cells->dim, cells->degree + 1, node)) continue;
      double *of_node = &solution->values[(size_t)cells->dofs[(size_t)cell * count + node] * components];
      for (int c = 0; c < components; c++)
        of_node[c] = PetscMax(of_node[c], values[((size_t)cell * components + c) * count + node]);
    }
  PetscCall(share_maximum(solution));
  PetscCall(zero_out_ghosts(solution));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double cell_values_estimate_bytes(const DiscretizationSize *size) {
  return size->cells * nodes_per_cell(size) * size->components * sizeof(double);
}
