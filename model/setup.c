#include "model/setup.h"
#include "device/memory.h"
#include "device/profile.h"
#include "model/fixed_values.h"
#include "model/inner_parts.h"
#include "model/joints/find.h"
#include "model/loads/totals.h"
#include "model/selection.h"
#include "operator/fault.h"

PetscErrorCode model_number(const Domain *domain, const Mesh *mesh, Hardware hardware, Model *model) {
  PetscFunctionBeginUser;
  const Problem *problem = domain->problem;
  *model = (Model){.problem = problem, .domain = domain, .mesh = mesh, .hardware = hardware};
  const Dofs *dofs = &model->dofs;
  ProfileCall(EVENT_NUMBER_DOFS, dofs_create(mesh, problem->degree, &model->dofs));
  if (model_dof_count(model) > PETSC_MAX_INT)
    RefuseValue(problem->mesh.origin, " has %s DoFs, more than this PETSc's PetscInt holds",
                count_phrase((double)model_dof_count(model)).text);
  model->regions[CELLS].elements = (Elements){.dim = mesh->dim,
                                              .space_dim = mesh->dim,
                                              .is_simplex = mesh->coarse->is_simplex,
                                              .degree = problem->degree,
                                              .is_vector = problem->equation->is_vector,
                                              .count = mesh->cell_count,
                                              .dofs = dofs->of_cells,
                                              .masks = dofs->masks};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void look_across_axis(const Model *model, char message[MESSAGE_BYTES]) {
  const Elements *cells = &model->regions[CELLS].elements;
  for (int32_t cell = 0; cell < cells->count && !*message; cell++)
    for (int k = 0; k < corners_per_element(cells); k++) {
      const double *corner = element_corners(cells, cell) + (size_t)3 * k;
      if (corner[0] < -1e-6 * longest_first_edge(cells, cell))
        snprintf(message, MESSAGE_BYTES,
                 "%s reaches %s, but with plane: axisymmetric x is the radius, and cannot be negative",
                 value_label(model->problem->mesh.origin).text, point_phrase(2, corner).text);
    }
}

PetscErrorCode model_build_geometry(Model *model) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  const Mesh *mesh = model->mesh;
  Elements *cells = &model->regions[CELLS].elements;
  double lost[3];
  char message[MESSAGE_BYTES] = "";
  PetscCall(profile_begin(EVENT_GEOMETRY));
  PetscCall(cell_geometry_create(mesh, &problem->mesh.transform, cells, lost));
  if (!isnan(lost[0]))
    snprintf(message, sizeof message, "%s is not finite at %s", value_label(problem->mesh.transform_origin).text,
             point_phrase(mesh->dim, lost).text);
  if (cells->is_axisymmetric) look_across_axis(model, message);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCall(boundary_geometry_create(mesh, cells, &model->faces, &model->regions[FACES].elements));
  PetscCall(profile_end(EVENT_GEOMETRY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode create_layouts(Model *model) {
  PetscFunctionBeginUser;
  PetscCall(patches_create(model->problem->operator_settings.structure, model->hardware.device, model->regions,
                           &model->dofs, NULL));
  const GhostPattern pattern = ghost_pattern_of(&model->dofs);
  const int components = model->problem->components;
  PetscCall(ghost_layout_create_for(components, model->mesh->comm, model->hardware, FP64, pattern, &model->layout));
  PetscCall(ghost_layout_create_for(components, model->mesh->comm, HOST_HARDWARE, FP64, pattern, &model->host_layout));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static const char BAD_RATIOS[] =
    "constants that are not positive definite, so that some strain takes no energy: its Poisson ratios are too large "
    "for its moduli. Ratio 12 is the strain along the second axis from a stress along the first, and its square must "
    "be below E1/E2";

static void describe_fault(const Model *model, int region, const Fault *fault, char message[MESSAGE_BYTES]) {
  const Problem *problem = model->problem;
  const Phrase where = point_phrase(problem->mesh.dim, fault->point);
  if (fault->kind == FAULT_TANGLED) {
    const Value *blamed = problem->mesh.transform_origin ? problem->mesh.transform_origin : problem->mesh.origin;
    snprintf(message, MESSAGE_BYTES, "%s: %s is tangled: it is turned inside out or flat there%s",
             value_label(blamed).text,
             cell_label(model->mesh->coarse, model->mesh->cells[fault->element].tree, fault->point).text,
             is_shape_lowered(&problem->mesh) ? ", with its shape lowered to the solution's degree; raise degree" : "");
    return;
  }
  const Entry *entry = &region_entries(model, region)->entries[fault->material];
  static const char *const orthotropic_flaws[FAULT_NOT_FINITE] = {
      [FAULT_BAD_MODULI] = "a Young's modulus or a shear modulus that is not positive",
      [FAULT_BAD_RATIOS] = BAD_RATIOS,
      [FAULT_BAD_AXES] = "axes that are zero or parallel"};
  if (fault->kind < FAULT_NOT_FINITE && orthotropic_flaws[fault->kind]) {
    snprintf(message, MESSAGE_BYTES, "%s has, at %s, %s", value_label(entry->origin).text, where.text,
             orthotropic_flaws[fault->kind]);
    return;
  }
  static const struct {
    Property property;
    const char *complaint;
  } flaws[FAULT_NOT_FINITE] = {[FAULT_NOT_POSITIVE] = {CONDUCTIVITY, "not positive"},
                               [FAULT_NEGATIVE_CONVECTION] = {REACTION, "negative"},
                               [FAULT_NEGATIVE_SPRING] = {NORMAL_SPRING, "negative"},
                               [FAULT_BAD_RATIO] = {POISSON_RATIO, "not strictly between -1 and 0.5"},
                               [FAULT_NO_CAPACITY] = {CAPACITY, "not positive"},
                               [FAULT_NEGATIVE_DENSITY] = {DENSITY, "negative"},
                               [FAULT_NO_STRENGTH] = {YIELD_STRESS, "not positive"},
                               [FAULT_BAD_EMISSIVITY] = {EMISSIVITY, "not between 0 and 1"},
                               [FAULT_BELOW_ABSOLUTE_ZERO] = {SURROUNDINGS, "below absolute zero"}};
  const int property =
      fault->kind < FAULT_NOT_FINITE ? (int)flaws[fault->kind].property : fault->kind - FAULT_NOT_FINITE;
  const Label label = value_label(entry->property_origins[property]);
  if (fault->kind >= FAULT_NOT_FINITE)
    snprintf(message, MESSAGE_BYTES, "%s is not finite at %s", label.text, where.text);
  else if (property == CONDUCTIVITY && entry->material.law == LAW_FOURIER_TENSOR)
    snprintf(message, MESSAGE_BYTES, "%s is not positive definite at %s", label.text, where.text);
  else
    snprintf(message, MESSAGE_BYTES, "%s is %s at %s: it is %g", label.text, flaws[fault->kind].complaint, where.text,
             property_tangent(&model->regions[region].materials[fault->material], property, fault->point, fault->state)
                 .value);
  const size_t length = strlen(message);
  if (entry->material.properties[property].uses_field && property != YIELD_STRESS)
    snprintf(message + length, MESSAGE_BYTES - length, ", where T = %g", fault->state);
}

static PetscErrorCode refuse_faults(const Model *model, PetscErrorCode (*find_fault)(const Region *, Rule, Fault *)) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) {
    Fault fault;
    char message[MESSAGE_BYTES] = "";
    PetscCall(find_fault(&model->regions[r], operator_rule(model->problem), &fault));
    if (fault.kind != FAULT_NONE) describe_fault(model, r, &fault, message);
    PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_require_sound(const Model *model) { return refuse_faults(model, region_find_fault); }
PetscErrorCode model_require_sound_state(const Model *model) {
  return refuse_faults(model, region_find_fault_in_state);
}

static PetscErrorCode upload_regions(Model *model) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_upload(&model->regions[r], model->hardware.device));
  PetscCall(model_require_sound(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A model with steps starts at the end of its first step, because that is the first operator that it solves with. */
static PetscErrorCode adopt_timed_expressions(Model *model) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  TimedCode *code = &model->code;
  timed_code_set(code, first_step_end(problem->time.grid));
  for (Region *region = model->regions; region < model->regions + REGION_COUNT; region++)
    for (int m = 0; m < region->material_count; m++)
      PetscCall(timed_code_adopt(code, PROPERTY_COUNT, region->materials[m].properties));
  PetscCall(PetscMalloc1(problem->boundaries.count, &model->boundary_values));
  for (int b = 0; b < problem->boundaries.count; b++) {
    memcpy(model->boundary_values[b], problem->boundaries.entries[b].values, sizeof model->boundary_values[b]);
    PetscCall(timed_code_adopt(code, problem->components, model->boundary_values[b]));
  }
  memcpy(model->exact, problem->exact, sizeof model->exact);
  PetscCall(timed_code_adopt(code, problem->components, model->exact));
  update_remote_loads(model);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode select_entries(Model *model) {
  PetscFunctionBeginUser;
  PetscCall(model_select(model));
  PetscCall(list_inner_parts(model));
  PetscCall(adopt_timed_expressions(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_build_equations(Model *model) {
  PetscFunctionBeginUser;
  PetscCall(select_entries(model));
  PetscCall(create_layouts(model));
  PetscCall(model_fix_values(model));
  PetscCall(upload_regions(model));
  PetscCall(operator_create(&model->layout, model->problem->operator_settings, REGION_COUNT, model->regions,
                            model->constrained, &model->op));
  PetscCall(slides_create(&model->regions[FACES], ghost_pattern_of(&model->dofs), model->constrained,
                          &model->fixed_values, &model->slides));
  PetscCall(operator_set_sliding_nodes(model->op, model->problem->components, model->slides.owned_count,
                                       model->slides.nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_move_loads(Model *model, double time) {
  PetscFunctionBeginUser;
  timed_code_set(&model->code, time);
  update_remote_loads(model);
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_update_materials(&model->regions[r]));
  PetscCall(model_move_fixed_values(model));
  slides_meet_fixed_values(&model->slides, model->problem->components, model->constrained, model->fixed_values.values);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* What the model has from the entries of its problem. */
static PetscErrorCode free_entry_data(Model *model) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) {
    PetscCall(PetscFree(model->regions[r].elements.materials));
    PetscCall(PetscFree(model->regions[r].materials));
  }
  PetscCall(slides_destroy(&model->slides));
  PetscCall(contacts_destroy(&model->contacts));
  PetscCall(PetscFree(model->inner_parts));
  PetscCall(PetscFree(model->timed_points));
  PetscCall(PetscFree(model->remote_loads));
  PetscCall(PetscFree(model->boundary_values));
  PetscCall(timed_code_destroy(&model->code));
  PetscCall(memory_free(ON_HOST, &model->constrained));
  PetscCall(memory_free(ON_HOST, &model->fixed_by));
  PetscCall(vector_destroy(&model->fixed_values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool have_same_operator(const Material *a, const Material *b) {
  for (int p = 0; p < SOURCE; p++)
    if (!expressions_match(&a->properties[p], &b->properties[p])) return false;
  return !a->slides && !b->slides && a->has_springs == b->has_springs && a->is_orthotropic == b->is_orthotropic &&
         a->law == b->law && a->capacity_weight == b->capacity_weight;
}

static bool has_operator_of(const Model *model, const Model *old) {
  for (int r = 0; r < REGION_COUNT; r++) {
    const Region *now = &model->regions[r], *then = &old->regions[r];
    const int32_t *entries = now->elements.materials, *old_entries = then->elements.materials;
    for (int32_t e = 0; e < now->elements.count; e++) {
      const bool is_like_the_last = e > 0 && entries[e] == entries[e - 1] && old_entries[e] == old_entries[e - 1];
      if (!is_like_the_last && !have_same_operator(&now->materials[entries[e]], &then->materials[old_entries[e]]))
        return false;
    }
  }
  const size_t length = local_length(&model->host_layout);
  return length == 0 || memcmp(model->constrained, old->constrained, length) == 0;
}

PetscErrorCode model_change_problem(const Domain *domain, Model *model, bool *is_usable) {
  PetscFunctionBeginUser;
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_free_upload(&model->regions[r]));
  Model old = *model;
  *model = (Model){domain->problem,
                   domain,
                   old.mesh,
                   old.hardware,
                   .faces = old.faces,
                   .dofs = old.dofs,
                   .layout = old.layout,
                   .host_layout = old.host_layout,
                   .op = old.op};
  for (int r = 0; r < REGION_COUNT; r++) {
    model->regions[r] = (Region){.elements = old.regions[r].elements, .patches = old.regions[r].patches};
    model->regions[r].elements.materials = NULL;
  }
  PetscErrorCode code = select_entries(model);
  if (!code) code = model_fix_values(model);
  *is_usable = !code && has_operator_of(model, &old);
  PetscCall(free_entry_data(&old));
  PetscCall(code);
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, is_usable, 1, MPI_C_BOOL, MPI_LAND, model->mesh->comm));
  if (*is_usable) PetscCall(upload_regions(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_complete(Model *model) {
  PetscFunctionBeginUser;
  PetscCall(model_build_geometry(model));
  PetscCall(model_build_equations(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_create(const Domain *domain, const Mesh *mesh, Hardware hardware, Model *model) {
  PetscFunctionBeginUser;
  PetscCall(model_number(domain, mesh, hardware, model));
  PetscCall(model_complete(model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

double model_estimate_bytes(const DiscretizationSize *size) {
  return dofs_estimate_bytes(size->type, size->degree, size->cells) +
         geometry_estimate_bytes(size->type, size->curved_degree, size->cells) +
         fixed_values_estimate_bytes(size->dofs);
}

PetscErrorCode model_finish_setup(Model *model) {
  PetscFunctionBeginUser;
  if (model->op) PetscCall(operator_finish_setup(model->op));
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(region_free_upload(&model->regions[r]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_destroy(Model *model) {
  PetscFunctionBeginUser;
  PetscCall(model_finish_setup(model));
  PetscCall(operator_destroy(model->op));
  for (int r = 0; r < REGION_COUNT; r++) PetscCall(geometry_destroy(&model->regions[r].elements));
  PetscCall(patches_destroy(&model->regions[CELLS].patches));
  PetscCall(PetscFree(model->faces));
  PetscCall(free_entry_data(model));
  PetscCall(ghost_layout_destroy(&model->layout));
  PetscCall(ghost_layout_destroy(&model->host_layout));
  PetscCall(dofs_destroy(&model->dofs));
  *model = (Model){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_count_cells(const Model *model, CellCounts *counts) {
  PetscFunctionBeginUser;
  const Elements *cells = &model->regions[CELLS].elements;
  int64_t sums[3] = {0, operator_structured_cells(model->op), model->layout.pattern.ghost_count};
  for (int32_t cell = 0; cell < cells->count; cell++) sums[0] += mask_of(cells, cell) != 0;
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_INT64_T, MPI_SUM, model->mesh->comm));
  *counts = (CellCounts){sums[0], sums[1], sums[2]};
  PetscFunctionReturn(PETSC_SUCCESS);
}
