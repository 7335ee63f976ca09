#include "study/steady/accuracy.h"
#include "ghost/algebra.h"
#include "problem/warnings.h"
#include "study/limits.h"

/* On a fine mesh, fixed values alone make the right-hand side a thousand times larger than the flows. So the residual
 * may be this multiple of the tolerance times the flows, within the two bounds. */
static const double ALLOWED_MULTIPLE = 1e4, LEAST_ALLOWED = 1e-4, MOST_ALLOWED = 1e-2;
/* A solve that goes on aims this much lower than it must. */
static const double MARGIN = 0.01;
enum { MAX_CORRECTIONS = 5 };

/* Ratios of the largest diagonal entry to the smallest. Below the first, no part is stiff enough to hide the flows in
 * the residual; below the second, not in rounding errors. */
static const double HIDES_IN_RESIDUAL = 1e3, HIDES_IN_ROUNDING = 1e9;
/* Rounding errors in a stiff part's fluxes may be this share of the largest flow. */
static const double ALLOWED_ROUNDING = 0.01;
/* A direct solution is refined until it changes by less than the first share. More than the second gets a warning. */
static const double SETTLED_SHARE = 1e-7, UNSETTLED_SHARE = 1e-3;

typedef struct {
  double contrast;
  double value[3]; /* about that of the solution in the stiffest part */
} Stiffness;

static double allowed_share(double tolerance) {
  return fmax(10 * tolerance, fmin(fmax(ALLOWED_MULTIPLE * tolerance, LEAST_ALLOWED), MOST_ALLOWED));
}

/* A smooth residual has a small norm, but it adds up. */
static double residual_share(const Flows *flows) {
  if (flows->residual_norm == 0) return 0;
  return fmax(flows->residual_norm / flows->norm, flows->residual_total / flows->balance.turnover);
}

/* What the null space has removed, it has warned of. */
static Balance balance_as_solved(const FirstSolve *first, const Flows *flows) {
  Balance balance = flows->balance;
  for (int c = 0; c < 3; c++) balance.sources[c] -= first->removed_load[c];
  return balance;
}

static PetscErrorCode measure_stiffness(const FirstSolve *first, const GhostedVector *diagonal, Stiffness *stiffness) {
  PetscFunctionBeginUser;
  const Model *model = first->solution->model;
  const int components = model->problem->components;
  double extremes[2] = {0, 0}, sums[2][3] = {{0}};
  for (int32_t dof = 0; dof < diagonal->layout->pattern.owned_count; dof++) {
    const double entry = fabs(diagonal->values[dof]);
    if (model->constrained[dof] || entry == 0) continue;
    extremes[0] = fmax(extremes[0], entry);
    extremes[1] = fmax(extremes[1], 1 / entry);
    sums[0][dof % components] += entry;
    sums[1][dof % components] += entry * first->solution->values.values[dof];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, extremes, 2, MPI_DOUBLE, MPI_MAX, model->mesh->comm));
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, sums, 6, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  stiffness->contrast = extremes[0] * extremes[1];
  for (int c = 0; c < 3; c++)
    stiffness->value[c] =
        sums[0][c] > 0 && !has_springs(model) && !has_turned_sides(model) ? sums[1][c] / sums[0][c] : 0;
  if (has_hoop_strain(&model->regions[CELLS].elements)) stiffness->value[0] = 0; /* a ring resists that */
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Computes A u - load into the host vector `result`. The stiffness does not see a uniform field, so it is applied to
 * the solution less `uniform`, which loses fewer digits where the two are close. */
static PetscErrorCode find_reactions(const FirstSolve *first, const double uniform[3], GhostedVector *on_device,
                                     GhostedVector *result) {
  PetscFunctionBeginUser;
  const Model *model = first->solution->model;
  for (int32_t dof = 0; dof < result->layout->pattern.owned_count; dof++)
    result->values[dof] = first->solution->values.values[dof] - uniform[dof % model->problem->components];
  PetscCall(vector_copy(result, on_device));
  PetscCall(operator_apply_unconstrained(model->op, on_device, first->scratch));
  PetscCall(vector_combine((Combination){.a = 1, .x = first->scratch, .b = -1, .y = first->load}, first->scratch));
  PetscCall(vector_copy(first->scratch, result));
  add_uniform_response(first->loads, uniform, result);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_on_host(const GhostedVector *on_device, GhostedVector *on_host, GhostedVector *sum) {
  PetscFunctionBeginUser;
  PetscCall(vector_copy(on_device, on_host));
  PetscCall(vector_combine((Combination){.a = 1, .x = sum, .b = 1, .y = on_host}, sum));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The change's own reactions are added to the solution's, so they keep the digits that the sum of the fields loses. */
static PetscErrorCode correct_once(const FirstSolve *first, double tolerance, GhostedVector *change,
                                   GhostedVector *on_host, bool *succeeded) {
  PetscFunctionBeginUser;
  Solution *solution = first->solution;
  LinearSolver *solver = first->solver;
  const SolverSettings settings = solver->settings;
  SolveReport report;
  PetscCall(vector_combine((Combination){.a = -1, .x = &solution->reactions}, on_host));
  PetscCall(vector_copy(on_host, first->scratch));
  PetscCall(set_constrained_values(solver->op, 0, first->scratch));
  PetscCall(vector_zero(change));
  solver->solves_for_changes = true;
  solver->settings.tolerance = tolerance;
  solver->settings.max_iterations -= first->report->iterations;
  PetscCall(blame_options(linear_solve(solver, first->scratch, change, &report)));
  solver->settings = settings;
  first->report->iterations += report.iterations;
  first->report->preconditioner = report.preconditioner;
  *succeeded = report.converged || report.residual < 0.5;
  if (!*succeeded) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(add_on_host(change, on_host, &solution->values));
  PetscCall(operator_apply_unconstrained(solver->op, change, first->scratch));
  PetscCall(add_on_host(first->scratch, on_host, &solution->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The first solve's flows may be all error, so each correction is measured against new ones. */
static PetscErrorCode go_on_solving(const FirstSolve *first, const Stiffness *stiffness, GhostedVector *on_host,
                                    Flows *flows) {
  PetscFunctionBeginUser;
  const SolverSettings settings = first->solver->settings;
  const double goal = fmax(MARGIN * allowed_share(settings.tolerance), settings.tolerance);
  GhostedVector change;
  PetscCall(vector_create(first->scratch->layout, &change));
  PetscCall(find_reactions(first, stiffness->value, &change, &first->solution->reactions));
  PetscCall(measure_flows(first->loads, first->solution, flows));
  bool succeeded = true;
  for (int k = 0; k < MAX_CORRECTIONS && succeeded && residual_share(flows) > goal; k++) {
    if (first->report->iterations >= settings.max_iterations) break;
    PetscCall(correct_once(first, 0.1 * goal / fmin(residual_share(flows), 1), &change, on_host, &succeeded));
    PetscCall(measure_flows(first->loads, first->solution, flows));
  }
  PetscCall(find_reactions(first, (double[3]){0}, &change, on_host));
  PetscCall(set_constrained_values(first->solver->op, 0, first->scratch));
  PetscCall(vector_norm(first->scratch, &first->report->residual));
  first->report->residual /= first->rhs_norm;
  PetscCall(vector_destroy(&change));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Rounding, in the factor or in the right-hand side, can move a very soft body far, and leave a residual that is too
 * small to show it. The reactions are more exact than either. *share gets the last change, over the solution. */
static PetscErrorCode refine_direct_solution(const FirstSolve *first, double *share) {
  PetscFunctionBeginUser;
  GhostedVector change, on_host;
  Stiffness stiffness;
  double before = INFINITY, size;
  bool goes_on = true;
  PetscCall(vector_create(first->scratch->layout, &change));
  PetscCall(vector_create(&first->solution->model->host_layout, &on_host));
  PetscCall(vector_copy(&first->solver->diagonal, &on_host));
  PetscCall(measure_stiffness(first, &on_host, &stiffness));
  PetscCall(vector_norm(&first->solution->values, &size));
  while (goes_on && first->report->iterations < first->solver->settings.max_iterations) {
    PetscCall(find_reactions(first, stiffness.value, &change, &first->solution->reactions));
    PetscCall(correct_once(first, SETTLED_SHARE, &change, &on_host, &goes_on));
    PetscCall(vector_norm(&change, share));
    *share /= size;
    goes_on &= *share > SETTLED_SHARE && *share < before / 2;
    before = *share;
  }
  PetscCall(vector_destroy(&change));
  PetscCall(vector_destroy(&on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The material of the cell whose softest free DoF is the stiffest. */
static PetscErrorCode find_stiff_material(const FirstSolve *first, GhostedVector *on_host, const char **name) {
  PetscFunctionBeginUser;
  const Model *model = first->solution->model;
  const Elements *cells = &model->regions[CELLS].elements;
  const int components = model->problem->components, nodes = dofs_per_element(cells);
  struct {
    double size;
    int material;
  } worst = {-1, 0};
  PetscCall(vector_copy(&first->solver->diagonal, on_host));
  for (int32_t cell = 0; cell < cells->count; cell++) {
    double least = INFINITY;
    for (int k = 0; k < nodes * components; k++) {
      const int32_t dof = cells->dofs[(size_t)cell * nodes + k / components] * components + k % components;
      if (dof < on_host->layout->pattern.owned_count && !model->constrained[dof])
        least = fmin(least, fabs(on_host->values[dof]));
    }
    if (isfinite(least) && least > worst.size) worst.size = least, worst.material = cells->materials[cell];
  }
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &worst, 1, MPI_DOUBLE_INT, MPI_MAXLOC, model->mesh->comm));
  *name = model->problem->materials.entries[worst.material].name;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode warn_of_rounding(const FirstSolve *first, double doubt, GhostedVector *on_host) {
  PetscFunctionBeginUser;
  const char *material = "";
  PetscCall(find_stiff_material(first, on_host, &material));
  warn(WARNING_ROUNDING,
       "double precision cannot hold the %s in material \"%s\": rounding errors there come to %.3g%% of what the body "
       "carries%s; make an extreme coefficient less extreme, or take a large offset out of the fixed values",
       first->solution->model->problem->equation->transmitted, material, 100 * fmin(doubt, 1),
       doubt > 1 ? " or more" : "");
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void report_imbalance(const FirstSolve *first, const Balance *balance) {
  SolveReport *report = first->report;
  const Problem *problem = first->solution->model->problem;
  if (report->iterations >= first->solver->settings.max_iterations) {
    warn_of_imbalance(problem, balance, "raise solver.max_iterations");
  } else if (report->had_trouble) {
    report->converged = false;
    report->stop_reason = "the sources and boundaries do not balance; the body is too slender, or its materials differ "
                          "too much";
  } else {
    warn_of_imbalance(problem, balance, "lower solver.tolerance");
  }
}

/* A body without loads may carry nothing at all, as in a rigid motion or a free expansion. Its flows are then all
 * error, however far the solve goes. Only a stiff part could hide a true flow among them. */
static PetscErrorCode settle_doubts(const FirstSolve *first, Flows *flows, GhostedVector *on_host, bool *has_warned) {
  PetscFunctionBeginUser;
  const double tolerance = first->solver->settings.tolerance;
  const bool is_driven = first->loads->is_driven;
  Stiffness stiffness;
  PetscCall(vector_copy(&first->solver->diagonal, on_host));
  PetscCall(measure_stiffness(first, on_host, &stiffness));
  const bool goes_on = is_driven || stiffness.contrast > HIDES_IN_RESIDUAL;
  if (goes_on) PetscCall(go_on_solving(first, &stiffness, on_host, flows));
  const bool is_loose = allowed_share(tolerance) > LARGEST_IMBALANCE;
  if (!goes_on && !is_loose && !first->report->had_trouble) PetscFunctionReturn(PETSC_SUCCESS);
  const bool is_drowned = first->rounding > ALLOWED_ROUNDING * flows->largest;
  if (is_drowned && !is_driven && stiffness.contrast < HIDES_IN_ROUNDING) PetscFunctionReturn(PETSC_SUCCESS);

  const Balance balance = balance_as_solved(first, flows);
  const double imbalance = imbalance_share(&balance);
  const bool is_solved = flows->residual_total <= 0.5 * imbalance * balance.turnover;
  const bool is_at_floor = !first->report->had_trouble && first->report->residual > tolerance;
  *has_warned = is_drowned || imbalance > LARGEST_IMBALANCE;
  if (imbalance > LARGEST_IMBALANCE && !is_solved && !is_at_floor)
    report_imbalance(first, &balance);
  else if (*has_warned)
    PetscCall(warn_of_rounding(first, fmax(imbalance, first->rounding / flows->largest), on_host));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode ensure_accuracy(const FirstSolve *first, Balance *balance) {
  PetscFunctionBeginUser;
  const SolveReport *report = first->report;
  const double tolerance = first->solver->settings.tolerance, allowed = allowed_share(tolerance);
  double unsettled = 0;
  if (report->converged && first->rhs_norm > 0 && !first->has_null_space &&
      report->preconditioner == PRECONDITIONER_DIRECT)
    PetscCall(refine_direct_solution(first, &unsettled));
  Flows flows;
  PetscCall(measure_flows(first->loads, first->solution, &flows));
  const Balance solved = balance_as_solved(first, &flows);
  const bool is_doubtful = residual_share(&flows) > allowed ||
                           imbalance_share(&solved) > fmin(allowed, LARGEST_IMBALANCE) ||
                           first->rounding > ALLOWED_ROUNDING * flows.largest;
  bool has_warned = false;
  if (report->converged && first->rhs_norm > 0 && is_doubtful) {
    GhostedVector on_host;
    PetscCall(vector_create(&first->solution->model->host_layout, &on_host));
    PetscCall(settle_doubts(first, &flows, &on_host, &has_warned));
    PetscCall(vector_destroy(&on_host));
  }
  if (!has_warned && unsettled > UNSETTLED_SHARE)
    warn(WARNING_ROUNDING,
         "rounding leaves the solution uncertain by about %.2g%%: the problem is badly conditioned; hold the body "
         "better, or make an extreme coefficient less extreme",
         100 * unsettled);
  else if (!has_warned && report->converged && report->residual > tolerance && report->residual_floor > HIGH_FLOOR)
    warn(WARNING_ROUNDING,
         "rounding stopped the residual at %.1e (its floor is %.1e): the problem is badly conditioned, and the results "
         "may have few digits",
         report->residual, report->residual_floor);
  *balance = flows.balance;
  PetscFunctionReturn(PETSC_SUCCESS);
}
