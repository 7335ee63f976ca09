#include "app/transfer.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "operator/sampling.h"

/* By the half that the child is: the parent's polynomials at the child's nodes, and the child's at the parent's. */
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

PetscErrorCode transfer_to_cells(const Model *old, const double *solution, const Mesh *adapted, const int32_t *origins,
                                 double **values) {
  PetscFunctionBeginUser;
  const Elements *cells = &old->regions[CELLS].elements;
  const int count = dofs_per_element(cells), dim = cells->dim, components = components_of(cells);
  const Interpolation interpolation = interpolation_of(cells->degree);
  PetscCall(PetscCalloc1((size_t)adapted->cell_count * components * count, values));
#pragma omp parallel for
  for (int32_t cell = 0; cell < adapted->cell_count; cell++) {
    const int deeper = adapted->cells[cell].level - old->mesh->cells[origins[cell]].level;
    for (int child = 0; child < (deeper < 0 ? 1 << dim : 1); child++)
      for (int c = 0; c < components; c++) {
        double part[MAX_SAMPLES];
        element_values(cells, origins[cell] + child, solution, c, part);
        if (deeper > 0) interpolate_cell(interpolation.to_child, dim, cell_child_number(&adapted->cells[cell]), part);
        if (deeper < 0) interpolate_cell(interpolation.to_parent, dim, child, part);
        for (int node = 0; node < count; node++)
          (*values)[((size_t)cell * components + c) * count + node] += part[node];
      }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A DoF takes the mean of the cells whose own node it is. Its owner may have none of them. */
PetscErrorCode transfer_to_dofs(const Model *model, const double *values, GhostedVector *solution) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const int count = dofs_per_element(cells), components = components_of(cells);
  GhostedVector votes;
  PetscCall(vector_create(&model->host_layout, solution));
  PetscCall(vector_create(&model->host_layout, &votes));
  for (int32_t cell = 0; cell < cells->count; cell++)
    for (int node = 0; node < count; node++) {
      const unsigned mask = mask_of(cells, cell);
      if (mask && hanging_directions(mask, cells->dim, cells->degree + 1, node)) continue;
      for (int c = 0, dof = cells->dofs[(size_t)cell * count + node] * components; c < components; c++, dof++) {
        solution->values[dof] += values[((size_t)cell * components + c) * count + node];
        votes.values[dof]++;
      }
    }
  PetscCall(compress(solution));
  PetscCall(compress(&votes));
  PetscCall(vector_invert(&votes));
  PetscCall(vector_multiply(&votes, solution, solution));
  PetscCall(vector_destroy(&votes));
  PetscFunctionReturn(PETSC_SUCCESS);
}
