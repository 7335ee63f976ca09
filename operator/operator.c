#include "operator/operator.h"
#include "device/memory.h"
#include "device/profile.h"
#include "ghost/exchange.h"
#include "operator/groups/group.h"
#include "operator/groups/linearization_loops.h"

static PetscErrorCode list_constrained(Operator *op, const bool *constrained) {
  PetscFunctionBeginUser;
  const int32_t owned = op->layout->pattern.owned_count;
  int32_t count = 0;
#pragma omp parallel for reduction(+ : count)
  for (int32_t i = 0; i < owned; i++) count += constrained[i];
  op->constrained_count = count;
  int32_t *entries;
  PetscCall(PetscMalloc1(op->constrained_count, &entries));
  const bool *found = constrained, *end = constrained + owned;
  for (int32_t k = 0; k < count; k++, found++) {
    found = memchr(found, true, (size_t)(end - found)); /* most entries are free, and this skips them fastest */
    entries[k] = (int32_t)(found - constrained);
  }
  PetscCall(memory_clone(op->layout->device, entries, op->constrained_count * sizeof *entries, &op->constrained));
  PetscCall(PetscFree(entries));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_create(const GhostLayout *layout, OperatorSettings settings, int region_count,
                               const Region *regions, const bool *constrained, Operator **created) {
  PetscFunctionBeginUser;
  Operator *op;
  PetscCall(PetscNew(&op));
  *created = op;
  *op = (Operator){
      .layout = layout, .settings = settings, .rule = quadrature_rule(settings.quadrature, regions->elements.degree)};
  PetscCall(profile_begin(EVENT_OPERATOR_SETUP));
  PetscCall(list_constrained(op, constrained));
  PetscCall(create_groups(op, region_count, regions, constrained));
  if (region_count > FACES) PetscCall(springs_create(layout, &regions[FACES], op->rule, constrained, &op->springs));
  if (region_count > FACES) PetscCall(pressure_create(layout, &regions[FACES], op->rule, constrained, &op->pressure));
  if (region_count > FACES) PetscCall(coupling_create(layout, regions, constrained, &op->coupling));
  PetscCall(evaluate_coefficients(op));
  PetscCall(profile_end(EVENT_OPERATOR_SETUP));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_destroy(Operator *op) {
  PetscFunctionBeginUser;
  if (!op) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(destroy_groups(op));
  PetscCall(memory_free(op->layout->device, &op->constrained));
  PetscCall(springs_destroy(op->layout->device, &op->springs));
  PetscCall(pressure_destroy(op->layout->device, &op->pressure));
  PetscCall(coupling_destroy(op->coupling));
  PetscCall(memory_free(op->layout->device, &op->sliding.list));
  PetscCall(PetscFree(op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const GhostLayout *operator_layout(const Operator *op) { return op->layout; }

OperatorSettings operator_settings(const Operator *op) { return op->settings; }

Coupling *operator_coupling(const Operator *op) { return op->coupling; }

int64_t operator_structured_cells(const Operator *op) {
  const Elements *bricks = &op->bricks.region.elements;
  return op->tiles.cell_count + (int64_t)bricks->count * integer_power(op->bricks.side, bricks->dim);
}

PetscErrorCode operator_finish_setup(Operator *op) { return release_setup_arrays(op); }

double operator_bytes(const Operator *op) {
  double bytes = (double)op->tiles.bytes;
  for (int g = 0; g < op->group_count; g++) bytes += (double)op->groups[g].bytes;
  return bytes;
}

static void set_uniform_law(Precision precision, Group *group) {
  double parameters[MAX_LAW_PARAMETERS];
  law_parameters_at(&group->region->materials[group->first_material], (double[3]){0}, parameters);
  for (int k = 0; k < UNIFORM_PARAMETERS; k++) {
    if (precision == FP32) law_of_group(group)->fp32[k] = (float)parameters[k];
    if (precision == FP64) law_of_group(group)->fp64[k] = parameters[k];
  }
}

static PetscErrorCode evaluate_groups(Operator *op, bool nonlinear_ones) {
  PetscFunctionBeginUser;
  const Device device = op->layout->device;
  for (Group *group = op->groups; group < op->groups + op->group_count; group++) {
    if (group->variant.is_nonlinear != nonlinear_ones || group->variant.has_tangent) continue;
    if (group->variant.is_orthotropic && !group->parameters) set_uniform_law(op->layout->precision, group);
    const Region *region = group->region;
    Basis *basis;
    PetscCall(upload_basis(region, op->rule, &basis));
    const CoefficientArgs args = {group->is_simplex ? ON_HOST : device,
                                  op->layout->precision,
                                  region->device_elements,
                                  region->device_materials,
                                  basis,
                                  group->variant.form,
                                  group->schedule.cells_per_batch,
                                  group->slots,
                                  group->constants,
                                  group->stiffness,
                                  group->mass,
                                  group->parameters,
                                  group->hoop,
                                  region->states};
    const size_t slots = (size_t)group->schedule.batch_count * group->schedule.cells_per_batch;
    const size_t lines = slots * basis_of(&region->elements, op->rule).lines;
    const LinearizationArgs linearization = {args, group->drift};
    if (nonlinear_ones && group->stiffness) RUN_SETUP_LOOP(device, linearize_line, lines, &linearization);
    if (nonlinear_ones && !group->stiffness) RUN_SETUP_LOOP(device, linearize_face_line, lines, &linearization);
    if (!nonlinear_ones && group->constants) RUN_SETUP_LOOP(device, evaluate_cell_constants, slots, &args);
    if (!nonlinear_ones && (group->stiffness || group->mass || group->parameters))
      RUN_SETUP_LOOP(device, evaluate_point_data, lines, &args);
    PetscCall(memory_free(device, &basis));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode evaluate_coefficients(Operator *op) { return evaluate_groups(op, false); }
PetscErrorCode operator_linearize(Operator *op) { return evaluate_groups(op, true); }

void operator_include_drift(Operator *op, bool includes) {
  for (Group *group = op->groups; group < op->groups + op->group_count; group++)
    *(group->is_simplex ? &group->simplex_args.drift : &group->args.drift) = includes ? group->drift : NULL;
}

PetscErrorCode operator_update(Operator *op) {
  PetscFunctionBeginUser;
  PetscCall(tiles_update(&op->tiles));
  PetscCall(region_update_materials(&op->bricks.region));
  PetscCall(evaluate_coefficients(op));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_cubes(Device device, Group *group, const Product *product) {
  CellKernel *kernel = group->kernel;
  CellArgs *args = &group->args;
  args->src = product->src->entries;
  args->dst = product->dst->entries;
  args->zero_flags = product->zero_flags;
  args->launch++;
  const LaunchShape shape = {(size_t)args->batch_count, kernel->threads, kernel->shared_bytes};
  if (device == ON_GPU) return gpu_launch(LAUNCH_SITE, &kernel->on_gpu, shape, (void *[]){args});
  kernel->run_on_cpu(args);
  return PETSC_SUCCESS;
}

static PetscErrorCode apply_simplices(Device device, Group *group, const Product *product) {
  SimplexKernel *kernel = group->simplex_kernel;
  SimplexArgs *args = &group->simplex_args;
  args->src = product->src->entries;
  args->dst = product->dst->entries;
  args->zero_flags = product->zero_flags;
  args->launch++;
  const LaunchShape shape = {(size_t)args->clusters.count, kernel->cells_per_cluster, group->shared_bytes};
  if (device == ON_GPU) return gpu_launch(LAUNCH_SITE, &kernel->on_gpu, shape, (void *[]){args});
  kernel->run_on_cpu(args);
  return PETSC_SUCCESS;
}

static PetscErrorCode apply_phase(Operator *op, Phase phase, const Product *product) {
  PetscFunctionBeginUser;
  PetscCall(tiles_apply(&op->tiles, phase, product));
  for (Group *group = op->groups; group < op->groups + op->group_count; group++)
    if (group->phase == phase && group->is_applied)
      PetscCall((group->is_simplex ? apply_simplices : apply_cubes)(op->layout->device, group, product));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The ghost values travel while half of the interior cells run, and the sums for other ranks travel during the other
 * half. */
static PetscErrorCode cell_loop(Operator *op, Product product) {
  PetscFunctionBeginUser;
  GhostedVector *src = product.src, *dst = product.dst;
  const bool is_timed = op->layout->precision == FP64; /* an FP32 apply may be part of a recorded GPU graph */
  if (is_timed) PetscCall(profile_begin(EVENT_OPERATOR_APPLY));
  PetscCall(update_ghosts_begin(src));
  if (adds_in_any_order(op)) PetscCall(vector_zero(dst));
  PetscCall(apply_phase(op, INTERIOR_FIRST, &product));
  PetscCall(update_ghosts_end(src));
  PetscCall(apply_phase(op, RANK_BORDER, &product));
  PetscCall(springs_add(&op->springs, GHOST_ROWS, !product.zero_flags, src, dst));
  PetscCall(pressure_evaluate(&op->pressure, !product.zero_flags, src));
  PetscCall(pressure_add(&op->pressure, GHOST_ROWS, dst));
  PetscCall(compress_begin(dst));
  PetscCall(apply_phase(op, INTERIOR_SECOND, &product));
  PetscCall(springs_add(&op->springs, OWNED_ROWS, !product.zero_flags, src, dst));
  PetscCall(pressure_add(&op->pressure, OWNED_ROWS, dst));
  PetscCall(compress_end(dst));
  PetscCall(coupling_add_product(op->coupling, !product.zero_flags, src, dst));
  PetscCall(zero_out_ghosts(src));
  if (is_timed) PetscCall(profile_end(EVENT_OPERATOR_APPLY));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_apply_free_rows(Operator *op, GhostedVector *src, GhostedVector *dst) {
  return cell_loop(op, (Product){src, dst, INDEX_CONSTRAINED, NULL});
}

PetscErrorCode operator_apply_and_step(Operator *op, GhostedVector *src, GhostedVector *dst, const StepArgs *step,
                                       int32_t *done) {
  *done = op->coupling ? 0 : op->tiles.inner_count; /* a joint adds to nodes inside the cells too */
  return cell_loop(op, (Product){src, dst, INDEX_CONSTRAINED, *done ? step : NULL});
}

PetscErrorCode operator_apply(Operator *op, GhostedVector *src, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(operator_apply_free_rows(op, src, dst));
  PetscCall(copy_constrained_values(op, src, dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_apply_unconstrained(Operator *op, GhostedVector *src, GhostedVector *dst) {
  return cell_loop(op, (Product){src, dst, 0, NULL});
}

PetscErrorCode operator_apply_springs(Operator *op, GhostedVector *src, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(update_ghosts(src));
  PetscCall(vector_zero(dst));
  PetscCall(springs_add(&op->springs, GHOST_ROWS, true, src, dst));
  PetscCall(springs_add(&op->springs, OWNED_ROWS, true, src, dst));
  PetscCall(compress_sums(dst));
  PetscCall(zero_out_ghosts(src));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_set_sliding_nodes(Operator *op, int components, int32_t count, const SlidingNode *list) {
  op->sliding_count = count;
  op->sliding.components = components;
  return count > 0 ? memory_clone(op->layout->device, list, count * sizeof *list, &op->sliding.list) : PETSC_SUCCESS;
}

static PetscErrorCode assign_sliding_values(const Operator *op, const double *from, GhostedVector *dst) {
  PetscFunctionBeginUser;
  const SlidingArgs args = {op->sliding.list, op->sliding.components, from, dst->values};
  if (op->sliding_count > 0) RUN_LOOP(op->layout->device, assign_along_normals, op->sliding_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode copy_constrained_values(const Operator *op, const GhostedVector *src, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(assign_sliding_values(op, src->values, dst));
  const ConstrainedArgs args = {op->constrained, src->values, dst->values, 0};
  RUN_LOOP(op->layout->device, assign_constrained, op->constrained_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_constrained_values(const Operator *op, double value, GhostedVector *dst) {
  PetscFunctionBeginUser;
  if (value == 0) PetscCall(assign_sliding_values(op, NULL, dst));
  const ConstrainedArgs args = {op->constrained, NULL, dst->values, value};
  RUN_LOOP(op->layout->device, assign_constrained, op->constrained_count, &args);
  PetscFunctionReturn(PETSC_SUCCESS);
}
