#include "study/steady/flows.h"
#include "model/joints/results.h"
#include "operator/deformation/pressure.h"
#include "operator/laws/law.h"

static void add_flow(double flow, int component, FlowSums *sums) {
  sums->totals[component] += flow;
  sums->magnitudes += fabs(flow);
  sums->squares += flow * flow;
  sums->largest = PetscMax(sums->largest, fabs(flow));
}

/* The threads sum up this many parts of the nodes, so that the order of the sums does not depend on them. */
enum { PARTS = 64 };

static int32_t first_node_of(const Model *model, int part) {
  return (int32_t)((int64_t)model->dofs.owned_count * part / PARTS);
}

static void add_parts(const FlowSums parts[PARTS], FlowSums *sums) {
  for (const FlowSums *part = parts; part < parts + PARTS; part++) {
    for (int c = 0; c < 3; c++) sums->totals[c] += part->totals[c];
    sums->magnitudes += part->magnitudes;
    sums->squares += part->squares;
    sums->largest = PetscMax(sums->largest, part->largest);
  }
}

static bool has_given_load(const Material *material) {
  for (int p = SOURCE; p <= PRESSURE; p++)
    if (!expression_is_zero(&material->properties[p])) return true;
  return false;
}

/* Its linearization has a load too. */
static bool has_load(const Material *material) { return has_given_load(material) || loss_is_nonlinear(material); }

static bool has_own_load(const Material *material) {
  Material without_ambient = *material;
  without_ambient.properties[AMBIENT] = (Expression){0};
  return has_given_load(&without_ambient);
}

static PetscErrorCode integrate_region(const Model *model, int region, Integrand integrand, GhostedVector *scratch,
                                       GhostedVector *on_host) {
  PetscFunctionBeginUser;
  PetscCall(
      operator_integrate_region(model->op, &model->regions[region], operator_rule(model->problem), integrand, scratch));
  PetscCall(vector_create(&model->host_layout, on_host));
  PetscCall(vector_copy(scratch, on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static double entry_or_zero(const GhostedVector *vector, int32_t i) { return vector->values ? vector->values[i] : 0; }

static PetscErrorCode list_face_loads(Loads *loads, GhostedVector *scratch) {
  PetscFunctionBeginUser;
  const Model *model = loads->model;
  GhostedVector load = {0}, weights = {0};
  if (any_material(&model->regions[FACES], has_load))
    PetscCall(integrate_region(model, FACES, INTEGRAND_LOAD, scratch, &load));
  if (any_material(&model->regions[FACES], has_reaction) && !has_springs(model))
    PetscCall(integrate_region(model, FACES, INTEGRAND_UPTAKE, scratch, &weights));
  const int32_t count = load.values || weights.values ? model->host_layout.pattern.owned_count : 0;
  for (int32_t i = 0, capacity = 0; i < count; i++) {
    const FaceLoad face = {i, entry_or_zero(&load, i), entry_or_zero(&weights, i)};
    if (face.load == 0 && face.weight == 0) continue;
    if (loads->face_count == capacity)
      PetscCall(PetscRealloc((size_t)(capacity = 2 * capacity + 64) * sizeof face, &loads->face_loads));
    loads->face_loads[loads->face_count++] = face;
  }
  PetscCall(vector_destroy(&load));
  PetscCall(vector_destroy(&weights));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Without thermal strain, the cells' loads are the whole load less the faces', so no source is evaluated again. */
static PetscErrorCode sum_cell_loads(Loads *loads, const GhostedVector *load, GhostedVector *scratch) {
  PetscFunctionBeginUser;
  const Model *model = loads->model;
  const bool is_strained = any_material(&model->regions[CELLS], has_thermal_strain);
  const int components = model->problem->components;
  GhostedVector forces = {0};
  if (is_strained) PetscCall(integrate_region(model, CELLS, INTEGRAND_FORCES, scratch, &forces));
  FlowSums parts[PARTS];
#pragma omp parallel for
  for (int part = 0; part < PARTS; part++) {
    FlowSums sums = {0};
    int32_t dof = first_node_of(model, part) * components, face = 0;
    while (face < loads->face_count && loads->face_loads[face].dof < dof) face++;
    while (dof < first_node_of(model, part + 1) * components)
      for (int c = 0; c < components; c++, dof++) {
        const bool is_on_face = face < loads->face_count && loads->face_loads[face].dof == dof;
        const double of_faces = is_on_face ? loads->face_loads[face++].load : 0;
        add_flow(is_strained ? entry_or_zero(&forces, dof) : load->values[dof] - of_faces, c, &sums);
      }
    parts[part] = sums;
  }
  add_parts(parts, &loads->cell_loads);
  PetscCall(vector_destroy(&forces));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode loads_create(const Model *model, const GhostedVector *load, GhostedVector *scratch, Loads *loads) {
  PetscFunctionBeginUser;
  *loads = (Loads){.model = model};
  PetscCall(list_face_loads(loads, scratch));
  if (any_material(&model->regions[CELLS], has_load)) PetscCall(sum_cell_loads(loads, load, scratch));
  if (any_material(&model->regions[CELLS], has_reaction))
    PetscCall(integrate_region(model, CELLS, INTEGRAND_UPTAKE, scratch, &loads->cell_weights));
  loads->is_driven =
      loads->cell_loads.magnitudes > 0 || (loads->face_count > 0 && any_material(&model->regions[FACES], has_own_load));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &loads->is_driven, 1, MPI_C_BOOL, MPI_LOR, model->mesh->comm));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode loads_destroy(Loads *loads) {
  PetscFunctionBeginUser;
  PetscCall(vector_destroy(&loads->cell_weights));
  PetscCall(PetscFree(loads->face_loads));
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_uniform_response(const Loads *loads, const double field[3], GhostedVector *sum) {
  const int components = loads->model->problem->components;
  for (int32_t dof = 0; loads->cell_weights.values && dof < sum->layout->pattern.owned_count; dof++)
    sum->values[dof] += loads->cell_weights.values[dof] * field[dof % components];
  for (int32_t k = 0; k < loads->face_count; k++) {
    const FaceLoad *face = &loads->face_loads[k];
    sum->values[face->dof] += face->weight * field[face->dof % components];
  }
}

static PetscErrorCode reduce_sums(MPI_Comm comm, FlowSums *sums) {
  PetscFunctionBeginUser;
  double largest = sums->largest;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, sizeof *sums / sizeof(double), MPI_DOUBLE, MPI_SUM, comm));
  sums->largest = largest;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_spring_forces(const Solution *solution, FlowSums *sums) {
  PetscFunctionBeginUser;
  const Model *model = solution->model;
  GhostedVector u, product, on_host;
  PetscCall(vector_create(&model->layout, &u));
  PetscCall(vector_create(&model->layout, &product));
  PetscCall(vector_create(&model->host_layout, &on_host));
  PetscCall(vector_copy(&solution->values, &u));
  PetscCall(operator_apply_springs(model->op, &u, &product));
  PetscCall(vector_copy(&product, &on_host));
  for (int32_t dof = 0; dof < model->host_layout.pattern.owned_count; dof++)
    add_flow(-on_host.values[dof], dof % model->problem->components, sums);
  PetscCall(vector_destroy(&u));
  PetscCall(vector_destroy(&product));
  PetscCall(vector_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void add_follower_forces(const Solution *solution, FlowSums *sums) {
  const Region *faces = &solution->model->regions[FACES];
  const Basis basis = boundary_basis(solution->model, operator_rule(solution->model->problem));
  for (int32_t face = 0; face < faces->elements.count; face++)
    add_follower_load(faces, &basis, face, solution->values.values, (double[3]){0}, sums->totals, (double[3]){0});
}

/* `rest` gets the reactions without them. */
static PetscErrorCode add_slide_forces(const Solution *solution, FlowSums *sums, GhostedVector *rest) {
  PetscFunctionBeginUser;
  const Slides *slides = &solution->model->slides;
  const int components = solution->model->problem->components;
  PetscCall(vector_create(solution->reactions.layout, rest));
  PetscCall(vector_copy(&solution->reactions, rest));
  for (int32_t k = 0; k < slides->owned_count; k++) {
    split_off_slide_force(slides, k, components, rest->values, (double[3]){0});
    for (int32_t c = 0, dof = slides->nodes[k].node * components; c < components; c++, dof++)
      add_flow(solution->reactions.values[dof] - rest->values[dof], c, sums);
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode measure_flows(const Loads *loads, const Solution *solution, Flows *flows) {
  PetscFunctionBeginUser;
  const Model *model = loads->model;
  const int components = model->problem->components;
  const double *u = solution->values.values, *weights = loads->cell_weights.values;
  FlowSums cells = loads->cell_loads, boundaries = {0}, residual = {0};
  FlowSums parts[3][PARTS];
  GhostedVector without_slides = {0};
  if (has_springs(model)) PetscCall(add_spring_forces(solution, &boundaries));
  if (deforms_much(model)) add_follower_forces(solution, &boundaries);
  if (has_turned_sides(model))
    PetscCall(measure_periodic_forces(model, &solution->values, boundaries.totals, &boundaries.magnitudes));
  if (model->slides.has_any) PetscCall(add_slide_forces(solution, &boundaries, &without_slides));
  const double *reactions = (model->slides.has_any ? &without_slides : &solution->reactions)->values;
#pragma omp parallel for
  for (int part = 0; part < PARTS; part++) {
    FlowSums of_cells = {0}, of_fixed = {0}, of_free = {0};
    for (int32_t dof = first_node_of(model, part) * components, end = first_node_of(model, part + 1) * components;
         dof < end;)
      for (int c = 0; c < components; c++, dof++) {
        add_flow(reactions[dof], c, model->constrained[dof] ? &of_fixed : &of_free);
        if (weights) add_flow(-weights[dof] * u[dof], c, &of_cells);
      }
    parts[0][part] = of_cells, parts[1][part] = of_fixed, parts[2][part] = of_free;
  }
  PetscCall(vector_destroy(&without_slides));
  add_parts(parts[0], &cells);
  add_parts(parts[1], &boundaries);
  add_parts(parts[2], &residual);
  for (int32_t k = 0; k < loads->face_count; k++) {
    const FaceLoad *face = &loads->face_loads[k];
    add_flow(face->load - face->weight * u[face->dof], face->dof % components, &boundaries);
  }
  PetscCall(reduce_sums(model->mesh->comm, &cells));
  PetscCall(reduce_sums(model->mesh->comm, &boundaries));
  PetscCall(reduce_sums(model->mesh->comm, &residual));
  /* Radial forces cancel around the ring. */
  if (has_hoop_strain(&model->regions[CELLS].elements)) cells.totals[0] = boundaries.totals[0] = residual.totals[0] = 0;
  *flows = (Flows){.balance.turnover = cells.magnitudes + boundaries.magnitudes,
                   .norm = sqrt(cells.squares + boundaries.squares),
                   .largest = fmax(cells.largest, boundaries.largest),
                   .residual_norm = sqrt(residual.squares),
                   .residual_total = sqrt(dot_product(residual.totals, residual.totals))};
  memcpy(flows->balance.sources, cells.totals, sizeof cells.totals);
  memcpy(flows->balance.boundaries, boundaries.totals, sizeof boundaries.totals);
  PetscFunctionReturn(PETSC_SUCCESS);
}
