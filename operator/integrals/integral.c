/* operator_integrate and operator_diagonal, which run the loops of this folder over the operator's groups. */
#include "device/memory.h"
#include "ghost/exchange.h"
#include "operator/groups/group.h"
#include "operator/integrals/hanging_loops.h"
#include "operator/integrals/simplex_loops.h"
#include "operator/operator.h"

enum { HOST_SCRATCH_NUMBERS = 1 << 19, GPU_SCRATCH_NUMBERS = 1 << 23 };

/* The tables that the loops read. They are stored at the start of the scratch memory. */
typedef struct {
  Basis basis;
  TestFunctions tests;
} Tables;

static Tables tables_for(const Elements *elements, Rule rule, bool squared) {
  Tables tables = {basis_of(elements, rule), {.absent = {{1}}, .halving = *halving_of_degree(elements->degree)}};
  for (int q = 0; q < rule.count; q++)
    for (int i = 0; i <= elements->degree; i++) {
      const double value = tables.basis.field.value[q][i], derivative = tables.basis.field.derivative[q][i];
      tables.tests.weights[0][q][i] = squared ? value * value : value;
      tables.tests.weights[1][q][i] = squared ? value * derivative : derivative;
      tables.tests.weights[2][q][i] = derivative * derivative;
    }
  return tables;
}

static PetscErrorCode reserve_scratch(Operator *op, size_t bytes) {
  PetscFunctionBeginUser;
  if (bytes <= op->scratch_bytes) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(memory_free(op->layout->device, &op->scratch));
  PetscCall(memory_allocate(op->layout->device, op->scratch_bytes = bytes, &op->scratch));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool has_loop_for_affine_cubes(const IntegralArgs *args, const Rule *rule) {
  const bool is_scalar = !args->elements.is_vector;
  if (args->elements.dim < args->elements.space_dim || touches_border(rule)) return false;
  if (args->integrand == INTEGRAND_DIAGONAL) return is_scalar && !args->states.values;
  return args->terms == 1 && (args->states.values ? is_scalar : is_load(args->integrand));
}

static PetscErrorCode sum_affine_cubes_along_x(Device device, const IntegralArgs *args, size_t lines) {
  PetscFunctionBeginUser;
  if (args->integrand == INTEGRAND_DIAGONAL)
    RUN_SETUP_LOOP(device, sum_diagonal_along_x, lines, args);
  else if (args->states.values)
    RUN_SETUP_LOOP(device, sum_state_along_x, lines, args);
  else
    RUN_SETUP_LOOP(device, sum_load_along_x, lines, args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode integrate_slots(const Group *group, const IntegralArgs *args, size_t slots) {
  PetscFunctionBeginUser;
  const Device device = group->region->device;
  const int *points = args->points, *nodes = args->nodes;
  const size_t lines = slots * points[2] * points[1];
  if (args->leaves_out_affine) PetscCall(sum_affine_cubes_along_x(device, args, lines));
  if (!args->leaves_out_affine || group->has_other_shapes) RUN_SETUP_LOOP(device, sum_along_x, lines, args);
  RUN_SETUP_LOOP(device, sum_along_y, slots * args->terms * points[2] * nodes[0], args);
  RUN_SETUP_LOOP(device, sum_along_z, slots * nodes[1] * nodes[0], args);
  if (args->elements.masks && args->integrand == INTEGRAND_DIAGONAL) {
    RUN_SETUP_LOOP(device, store_hanging_form, lines, args);
    RUN_SETUP_LOOP(device, integrate_hanging_diagonal, slots * dofs_per_element(&args->elements), args);
  } else if (args->elements.masks) {
    RUN_SETUP_LOOP(device, resolve_integrals, slots, args);
  }
  RUN_LOOP(device, add_to_vector, slots * dofs_per_element(&args->elements) / args->nodes_per_item, args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int term_count(const Region *region, Integrand integrand) {
  const int dim = region->elements.dim;
  if (integrand == INTEGRAND_DIAGONAL && dim == region->elements.space_dim) return symmetric_entries(dim);
  for (int m = 0; is_load(integrand) && integrand != INTEGRAND_FORCES && m < region->material_count; m++)
    if (has_thermal_strain(&region->materials[m])) return dim;
  return 1;
}

/* Goes wave by wave, so that the sums have the same fixed order as in the apply. */
static PetscErrorCode integrate_cubes(Operator *op, const Group *group, Rule rule, Integrand integrand,
                                      GhostedVector *dst) {
  PetscFunctionBeginUser;
  const Region *region = group->region;
  const Schedule *schedule = &group->schedule;
  const Device device = region->device;
  const int dim = region->elements.dim, degree = region->elements.degree,
            per_element = dofs_per_element(&region->elements);
  const bool diagonal = integrand == INTEGRAND_DIAGONAL;
  IntegralArgs args = {.elements = region->device_elements,
                       .materials = region->device_materials,
                       .states = region->states,
                       .integrand = integrand,
                       .terms = term_count(region, integrand),
                       .slots = group->slots,
                       .index_layout = group->index_layout,
                       .indices = group->indices,
                       .nodes_per_item = device == ON_HOST || group->self_touching ? per_element : 1,
                       .dst = dst->values};
  args.leaves_out_affine = group->has_affine_shapes && has_loop_for_affine_cubes(&args, &rule);
  for (int d = 0; d < 3; d++) {
    args.points[d] = d < dim ? rule.count : 1;
    args.nodes[d] = d < dim ? degree + 1 : 1;
  }

  const size_t width = (size_t)schedule->cells_per_batch;
  const size_t per_slot =
      (size_t)(diagonal ? FORM_ENTRIES : args.terms) * integer_power(PetscMax(rule.count, degree + 1), dim);
  const size_t slots_that_fit = (device == ON_GPU ? GPU_SCRATCH_NUMBERS : HOST_SCRATCH_NUMBERS) / per_slot;
  const size_t chunk = PetscMin(slots_that_fit, schedule->batch_count * width);
  const Tables tables = tables_for(&region->elements, rule, diagonal);
  PetscCall(reserve_scratch(op, sizeof tables + 2 * chunk * per_slot * sizeof(double)));
  Tables *device_tables = op->scratch;
  PetscCall(memory_transfer(device, device_tables, &tables, sizeof tables));
  args.basis = &device_tables->basis;
  args.tests = &device_tables->tests;
  args.after_x = (double *)(device_tables + 1);
  args.after_y = args.after_x + chunk * per_slot;
  args.after_z = args.after_x;
  for (int32_t wave = 0; wave < schedule->wave_count; wave++) {
    const size_t end = schedule->wave_start[wave + 1] * width;
    for (args.first_slot = schedule->wave_start[wave] * width; args.first_slot < end; args.first_slot += chunk)
      for (args.component = 0; args.component < components_of(&region->elements); args.component++)
        PetscCall(integrate_slots(group, &args, PetscMin(chunk, end - args.first_slot)));
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode integrate_simplices(Operator *op, const Group *group, Rule rule, Integrand integrand,
                                          GhostedVector *dst) {
  PetscFunctionBeginUser;
  const Region *region = group->region;
  const Schedule *schedule = &group->schedule;
  const Device device = region->device;
  const Elements *elements = &region->elements;
  /* Products of gradients on an affine cell have a lower degree, which far fewer points integrate exactly. */
  if (integrand == INTEGRAND_DIAGONAL && group->variant.form == FORM_AFFINE && !group->has_mass)
    rule = gauss_rule(elements->degree);
  const Basis basis = basis_of(elements, rule);
  const size_t per_cluster = (size_t)schedule->cells_per_batch * dofs_per_element(elements) * components_of(elements);
  const size_t count = (size_t)schedule->batch_count;
  const size_t chunk = PetscMin(count, (device == ON_GPU ? GPU_SCRATCH_NUMBERS : HOST_SCRATCH_NUMBERS) / per_cluster);
  PetscCall(reserve_scratch(op, sizeof basis + chunk * per_cluster * sizeof(double)));
  PetscCall(memory_transfer(device, op->scratch, &basis, sizeof basis));
  SimplexIntegralArgs args = {.elements = region->device_elements,
                              .materials = region->device_materials,
                              .basis = op->scratch,
                              .states = region->states,
                              .integrand = integrand,
                              .has_derivatives = term_count(region, integrand) > 1,
                              .clusters = group->simplex_args.clusters,
                              .cells_per_cluster = schedule->cells_per_batch,
                              .members = group->slots,
                              .slots = (double *)((Basis *)op->scratch + 1),
                              .dst = dst->values};
  for (int32_t wave = 0; args.first_filled < count; args.first_filled += chunk) {
    const size_t end_of_chunk = PetscMin(count, args.first_filled + chunk);
    RUN_SETUP_LOOP(device, fill_slots, (end_of_chunk - args.first_filled) * args.cells_per_cluster, &args);
    while (args.first_added < end_of_chunk) {
      const size_t end_of_wave = (size_t)schedule->wave_start[wave + 1], end = PetscMin(end_of_chunk, end_of_wave);
      RUN_LOOP(device, add_slots_to_vector,
               (end - args.first_added) * args.clusters.most_nodes * components_of(elements), &args);
      args.first_added = end;
      wave += end == end_of_wave;
    }
  }
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool any_contributes(const Region *region, Integrand integrand) {
  for (int m = 0; m < region->material_count; m++)
    if (contributes_to(&region->materials[m], integrand)) return true;
  return false;
}

PetscErrorCode operator_integrate_region(Operator *op, const Region *region, Rule rule, Integrand integrand,
                                         GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(vector_zero(dst));
  for (const Group *group = op->groups; group < op->groups + op->group_count; group++) {
    const Elements *elements = &group->region->elements;
    if (is_brick_group(op, group) || (integrand == INTEGRAND_VOLUME && elements->dim < elements->space_dim)) continue;
    if (region && group->region != region) continue;
    if (any_contributes(group->region, integrand))
      PetscCall((group->is_simplex ? integrate_simplices : integrate_cubes)(op, group, rule, integrand, dst));
  }
  PetscCall(compress_sums(dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_integrate(Operator *op, Rule rule, Integrand integrand, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(operator_integrate_region(op, NULL, rule, integrand, dst));
  if (integrand == INTEGRAND_DIAGONAL) PetscCall(coupling_add_diagonal(op->coupling, dst));
  if (integrand == INTEGRAND_LOAD) PetscCall(coupling_add_load(op->coupling, dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_diagonal(Operator *op, GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  PetscCall(operator_integrate(op, op->rule, INTEGRAND_DIAGONAL, diagonal));
  PetscCall(set_constrained_values(op, 1, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}
