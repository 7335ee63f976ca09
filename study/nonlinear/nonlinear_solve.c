#include "study/nonlinear/nonlinear_solve.h"
#include "device/profile.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/measure/peaks.h"
#include "model/setup.h"
#include "solver/bdf.h"

/* A preconditioner is stale once it needs twice its usual iterations for a tenfold drop, and this many more. */
static const double SPARE_ITERATIONS_PER_DECADE = 2;
enum { ITERATIONS_BEFORE_SCALING = 30 };

static PetscErrorCode set_states(Model *model, GhostedVector *u, bool is_earlier) {
  PetscFunctionBeginUser;
  PetscCall(update_ghosts(u));
  for (Region *region = model->regions; region < model->regions + REGION_COUNT; region++)
    PetscCall(region_set_state(region, u->values, is_earlier ? &region->states.earlier : &region->states.values));
  PetscCall(zero_out_ghosts(u));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode set_model_state(Model *model, GhostedVector *u) { return set_states(model, u, false); }
PetscErrorCode set_earlier_model_state(Model *model, GhostedVector *u) { return set_states(model, u, true); }

static PetscErrorCode linearize(NonlinearSolve *solve, GhostedVector *u) {
  PetscFunctionBeginUser;
  Model *model = solve->model;
  const Rule rule = operator_rule(model->problem);
  PetscCall(profile_begin(EVENT_LINEARIZE));
  PetscCall(set_model_state(model, u));
  PetscCall(operator_linearize(model->op));
  if (!solve->has_cell_load)
    PetscCall(operator_integrate_region(model->op, &model->regions[CELLS], rule, INTEGRAND_LOAD, &solve->cell_load));
  solve->has_cell_load = !any_material(&model->regions[CELLS], uptake_is_nonlinear);
  PetscCall(operator_integrate_region(model->op, &model->regions[FACES], rule, INTEGRAND_LOAD, &solve->load));
  PetscCall(vector_combine((Combination){.a = 1, .x = &solve->load, .b = 1, .y = &solve->cell_load}, &solve->load));
  PetscCall(profile_end(EVENT_LINEARIZE));
  operator_include_drift(model->op, false);
  PetscCall(operator_apply_unconstrained(model->op, u, &solve->reactions));
  PetscCall(vector_combine((Combination){1, &solve->reactions, -1, &solve->load, -1, solve->added_load, 0},
                           &solve->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nonlinear_evaluate(NonlinearSolve *solve, GhostedVector *u) {
  solve->has_cell_load = false;
  return linearize(solve, u);
}

static PetscErrorCode evaluate(void *context, GhostedVector *u, GhostedVector *residual, double *terms) {
  PetscFunctionBeginUser;
  NonlinearSolve *solve = context;
  PetscCall(linearize(solve, u));
  operator_include_drift(solve->model->op, true);
  PetscCall(vector_norm(&solve->load, terms));
  PetscCall(vector_copy(&solve->reactions, residual));
  PetscCall(set_constrained_values(solve->model->op, 0, residual));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool stores_nonlinearly(const Material *material) {
  return material->capacity_weight != 0 && gain_is_nonlinear(material);
}

PetscErrorCode nonlinear_build_solver(NonlinearSolve *solve, const GhostedVector *u) {
  PetscFunctionBeginUser;
  const Model *model = solve->model;
  LinearSolver *solver = solve->solver;
  if (u) {
    PetscCall(measure_material_means(model, u, solve->means));
    solve->usual_iterations_per_decade = solve->is_stale = 0;
  }
  PetscCall(linear_solver_destroy(solver));
  PetscCall(frozen_operator_destroy(&solve->frozen));
  PetscCall(frozen_operator_create(model, solve->means, NULL, &solve->frozen));
  Discretization fine = model_discretization(model);
  fine.regions = solve->frozen.regions;
  /* Heat takes few iterations, so it can afford FGMRES's second set of vectors. That saves a cycle in each solve. */
  KSPType method = any_material(&model->regions[CELLS], conductivity_is_nonlinear) ? KSPFGMRES : KSPCG;
  PetscCall(blame_options(
      linear_solver_create_with_similar(&fine, solve->frozen.op, model->op, method, solve->settings.linear, solver)));
  PetscCall(operator_finish_setup(solve->frozen.op));
  PetscCall(blame_options(linear_solver_finish_setup(solver)));
  solver->monitor = solve->settings.monitor;
  solver->monitor_context = solve->settings.monitor_context;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The derivative of -div(k grad u) is -div grad(k du). So where k varies too widely for the frozen operator, dividing
 * that one's result by k makes up for it. */
static PetscErrorCode solve_with_scaling(NonlinearSolve *solve, const GhostedVector *u, const GhostedVector *rhs,
                                         GhostedVector *solution, SolveReport *report) {
  PetscFunctionBeginUser;
  PC pc;
  if (!solve->scaling.layout) PetscCall(vector_create(&solve->model->layout, &solve->scaling));
  PetscCall(measure_conductivity_ratios(solve->model, solve->means, u, &solve->scaling));
  PetscCall(KSPGetPC(solve->solver->ksp, &pc));
  PetscCall(preconditioner_set_scaling(pc, &solve->scaling));
  PetscCall(vector_zero(solution));
  PetscCall(blame_options(linear_solve(solve->solver, rhs, solution, report)));
  PetscCall(preconditioner_set_scaling(pc, NULL));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_linearized(void *context, const GhostedVector *u, const GhostedVector *rhs,
                                       double tolerance, GhostedVector *solution, SolveReport *report) {
  PetscFunctionBeginUser;
  NonlinearSolve *solve = context;
  LinearSolver *solver = solve->solver;
  if (solve->is_stale) PetscCall(nonlinear_build_solver(solve, u));
  const SolverSettings settings = solver->settings;
  solver->settings.tolerance = tolerance;
  solver->solves_for_changes = true;
  const bool may_scale = any_material(&solve->model->regions[CELLS], conductivity_is_nonlinear) &&
                         settings.max_iterations > ITERATIONS_BEFORE_SCALING;
  if (may_scale) solver->settings.max_iterations = ITERATIONS_BEFORE_SCALING;
  *report = (SolveReport){0};
  if (!solve->scaling.layout) PetscCall(blame_options(linear_solve(solver, rhs, solution, report)));
  solver->settings.max_iterations = settings.max_iterations;
  const int wasted = may_scale && !report->converged ? report->iterations : 0;
  if (may_scale && !report->converged) PetscCall(solve_with_scaling(solve, u, rhs, solution, report));
  solver->settings = settings;
  report->converged |= report->residual < 0.1 && report->iterations < settings.max_iterations;
  const double iterations_per_decade = report->iterations / fmax(1, -log10(fmax(report->residual, 1e-16)));
  solve->is_stale = solve->usual_iterations_per_decade > 0 &&
                    iterations_per_decade > 2 * solve->usual_iterations_per_decade + SPARE_ITERATIONS_PER_DECADE;
  if (solve->usual_iterations_per_decade == 0) solve->usual_iterations_per_decade = iterations_per_decade;
  report->iterations += wasted;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nonlinear_solve_create(Model *model, NonlinearSettings settings, LinearSolver *solver,
                                      NonlinearSolve *solve) {
  PetscFunctionBeginUser;
  *solve = (NonlinearSolve){.model = model, .settings = settings, .solver = solver};
  const NonlinearSystem system = {model->op,
                                  &solver->diagonal,
                                  any_material(&model->regions[CELLS], stores_nonlinearly) ? SEARCH_BY_ENERGY
                                                                                           : SEARCH_BY_NORM,
                                  evaluate,
                                  solve_linearized,
                                  solve,
                                  NULL};
  PetscCall(PetscCalloc1(count_material_means(model), &solve->means));
  PetscCall(vector_create(&model->layout, &solve->load));
  PetscCall(vector_create(&model->layout, &solve->cell_load));
  PetscCall(vector_create(&model->layout, &solve->reactions));
  PetscCall(blame_options(newton_create(system, settings.linear.tolerance, settings.max_iterations, &solve->newton)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nonlinear_solve_destroy(NonlinearSolve *solve) {
  PetscFunctionBeginUser;
  PetscCall(newton_destroy(&solve->newton));
  PetscCall(frozen_operator_destroy(&solve->frozen));
  PetscCall(vector_destroy(&solve->load));
  PetscCall(vector_destroy(&solve->cell_load));
  PetscCall(vector_destroy(&solve->scaling));
  PetscCall(vector_destroy(&solve->reactions));
  PetscCall(PetscFree(solve->means));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* "(0.5, 1), where T = 20": the free node whose residual is the largest beside the diagonal. */
static PetscErrorCode locate_residual(const NonlinearSolve *solve, const GhostedVector *u, Label *place) {
  PetscFunctionBeginUser;
  const Model *model = solve->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const GhostedVector *sources[] = {&solve->reactions, &solve->solver->diagonal, u};
  GhostedVector on_host[3];
  for (int v = 0; v < 3; v++) {
    PetscCall(vector_create(&model->host_layout, &on_host[v]));
    PetscCall(vector_copy(sources[v], &on_host[v]));
  }
  const Basis at_nodes = basis_at_nodes(cells);
  const size_t per_cell = (size_t)model->dofs.per_cell;
  Peak peaks[2] = {{-INFINITY, {0}}, {-INFINITY, {0}}}; /* the second carries the value */
  for (size_t k = 0; k < per_cell * cells->count; k++) {
    const int32_t dof = cells->dofs[k];
    if (dof >= model->dofs.owned_count || model->constrained[dof]) continue;
    const double size = fabs(on_host[0].values[dof] / on_host[1].values[dof]);
    if (!(size > peaks[0].value)) continue;
    peaks[0].value = size;
    memcpy(peaks[0].at, map_element_point(cells, &at_nodes, (int32_t)(k / per_cell), (int)(k % per_cell)).x,
           sizeof peaks[0].at);
    peaks[1] = (Peak){size, {on_host[2].values[dof]}};
  }
  PetscCall(reduce_peaks(model->mesh->comm, 2, peaks));
  snprintf(place->text, sizeof place->text, "%s, where T = %g", point_phrase(cells->dim, peaks[0].at).text,
           peaks[1].at[0]);
  for (int v = 0; v < 3; v++) PetscCall(vector_destroy(&on_host[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static Label advice_on_failure(const Model *model) {
  Label advice;
  for (int r = 0; r < REGION_COUNT; r++)
    for (const Entry *entry = region_entries(model, r)->entries;
         entry < region_entries(model, r)->entries + region_entries(model, r)->count; entry++)
      for (int p = 0; p < PROPERTY_COUNT; p++) {
        const Expression *datum = &entry->material.properties[p];
        if (p == CAPACITY || p == DENSITY || !datum->uses_field || !expression_jumps(datum)) continue;
        snprintf(advice.text, sizeof advice.text,
                 "if %.80s jumps with T, spread that over a degree or so, as table(T, 59.5, a, 60.5, b) does",
                 value_path(entry->property_origins[p]).text);
        return advice;
      }
  snprintf(advice.text, sizeof advice.text, "%s",
           model->regions[CELLS].materials->capacity_weight == 0 ? "there may be no steady state, so try a run in time"
           : model->problem->time.tolerance == 0                 ? "shorten time.step, or add time.tolerance"
                                                                 : "the temperature may run away");
  return advice;
}

static PetscErrorCode explain_failure(NonlinearSolve *solve, GhostedVector *u, const SolveReport *report) {
  PetscFunctionBeginUser;
  Newton *newton = &solve->newton;
  Label *failure = &solve->failure, place;
  if (newton->was_cut_short) PetscCall(set_model_state(solve->model, &newton->outside));
  const PetscErrorCode code = model_require_sound_state(solve->model);
  if (code == PETSC_ERR_USER_INPUT)
    snprintf(failure->text, sizeof failure->text, "Newton's method was led to data that make no sense: %.400s",
             last_error_message().text);
  else
    PetscCall(code);
  PetscCall(set_model_state(solve->model, u));
  if (code) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(locate_residual(solve, u, &place));
  const bool is_linear = newton->outcome == NEWTON_LINEAR_SOLVE_FAILED;
  snprintf(failure->text, sizeof failure->text,
           "Newton's method %s%.100s after %d steps, with its largest residual at %.100s; %.170s",
           is_linear                           ? "failed in a linear solve, as "
           : newton->outcome == NEWTON_STALLED ? "stalled"
                                               : "reached -snes_max_it",
           is_linear ? report->stop_reason : "", report->newton_iterations, place.text,
           advice_on_failure(solve->model).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode nonlinear_solve_run(NonlinearSolve *solve, GhostedVector *guess, GhostedVector *u, SolveReport *report) {
  PetscFunctionBeginUser;
  const double weight = solve->model->regions[CELLS].materials->capacity_weight;
  if (!solve->frozen.op || weights_differ_much(weight, solve->frozen.capacity_weight))
    PetscCall(nonlinear_build_solver(solve, u));
  solve->has_cell_load = false;
  solve->newton.report.preconditioner = report->preconditioner;
  PetscCall(blame_options(newton_solve(&solve->newton, guess, u)));
  operator_include_drift(solve->model->op, false);
  PetscCall(vector_destroy(&solve->scaling));
  solve->scaling = (GhostedVector){0};
  *report = solve->newton.report;
  if (!report->converged) PetscCall(explain_failure(solve, u, report));
  report->stop_reason = solve->failure.text;
  PetscFunctionReturn(PETSC_SUCCESS);
}

json_t *nonlinear_solve_save(const NonlinearSolve *solve) {
  json_t *means = json_array();
  for (const MaterialMeans *one = solve->means; one < solve->means + count_material_means(solve->model); one++)
    json_array_append_new(means, json_pack("[fff]", one->value, one->reaction, one->capacity));
  return json_pack("{so sf sb si}", "means", means, "usual_pace", solve->usual_iterations_per_decade, "is_stale",
                   solve->is_stale, "iterations", solve->newton.report.newton_iterations);
}

bool nonlinear_solve_restore(NonlinearSolve *solve, json_t *saved) {
  json_t *means = NULL;
  int faults = json_unpack(saved, "{so sF sb si}", "means", &means, "usual_pace", &solve->usual_iterations_per_decade,
                           "is_stale", &solve->is_stale, "iterations", &solve->newton.report.newton_iterations);
  for (int m = 0; m < count_material_means(solve->model); m++) {
    MaterialMeans *one = &solve->means[m];
    faults |= json_unpack(json_array_get(means, (size_t)m), "[FFF]", &one->value, &one->reaction, &one->capacity);
  }
  return faults == 0;
}

/* The linearization at the points and the states at the nodes; SNES's vectors and these; and GMRES's first ones. */
double nonlinear_estimate_bytes(const DiscretizationSize *size, bool is_transient) {
  enum { NEWTON_VECTORS = 12, GMRES_VECTORS = 24 };
  const Elements cells = {.dim = size->type.dim, .is_simplex = size->type.is_simplex, .degree = 1, .curved_degree = 1};
  const Basis basis = basis_of(&cells, quadrature_rule(size->settings.quadrature, size->degree));
  bool has_drift = false, has_nonlinear_cells = false;
  for (int m = 0; m < size->material_count; m++) {
    has_drift |= conductivity_is_nonlinear(&size->materials[m]);
    has_nonlinear_cells |= is_nonlinear(&size->materials[m]);
  }
  const double per_point = has_nonlinear_cells * (symmetric_entries(cells.dim) + has_drift * cells.dim + is_transient);
  const double per_node = 1 + is_transient + 0.5 * (size->device == ON_GPU);
  return operator_estimate_index_bytes(size) +
         sizeof(double) * (size->cells * (per_point * point_count(&basis) + per_node * nodes_per_cell(size)) +
                           size->dofs * (NEWTON_VECTORS + has_drift * GMRES_VECTORS));
}
