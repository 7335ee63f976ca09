#include "study/transient/initial_state.h"
#include "ghost/exchange.h"
#include "model/cell_values.h"
#include "operator/geometry/line_values.h"
#include "operator/sampling.h"

/* Values that differ by less than this share of their size differ by rounding. */
static const double ROUNDING = 1e-10;

/* The value beyond a jump on the way from a node to a point inside the cell, or else the node's own. Halving the way
 * toward the larger change closes in on a jump, whereas a continuous change fades. */
static double value_inside(const Expression *data, double at_node, const double node[3], const double inside[3]) {
  enum { HALVINGS = 30 };
  double shares[2] = {0, 1}, values[2] = {at_node, expression_value(data, inside)};
  const double least = fmax(fabs(values[1] - at_node) / 4, ROUNDING * fabs(at_node));
  for (int k = 0; k < HALVINGS && fabs(values[1] - values[0]) > least; k++) {
    const double share = (shares[0] + shares[1]) / 2;
    double x[3];
    for (int c = 0; c < 3; c++) x[c] = node[c] + share * (inside[c] - node[c]);
    const double value = expression_value(data, x);
    const int replaced = fabs(value - values[0]) > fabs(value - values[1]);
    shares[replaced] = share;
    values[replaced] = value;
  }
  return fabs(values[1] - values[0]) > least && isfinite(values[1]) ? values[1] : at_node;
}

/* A jump need not lie exactly on the border: cells only come near a curved one. It counts as on the border if it is
 * within half of the layer that the border's nodes stand for. Returns whether any value changed. */
static bool read_own_sides(const Model *model, double *values) {
  const Elements *cells = &model->regions[CELLS].elements;
  const Expression *data = &model->problem->time.initial;
  if (!expression_jumps(data) && !expression_uses(data, OP_ATAN2)) return false;
  Rule drawn_in = lobatto_rule(cells->degree + 1);
  drawn_in.points[0] = drawn_in.weights[0] / 2;
  drawn_in.points[cells->degree] = 1 - drawn_in.points[0];
  const Basis at_nodes = basis_at_nodes(cells), inside = model_basis(model, drawn_in);
  const size_t lines = (size_t)at_nodes.lines;
  const int nodes = at_nodes.per_line;
  bool has_changed = false;
#pragma omp parallel for reduction(|| : has_changed)
  for (size_t line = 0; line < lines * cells->count; line++) {
    MappedLine outer, inner;
    map_line(cells, &inside, (int32_t)(line / lines), (int)(line % lines), &inner);
    bool is_mapped = false;
    for (int i = 0; i < nodes; i++) {
      double *value = &values[line * nodes + i];
      const MappedPoint point = map_point(&inner, i);
      if (expression_value(data, point.x) == *value) continue;
      if (!is_mapped) map_line(cells, &at_nodes, (int32_t)(line / lines), (int)(line % lines), &outer);
      is_mapped = true;
      const double own = value_inside(data, *value, map_point(&outer, i).x, point.x);
      has_changed = has_changed || own != *value;
      *value = own;
    }
  }
  return has_changed;
}

/* `state` has the largest value of the cells around each node. They differ also where periodic sides meet. */
static PetscErrorCode cells_disagree(const Model *model, const double *values, const GhostedVector *state,
                                     int *disagree) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  const size_t per_cell = (size_t)model->dofs.per_cell;
  double difference = 0, size = 0;
#pragma omp parallel for reduction(max : difference, size)
  for (size_t k = 0; k < per_cell * cells->count; k++) {
    const double gap = state->values[cells->dofs[k]] - values[k];
    if (fabs(values[k]) > size) size = fabs(values[k]);
    if (gap > difference && !hanging_directions(mask_of(cells, (int32_t)(k / per_cell)), cells->dim, cells->degree + 1,
                                                (int)(k % per_cell)))
      difference = gap;
  }
  double largest[2] = {difference, size};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, largest, 2, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  *disagree = largest[0] > 100 * ROUNDING * largest[1];
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The integrals of the capacity against the cell's own basis functions, as the operator makes them. */
static void nodal_capacities(const Model *model, const Basis *basis, int32_t cell, double capacities[MAX_SAMPLES]) {
  const Elements *cells = &model->regions[CELLS].elements;
  const Material *material = &model->regions[CELLS].materials[cells->materials[cell]];

  memset(capacities, 0, model->dofs.per_cell * sizeof *capacities);
  for (int line = 0; line < basis->lines; line++) {
    MappedLine mapped;
    double on_line[MAX_POINTS];
    map_line(cells, basis, cell, line, &mapped);
    for (int q = 0; q < basis->per_line; q++) {
      MappedPoint point = map_point(&mapped, q);
      move_off_border(cells, cell, material, &basis->rule, point.x);
      on_line[q] = point.volume * property_at(material, CAPACITY, point.x);
    }
    test_on_line(cells, basis, line, on_line, capacities);
  }
}

/* At each node: its capacity, and the heat that the state lacks there. Then the same with weights in place of the
 * capacities, which on a simplex may be zero or negative. Last, the highest value and the highest negated value that
 * the cells give it. */
enum { NODAL_CAPACITY, LACKING_HEAT, WEIGHT, WEIGHTED_LACK, HIGHEST, NEGATED_LOWEST, NODAL_SUMS };

static void add_cell(const Model *model, int32_t cell, const double *values, double *capacities, const double *state,
                     GhostedVector sums[NODAL_SUMS]) {
  const Elements *cells = &model->regions[CELLS].elements;
  const int count = model->dofs.per_cell;
  const unsigned mask = mask_of(cells, cell);
  double heat[MAX_SAMPLES], of_cell = 0, hanging[2] = {-INFINITY, -INFINITY};
  element_values(cells, cell, state, 0, heat);
  for (int n = 0; n < count; n++) {
    of_cell += capacities[n];
    heat[n] = capacities[n] * (values[n] - heat[n]);
    if (!mask || !hanging_directions(mask, cells->dim, cells->degree + 1, n)) continue;
    hanging[0] = fmax(hanging[0], values[n]);
    hanging[1] = fmax(hanging[1], -values[n]);
  }
  resolve_hanging(halving_of_degree(cells->degree), mask, cells->dim, true, 1, capacities);
  resolve_hanging(halving_of_degree(cells->degree), mask, cells->dim, true, 1, heat);
  for (int n = 0; n < count; n++) {
    const int32_t dof = cells->dofs[(size_t)cell * count + n];
    const bool hangs = mask && hanging_directions(mask, cells->dim, cells->degree + 1, n);
    sums[NODAL_CAPACITY].values[dof] += capacities[n];
    sums[LACKING_HEAT].values[dof] += heat[n];
    sums[WEIGHT].values[dof] += cells->is_simplex ? of_cell : capacities[n];
    sums[WEIGHTED_LACK].values[dof] += cells->is_simplex ? of_cell * (values[n] - state[dof]) : heat[n];
    sums[HIGHEST].values[dof] = fmax(sums[HIGHEST].values[dof], hangs ? hanging[0] : values[n]);
    sums[NEGATED_LOWEST].values[dof] = fmax(sums[NEGATED_LOWEST].values[dof], hangs ? hanging[1] : -values[n]);
  }
}

static PetscErrorCode sum_at_nodes(const Model *model, const double *values, const double *state,
                                   GhostedVector sums[NODAL_SUMS]) {
  PetscFunctionBeginUser;
  const size_t per_cell = (size_t)model->dofs.per_cell;
  const Basis basis = model_basis(model, operator_rule(model->problem));
  for (int s = 0; s < NODAL_SUMS; s++) PetscCall(vector_create(&model->host_layout, &sums[s]));
  for (size_t i = 0; i < local_length(&model->host_layout); i++)
    sums[HIGHEST].values[i] = sums[NEGATED_LOWEST].values[i] = -INFINITY;
  /* The threads integrate a batch of cells, and one of them adds it up, so the order of the sums is fixed. */
  const int32_t batch = (int32_t)((1 << 20) / per_cell), count = model->mesh->cell_count;
  double *capacities;
  PetscCall(PetscMalloc1(PetscMin(batch, count) * per_cell, &capacities));
  for (int32_t first = 0; first < count; first += PetscMin(batch, count - first)) {
    const int32_t size = PetscMin(batch, count - first);
#pragma omp parallel for
    for (int32_t k = 0; k < size; k++) nodal_capacities(model, &basis, first + k, &capacities[k * per_cell]);
    for (int32_t k = 0; k < size; k++)
      add_cell(model, first + k, &values[(first + k) * per_cell], &capacities[k * per_cell], state, sums);
  }
  PetscCall(PetscFree(capacities));
  for (int s = 0; s < NODAL_SUMS; s++) PetscCall(s < HIGHEST ? compress_sums(&sums[s]) : share_maximum(&sums[s]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each node takes up the heat that it lacks, but stays between the values of its cells. Only hanging nodes and much
 * distorted cells can ask for more than that. What is left then goes to all the nodes that still have room. */
static PetscErrorCode keep_heat(const Model *model, const double *values, GhostedVector *state) {
  PetscFunctionBeginUser;
  GhostedVector sums[NODAL_SUMS];
  PetscCall(sum_at_nodes(model, values, state->values, sums));
  const double *capacity = sums[NODAL_CAPACITY].values, *lacking = sums[LACKING_HEAT].values,
               *highest = sums[HIGHEST].values, *negated_lowest = sums[NEGATED_LOWEST].values;
  const int32_t owned = model->host_layout.pattern.owned_count;
  enum { LEFT, HEADROOM_ABOVE, HEADROOM_BELOW, TOTALS };
  double *u = state->values, totals[TOTALS] = {0};
  for (int32_t i = 0; i < owned; i++) {
    const double before = u[i], weight = sums[WEIGHT].values[i];
    if (weight > 0) u[i] = fmax(-negated_lowest[i], fmin(highest[i], before + sums[WEIGHTED_LACK].values[i] / weight));
    totals[LEFT] += lacking[i] - capacity[i] * (u[i] - before);
    if (capacity[i] <= 0) continue;
    totals[HEADROOM_ABOVE] += capacity[i] * (highest[i] - u[i]);
    totals[HEADROOM_BELOW] += capacity[i] * (u[i] + negated_lowest[i]);
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, totals, TOTALS, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  const double headroom = totals[totals[LEFT] > 0 ? HEADROOM_ABOVE : HEADROOM_BELOW];
  const double share = headroom > 0 ? fmin(1, fabs(totals[LEFT]) / headroom) : 0;
  for (int32_t i = 0; i < owned; i++)
    if (capacity[i] > 0) u[i] += share * ((totals[LEFT] > 0 ? highest[i] : -negated_lowest[i]) - u[i]);
  for (int s = 0; s < NODAL_SUMS; s++) PetscCall(vector_destroy(&sums[s]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode initial_state_create(const Model *model, GhostedVector *state) {
  PetscFunctionBeginUser;
  const TimeSettings *time = &model->problem->time;
  double *values;
  PetscCall(PetscMalloc1((size_t)model->mesh->cell_count * model->dofs.per_cell, &values));
  PetscCall(interpolate_on_cells(model, &time->initial, time->initial_origin, values));
  int has_changed = read_own_sides(model, values), disagree = false;
  PetscCall(transfer_to_dofs(model, values, state));
  if (expression_varies(&time->initial)) {
    PetscCall(update_ghosts(state));
    PetscCall(cells_disagree(model, values, state, &disagree));
    PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &has_changed, 1, MPI_INT, MPI_LOR, model->mesh->comm));
    if (has_changed || disagree) PetscCall(keep_heat(model, values, state));
    PetscCall(zero_out_ghosts(state));
  }
  PetscCall(PetscFree(values));
  PetscFunctionReturn(PETSC_SUCCESS);
}
