#include "device/memory.h"
#include "ghost/exchange.h"
#include "operator/group.h"
#include "operator/hanging_loops.h"

enum { HOST_SCRATCH_NUMBERS = 1 << 19, GPU_SCRATCH_NUMBERS = 1 << 23 };

static PetscErrorCode place_test_functions(Place place, const Rule *rule, int degree, bool squared,
                                           TestFunctions **placed) {
  const Table table = lagrange_table(degree, rule);
  TestFunctions tests = {.absent = {{1}}, .halving = *halving_of_degree(degree)};
  for (int q = 0; q < rule->count; q++)
    for (int i = 0; i <= degree; i++) {
      const double value = table.value[q][i], derivative = table.derivative[q][i];
      tests.weights[0][q][i] = squared ? value * value : value;
      tests.weights[1][q][i] = squared ? value * derivative : derivative;
      tests.weights[2][q][i] = derivative * derivative;
    }
  return memory_clone(place, &tests, sizeof tests, placed);
}

static PetscErrorCode integrate_slots(Place place, const IntegralArgs *args, size_t slots) {
  PetscFunctionBeginUser;
  const int *points = args->points, *nodes = args->nodes;
  RUN_SETUP_LOOP(place, sum_along_x, slots * points[2] * points[1], args);
  RUN_SETUP_LOOP(place, sum_along_y, slots * args->terms * points[2] * nodes[0], args);
  RUN_SETUP_LOOP(place, sum_along_z, slots * nodes[1] * nodes[0], args);
  if (args->elements.masks && args->integrand == INTEGRAND_DIAGONAL) {
    RUN_SETUP_LOOP(place, store_hanging_form, slots * points[2] * points[1], args);
    RUN_SETUP_LOOP(place, integrate_hanging_diagonal, slots * dofs_per_element(&args->elements), args);
  } else if (args->elements.masks) {
    RUN_SETUP_LOOP(place, resolve_integrals, slots, args);
  }
  RUN_LOOP(place, add_to_vector, slots * dofs_per_element(&args->elements) / args->nodes_per_item, args);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static int term_count(const Region *region, Integrand integrand) {
  const int dim = region->elements.dim;
  if (integrand == INTEGRAND_DIAGONAL && dim == region->elements.space_dim) return symmetric_entries(dim);
  for (int m = 0; is_load(integrand) && integrand != INTEGRAND_FORCES && m < region->material_count; m++)
    if (expands(&region->materials[m])) return dim;
  return 1;
}

/* Wave by wave, so that the sums have the fixed order of the apply. */
static PetscErrorCode integrate_group(const Group *group, Rule rule, Integrand integrand, GhostedVector *dst) {
  PetscFunctionBeginUser;
  const Region *region = group->region;
  const Schedule *schedule = &group->schedule;
  const Place place = region->place;
  const int dim = region->elements.dim, degree = region->elements.degree,
            per_element = dofs_per_element(&region->elements);
  const bool diagonal = integrand == INTEGRAND_DIAGONAL;
  Basis *basis;
  TestFunctions *tests;
  PetscCall(place_basis(region, rule, &basis));
  PetscCall(place_test_functions(place, &rule, degree, diagonal, &tests));
  IntegralArgs args = {.elements = region->placed_elements,
                       .materials = region->placed_materials,
                       .basis = basis,
                       .tests = tests,
                       .integrand = integrand,
                       .terms = term_count(region, integrand),
                       .slots = group->slots,
                       .index_layout = group->index_layout,
                       .indices = group->indices,
                       .nodes_per_item = place == ON_HOST || group->self_touching ? per_element : 1,
                       .dst = dst->values};
  for (int d = 0; d < 3; d++) {
    args.points[d] = d < dim ? rule.count : 1;
    args.nodes[d] = d < dim ? degree + 1 : 1;
  }

  const size_t width = (size_t)schedule->cells_per_batch;
  const size_t per_slot =
      (size_t)(diagonal ? FORM_ENTRIES : args.terms) * integer_power(PetscMax(rule.count, degree + 1), dim);
  const size_t room = (place == ON_GPU ? GPU_SCRATCH_NUMBERS : HOST_SCRATCH_NUMBERS) / per_slot;
  const size_t chunk = PetscMin(room, schedule->batch_count * width);
  PetscCall(memory_allocate(place, 2 * chunk * per_slot * sizeof(double), &args.after_x));
  args.after_y = args.after_x + chunk * per_slot;
  args.after_z = args.after_x;
  for (int32_t wave = 0; wave < schedule->wave_count; wave++) {
    const size_t end = schedule->wave_start[wave + 1] * width;
    for (args.first_slot = schedule->wave_start[wave] * width; args.first_slot < end; args.first_slot += chunk)
      for (args.component = 0; args.component < components_of(&region->elements); args.component++)
        PetscCall(integrate_slots(place, &args, PetscMin(chunk, end - args.first_slot)));
  }
  PetscCall(memory_free(place, &args.after_x));
  PetscCall(memory_free(place, &tests));
  PetscCall(memory_free(place, &basis));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool any_takes_part(const Region *region, Integrand integrand) {
  for (int m = 0; m < region->material_count; m++)
    if (takes_part(&region->materials[m], integrand)) return true;
  return false;
}

PetscErrorCode operator_integrate(const Operator *op, Rule rule, Integrand integrand, GhostedVector *dst) {
  PetscFunctionBeginUser;
  PetscCall(vector_zero(dst));
  for (const Group *group = op->groups; group < op->groups + op->group_count; group++) {
    const Elements *elements = &group->region->elements;
    if (is_of_bricks(op, group) || (integrand == INTEGRAND_VOLUME && elements->dim < elements->space_dim)) continue;
    if (any_takes_part(group->region, integrand)) PetscCall(integrate_group(group, rule, integrand, dst));
  }
  PetscCall(compress_sums(dst));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode operator_diagonal(const Operator *op, GhostedVector *diagonal) {
  PetscFunctionBeginUser;
  PetscCall(operator_integrate(op, op->rule, INTEGRAND_DIAGONAL, diagonal));
  PetscCall(set_constrained_values(op, 1, diagonal));
  PetscFunctionReturn(PETSC_SUCCESS);
}
