#include "study/modes/pencil.h"
#include "ghost/algebra.h"

/* No buckling is looked for beyond the load at which the largest strain would be this. */
static const double LARGEST_STRAIN = 0.5;
static const double TRIAL_TOLERANCE = 1e-5;
enum { MOST_ITERATIONS = 1000 }; /* unless the user sets a limit */

static PetscErrorCode apply_stiffness(void *context, GhostedVector *from, GhostedVector *to) {
  PetscFunctionBeginUser;
  const Pencil *pencil = context;
  PetscCall(operator_apply_free_rows(pencil->model->op, from, to));
  PetscCall(set_constrained_values(pencil->model->op, 0, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_nodal(const Pencil *pencil, NodalOperator *nodal, GhostedVector *from, GhostedVector *to) {
  PetscFunctionBeginUser;
  PetscCall(vector_zero(to));
  PetscCall(nodal_operator_add(nodal, NULL, from, to));
  PetscCall(set_constrained_values(pencil->model->op, 0, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode apply_mass(void *pencil, GhostedVector *from, GhostedVector *to) {
  return apply_nodal(pencil, &((Pencil *)pencil)->mass, from, to);
}

static PetscErrorCode apply_stress(void *pencil, GhostedVector *from, GhostedVector *to) {
  return apply_nodal(pencil, &((Pencil *)pencil)->of_stress, from, to);
}

static PetscErrorCode apply_prestressed(void *context, GhostedVector *from, GhostedVector *to) {
  PetscFunctionBeginUser;
  Pencil *pencil = context;
  PetscCall(operator_apply_free_rows(pencil->model->op, from, to));
  PetscCall(nodal_operator_add(&pencil->of_stress, NULL, from, to));
  if (pencil->spins) PetscCall(nodal_operator_add(&pencil->mass, (const double(*)[3])pencil->spin, from, to));
  PetscCall(set_constrained_values(pencil->model->op, 0, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* It leaves the constraints met in `from` too. */
static PetscErrorCode precondition(void *context, GhostedVector *from, GhostedVector *to) {
  PetscFunctionBeginUser;
  const Pencil *pencil = context;
  PetscCall(set_constrained_values(pencil->model->op, 0, from));
  PetscCall(blame_options(linear_solver_precondition(pencil->solver, from, to)));
  PetscCall(set_constrained_values(pencil->model->op, 0, to));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Springs all over the surface stand in for a multiple of the mass, which the solid's kernels lack. They are so soft
 * that the body bounces on them more slowly than a beam of its length and thickness bends. */
static PetscErrorCode choose_grounding(const Model *model, double *spring) {
  PetscFunctionBeginUser;
  double sums[3] = {0}, reach[6] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
  enum { COMPLIANCE = REGION_COUNT };
  for (int r = 0; r < REGION_COUNT; r++) {
    const Region *region = &model->regions[r];
    const Basis at_center = basis_of(&region->elements, gauss_rule(1));
    for (int32_t e = 0; e < region->elements.count; e++) {
      const MappedPoint center = map_element_point(&region->elements, &at_center, e, 0);
      sums[r] += center.volume;
      if (r == CELLS)
        sums[COMPLIANCE] +=
            center.volume / property_at(&region->materials[region->elements.materials[e]], MODULUS, center.x);
      for (int c = 0; c < 3; c++)
        reach[c] = fmax(reach[c], center.x[c]), reach[3 + c] = fmax(reach[3 + c], -center.x[c]);
    }
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 3, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, reach, 6, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  const double length = hypot(hypot(reach[0] + reach[3], reach[1] + reach[4]), reach[2] + reach[5]);
  if (sums[FACES] == 0)
    RefuseValue(model->problem->modes.origin, " %s",
                "cannot be found for a free solid that is periodic in all directions and has no surface");
  *spring = 4 * sums[CELLS] / sums[COMPLIANCE] * pow(2 * sums[CELLS] / sums[FACES], 3) / pow(length, 4);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A solve shows whether multigrid suits the body. If it does not, the direct solver takes over, and stays. */
static PetscErrorCode try_solver(Pencil *pencil) {
  PetscFunctionBeginUser;
  LinearSolver *solver = pencil->solver;
  const SolverSettings settings = solver->settings;
  GhostedVector x, load;
  PetscCall(vector_create(&pencil->model->layout, &x));
  PetscCall(vector_create(&pencil->model->layout, &load));
  PetscCall(vector_combine((Combination){.shift = 1}, &x));
  PetscCall(apply_mass(pencil, &x, &load));
  PetscCall(vector_zero(&x));
  solver->settings.tolerance = TRIAL_TOLERANCE;
  solver->settings.max_iterations = PetscMin(settings.max_iterations, MOST_ITERATIONS);
  PetscCall(blame_options(linear_solve(solver, &load, &x, &(SolveReport){0})));
  solver->settings = settings;
  PetscCall(vector_destroy(&x));
  PetscCall(vector_destroy(&load));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* A scalar multigrid grounds a floating body by itself. */
static PetscErrorCode create_solver(const Physics *physics, Pencil *pencil) {
  PetscFunctionBeginUser;
  const Model *model = pencil->model;
  Discretization fine = model_discretization(model);
  int *zeros = &pencil->problem.zero_count;
  *zeros = UNKNOWN_ZEROS;
  if (physics->null_space.count) PetscCall(physics->null_space.count(model, zeros));
  const bool is_grounded = *zeros > 0;
  if (is_grounded || needs_frozen_operator(model->problem)) {
    MaterialMeans *means;
    double spring = 0;
    PetscCall(PetscMalloc1(count_material_means(model), &means));
    PetscCall(measure_material_means(model, NULL, means));
    if (is_grounded) PetscCall(choose_grounding(model, &spring));
    for (int m = model->regions[CELLS].material_count; m < count_material_means(model); m++)
      means[m].grounding = spring;
    PetscCall(frozen_operator_create(model, means, NULL, &pencil->frozen));
    PetscCall(PetscFree(means));
    fine.regions = pencil->frozen.regions;
    fine.has_soft_springs = !has_springs(model) && !model->slides.has_any;
  }
  pencil->solver = &pencil->own_solver;

  PetscCall(blame_options(linear_solver_create(&fine, pencil->frozen.op ? pencil->frozen.op : model->op,
                                               model->problem->solver, pencil->solver)));
  PetscCall(blame_options(linear_solver_finish_setup(pencil->solver)));
  if (physics->null_space.count) PetscCall(try_solver(pencil));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_create(const Physics *physics, const Model *model, SteadySolve *loaded, Pencil *pencil) {
  PetscFunctionBeginUser;
  const Problem *problem = model->problem;
  const bool buckles = problem->modes.is_buckling;
  const Value *limit = value_find(value_find(problem->document.root, "solver"), "max_iterations");
  double strain = 0;
  pencil->model = model;
  pencil->problem =
      (Eigenproblem){&model->layout,
                     pencil,
                     buckles  ? apply_stress
                     : loaded ? apply_prestressed
                              : apply_stiffness,
                     buckles ? apply_stiffness : apply_mass,
                     precondition,
                     .b_is_stiffness = buckles,
                     .ceiling = INFINITY,
                     .tolerance = sqrt(problem->solver.tolerance), /* a value's error is the square of its residual */
                     .max_iterations = limit->is_fallback ? MOST_ITERATIONS : problem->solver.max_iterations};
  if (!buckles) PetscCall(nodal_mass_create(model, physics->inertia, &pencil->mass));
  if (!loaded) PetscFunctionReturn(create_solver(physics, pencil));
  pencil->solver = &loaded->solver;
  PetscCall(geometric_stiffness_create(&loaded->solution, &pencil->of_stress, &strain));
  if (buckles) pencil->problem.ceiling = -strain / LARGEST_STRAIN;
  PetscCall(physics->spin_softening(problem, pencil->spin));
  for (int c = 0; c < 3; c++) pencil->spins |= pencil->spin[c][c] != 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode pencil_destroy(Pencil *pencil) {
  PetscFunctionBeginUser;
  PetscCall(linear_solver_destroy(&pencil->own_solver));
  PetscCall(frozen_operator_destroy(&pencil->frozen));
  PetscCall(nodal_operator_destroy(&pencil->mass));
  PetscCall(nodal_operator_destroy(&pencil->of_stress));
  PetscFunctionReturn(PETSC_SUCCESS);
}
