#include "model/deformation/plastic_strains.h"
#include "operator/sampling.h"

/* A simplex has one fit. A cube has the same one along each direction. */
enum { MOST_FITTED_POINTS = 64 };

typedef struct {
  int dim, degree, point_count, node_count;
  double at[MOST_FITTED_POINTS + MAX_SIMPLEX_NODES][3]; /* the points, and then the nodes */
  double weights[MOST_FITTED_POINTS];
  double matrix[MAX_SIMPLEX_NODES][MOST_FITTED_POINTS];
} Fit;

static double inner_product(const Fit *fit, const double *a, const double *b) {
  double sum = 0;
  for (int q = 0; q < fit->point_count; q++) sum += fit->weights[q] * a[q] * b[q];
  return sum;
}

/* The least squares fit, from monomials that Gram and Schmidt's method makes orthonormal over the points. */
static void find_matrix(Fit *fit) {
  const CellType type = cell_type(fit->dim, true);
  const int places = fit->point_count + fit->node_count;
  double modes[MAX_SIMPLEX_NODES][MOST_FITTED_POINTS + MAX_SIMPLEX_NODES];
  for (int m = 0, powers[3] = {0}; m < node_count(type, fit->degree); m++, next_node(type, fit->degree, powers)) {
    double *mode = modes[m];
    for (int i = 0; i < places; i++) {
      mode[i] = 1;
      for (int d = 0; d < fit->dim; d++) mode[i] *= pow(fit->at[i][d] - 1.0 / (fit->dim + 1), powers[d]);
    }
    for (int earlier = 0; earlier < m; earlier++) {
      const double overlap = inner_product(fit, mode, modes[earlier]);
      for (int i = 0; i < places; i++) mode[i] -= overlap * modes[earlier][i];
    }
    const double norm = sqrt(inner_product(fit, mode, mode));
    for (int i = 0; i < places; i++) mode[i] /= norm;
    for (int node = 0; node < fit->node_count; node++)
      for (int q = 0; q < fit->point_count; q++)
        fit->matrix[node][q] += mode[fit->point_count + node] * fit->weights[q] * mode[q];
  }
}

static void make_fit(const Elements *cells, const Basis *basis, Fit *fit) {
  const Rule nodes = lobatto_rule(cells->degree + 1);
  *fit = cells->is_simplex ? (Fit){cells->dim, cells->degree - 1, basis->lines, .node_count = dofs_per_element(cells)}
                           : (Fit){1, cells->degree, basis->per_line, .node_count = nodes.count};
  for (int q = 0; q < fit->point_count; q++) {
    fit->weights[q] = cells->is_simplex ? basis->listed.weights[q] : basis->rule.weights[q];
    for (int d = 0; d < fit->dim; d++)
      fit->at[q][d] = cells->is_simplex ? basis->listed.at[q][d] : basis->rule.points[q];
  }
  for (int node = 0; node < fit->node_count; node++)
    node_point(cell_type(fit->dim, cells->is_simplex), &nodes, node, fit->at[fit->point_count + node]);
  find_matrix(fit);
}

/* Each pass fits along the slowest index, and makes that the fastest. */
static void apply_fit(const Fit *fit, int passes, int count, const double *at_points, double *at_nodes) {
  double buffers[2][MAX_SAMPLES];
  for (int pass = 0; pass < passes; pass++) {
    const double *in = pass == 0 ? at_points : buffers[1 - pass % 2];
    double *out = pass == passes - 1 ? at_nodes : buffers[pass % 2];
    const int others = count / fit->point_count;
    for (int other = 0; other < others; other++)
      for (int node = 0; node < fit->node_count; node++) {
        double sum = 0;
        for (int q = 0; q < fit->point_count; q++) sum += fit->matrix[node][q] * in[q * others + other];
        out[other * fit->node_count + node] = sum;
      }
    count = others * fit->node_count;
  }
}

void carry_plastic_strains_to_nodes(const Model *model, const double *at_points, double *at_nodes) {
  const Elements *cells = &model->regions[CELLS].elements;
  const Basis basis = model_basis(model, operator_rule(model->problem));
  const int points = point_count(&basis);
  Fit fit;
  make_fit(cells, &basis, &fit);
#pragma omp parallel for
  for (size_t k = 0; k < (size_t)cells->count * PLASTIC_ENTRIES; k++)
    apply_fit(&fit, cells->dim / fit.dim, points, &at_points[k * points], &at_nodes[k * dofs_per_element(cells)]);
}

PetscErrorCode add_plastic_results(const Model *model, const double *at_points, json_t *summary) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const Entries *materials = &model->problem->materials;
  const Basis basis = model_basis(model, operator_rule(model->problem));
  const int points = point_count(&basis);
  Peak *peaks, highest = {.value = -INFINITY};
  PetscCall(PetscMalloc1(materials->count, &peaks));
  for (int m = 0; m < materials->count; m++) peaks[m] = highest;
  for (int32_t cell = 0; cell < cells->count; cell++) {
    const double *strains = &at_points[((size_t)cell * PLASTIC_ENTRIES + EQUIVALENT_STRAIN) * points];
    Peak *peak = &peaks[cells->materials[cell]];
    for (int q = 0; q < points; q++) {
      if (!(strains[q] > peak->value)) continue;
      peak->value = strains[q];
      memcpy(peak->at, map_element_point(cells, &basis, cell, q).x, sizeof peak->at);
    }
  }
  PetscCall(reduce_peaks(model->mesh->comm, materials->count, peaks));
  for (int m = 0; m < materials->count; m++) {
    json_t *material = json_object_get(json_object_get(summary, "materials"), materials->entries[m].name);
    if (peaks[m].value > highest.value) highest = peaks[m];
    if (material && may_yield(&materials->entries[m].material))
      json_object_set_new(material, "max_plastic_strain", json_peak(cells->dim, &peaks[m], 1));
  }
  json_object_set_new(summary, "max_plastic_strain", json_peak(cells->dim, &highest, 1));
  PetscCall(PetscFree(peaks));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double plastic_strains_estimate_bytes(const DiscretizationSize *size) {
  const double points_per_node = size->type.is_simplex ? 1.4 : 1;
  for (int m = 0; m < size->material_count; m++)
    if (may_yield(&size->materials[m]))
      return size->cells * nodes_per_cell(size) * (1 + points_per_node) * PLASTIC_ENTRIES * sizeof(double);
  return 0;
}
