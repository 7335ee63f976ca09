/* The owner of a DoF may have none of the faces that it lies on, so the ranks exchange both claims and values. */
#include "model/fixed_values.h"
#include "device/memory.h"
#include "ghost/exchange.h"

const Entry *fixing_entry(const Model *model, int32_t face) {
  const Entries *list = &model->problem->boundaries;
  const int entry = model->regions[FACES].elements.materials[face];
  return entry < list->count && list->entries[entry].role == ROLE_FIXED ? &list->entries[entry] : NULL;
}

/* Each entry claims its DoFs with a positive whole number, and the highest claim wins. The claim grows with the
 * priority. Among equal priorities, the first name has the highest. */
enum { CLAIMS_PER_PRIORITY = 1 << 20 };

static double claim_of(const Model *model, const Entry *entry) {
  const double position = (double)(entry - model->problem->boundaries.entries);
  return ((double)entry->priority - INT32_MIN) * CLAIMS_PER_PRIORITY + (CLAIMS_PER_PRIORITY - 1 - position);
}

/* The axis holds the radial displacement where no entry does. */
static const double CLAIM_OF_AXIS = 0.5;

static int32_t claimant(double claim) {
  return claim == CLAIM_OF_AXIS ? FIXED_BY_AXIS : CLAIMS_PER_PRIORITY - 1 - (int32_t)fmod(claim, CLAIMS_PER_PRIORITY);
}

int32_t fixed_node(const Model *model, const InnerPart *inner, int node) {
  if (model->problem->boundaries.entries[inner->entry].role != ROLE_FIXED ||
      !is_on_part(mesh_type(model->mesh), model->problem->degree, inner->part, node))
    return -1;
  return model->dofs.of_cells[(size_t)inner->cell * model->dofs.per_cell + node];
}

static void claim_node(const Model *model, const Entry *entry, int32_t node, double *claims) {
  const int components = model->problem->components;
  for (int c = 0, dof = node * components; node >= 0 && c < components; c++, dof++)
    if (entry->value_origins[c]) claims[dof] = fmax(claims[dof], claim_of(model, entry));
}

static void claim_axis(const Elements *cells, double *claims) {
  const Basis at_nodes = basis_at_nodes(cells);
  const int nodes = dofs_per_element(cells);
  for (int32_t cell = 0; cell < cells->count; cell++) {
    bool touches = false;
    for (int corner = 0; corner < corners_per_element(cells); corner++)
      touches |= is_on_axis(cells, cell, &element_corners(cells, cell)[3 * corner]);
    for (int node = 0; touches && node < nodes; node++)
      if (is_on_axis(cells, cell, map_element_point(cells, &at_nodes, cell, node).x))
        claims[(size_t)cells->dofs[(size_t)cell * nodes + node] * components_of(cells)] = CLAIM_OF_AXIS;
  }
}

/* Leaves minus infinity in `values` at the DoFs that an entry fixes, and zero elsewhere. */
static PetscErrorCode find_winners(Model *model, GhostedVector *values) {
  PetscFunctionBeginUser;
  const Elements *faces = &model->regions[FACES].elements;
  const int nodes = dofs_per_element(faces);
  if (has_hoop_strain(faces)) claim_axis(&model->regions[CELLS].elements, values->values);
  for (int32_t face = 0; face < faces->count; face++) {
    const Entry *entry = fixing_entry(model, face);
    for (int node = 0; entry && node < nodes; node++)
      claim_node(model, entry, faces->dofs[(size_t)face * nodes + node], values->values);
  }
  for (const InnerPart *inner = model->inner_parts; inner < model->inner_parts + model->inner_count; inner++)
    for (int node = 0; node < model->dofs.per_cell; node++)
      claim_node(model, &model->problem->boundaries.entries[inner->entry], fixed_node(model, inner, node),
                 values->values);
  PetscCall(share_maximum(values));

#pragma omp parallel for
  for (size_t i = 0; i < local_length(values->layout); i++) {
    if (values->values[i] == 0) continue;
    model->constrained[i] = true;
    model->fixed_by[i] = claimant(values->values[i]);
    values->values[i] = model->fixed_by[i] == FIXED_BY_AXIS ? 0 : -INFINITY;
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

void locate_face_dof(const Model *model, const Basis *at_nodes, int32_t face, int node, double point[3]) {
  const Elements *faces = &model->regions[FACES].elements;
  if (hanging_directions(mask_of(faces, face), faces->dim, faces->degree + 1, node))
    parent_edge_point(model->mesh, &model->problem->mesh.transform, &model->regions[CELLS].elements, model->faces[face],
                      node, point);
  else
    memcpy(point, map_element_point(faces, at_nodes, face, node).x, sizeof(double[3]));
}

double fixed_value_at(const Model *model, int32_t dof, const double point[3], char message[MESSAGE_BYTES]) {
  const Entry *entry = &model->problem->boundaries.entries[model->fixed_by[dof]];
  const int component = dof % model->problem->components;
  const double value = expression_value(&model->boundary_values[model->fixed_by[dof]][component], point);
  if (!isfinite(value) && !*message)
    snprintf(message, MESSAGE_BYTES, "%s is not finite at %s", value_label(entry->value_origins[component]).text,
             point_phrase(model->mesh->dim, point).text);
  return value;
}

bool fixed_value_moves(const Model *model, size_t dof) {
  return model->constrained[dof] && model->fixed_by[dof] != FIXED_BY_AXIS &&
         expression_uses(&model->boundary_values[model->fixed_by[dof]][dof % model->problem->components], OP_TIME);
}

/* A node on periodic sides has several positions. It takes the largest of their values, so that the result does not
 * depend on the partition. */
static void fix_node(Model *model, int32_t winner, int32_t node, const double point[3], char message[MESSAGE_BYTES]) {
  const int components = model->problem->components;
  for (int dof = node * components; dof < (node + 1) * components; dof++) {
    if (!model->constrained[dof] || model->fixed_by[dof] != winner) continue;
    model->fixed_values.values[dof] = fmax(model->fixed_values.values[dof], fixed_value_at(model, dof, point, message));
    if (model->timed_points && fixed_value_moves(model, (size_t)dof))
      model->timed_points[model->timed_count++] = (FixedPoint){dof, {point[0], point[1], point[2]}};
  }
}

static void evaluate_on_face(Model *model, const Basis *at_nodes, int32_t face, char message[MESSAGE_BYTES]) {
  const Elements *faces = &model->regions[FACES].elements;
  const Entry *entry = fixing_entry(model, face);
  const int nodes = dofs_per_element(faces);
  for (int node = 0; entry && node < nodes; node++) {
    const Expression *values = entry->values;
    double point[3] = {0};
    if (expression_varies(&values[0]) || expression_varies(&values[1]) || expression_varies(&values[2]))
      locate_face_dof(model, at_nodes, face, node, point);
    fix_node(model, faces->materials[face], faces->dofs[(size_t)face * nodes + node], point, message);
  }
}

static void evaluate_on_inner_part(Model *model, const Rule *nodes, const InnerPart *inner,
                                   char message[MESSAGE_BYTES]) {
  for (int node = 0; node < model->dofs.per_cell; node++) {
    if (fixed_node(model, inner, node) < 0) continue;
    double point[3];
    dof_point(model->mesh, &model->problem->mesh.transform, &model->regions[CELLS].elements, nodes, inner->cell, node,
              point);
    fix_node(model, inner->entry, fixed_node(model, inner, node), point, message);
  }
}

PetscErrorCode model_fix_values(Model *model) {
  PetscFunctionBeginUser;
  const size_t length = local_length(&model->host_layout);
  PetscCall(memory_allocate(ON_HOST, length, &model->constrained));
  PetscCall(memory_allocate(ON_HOST, length * sizeof(int32_t), &model->fixed_by));
  PetscCall(vector_create(&model->host_layout, &model->fixed_values));
  PetscCall(find_winners(model, &model->fixed_values));
  const Elements *faces = &model->regions[FACES].elements;
  if (has_steps(model->problem)) /* a part has no more nodes than a face */
    PetscCall(PetscMalloc1((faces->count + model->inner_count + 1) * dofs_per_element(faces) * components_of(faces),
                           &model->timed_points));
  const Basis at_nodes = basis_at_nodes(faces);
  char message[MESSAGE_BYTES] = "";
  for (int32_t face = 0; face < faces->count; face++) evaluate_on_face(model, &at_nodes, face, message);
  for (size_t p = 0; p < model->inner_count; p++)
    evaluate_on_inner_part(model, &at_nodes.rule, &model->inner_parts[p], message);
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCall(share_maximum(&model->fixed_values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode model_move_fixed_values(Model *model) {
  PetscFunctionBeginUser;
  double *values = model->fixed_values.values;
  char message[MESSAGE_BYTES] = "";
#pragma omp parallel for
  for (size_t dof = 0; dof < local_length(&model->host_layout); dof++)
    if (fixed_value_moves(model, dof)) values[dof] = -INFINITY;
  for (const FixedPoint *point = model->timed_points; point < model->timed_points + model->timed_count; point++)
    values[point->dof] = fmax(values[point->dof], fixed_value_at(model, point->dof, point->x, message));
  PetscCall(fail_together(PETSC_ERR_USER_INPUT, message));
  PetscCall(share_maximum(&model->fixed_values));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Each DoF has a flag, the entry that fixes it, and its value. */
double fixed_values_estimate_bytes(double dofs) { return dofs * (sizeof(bool) + sizeof(int32_t) + sizeof(double)); }
