#include "study/loading/equilibrium.h"
#include "ghost/algebra.h"
#include "model/setup.h"
#include "operator/laws/law.h"
#include "study/limits.h"

enum { MOST_NEWTON_ITERATIONS = 16, MOST_PLASTIC_ITERATIONS = 25 };
static const double PREDICTION_TOLERANCE = 1e-3;
/* The last step is extrapolated by at most this factor, and only if the loads go on as they did, to within this share.
 */
static const double LONGEST_EXTRAPOLATION = 2.5, LOAD_MISFIT = 0.05, FIXED_MISFIT = 1e-6;
/* A step has jumped if it ends further from its prediction than both of these shares: of the predicted change, and of
 * the displacement so far. Newton's method gives up at this multiple of that distance. */
static const double SHARE_OF_CHANGE = 0.5, SHARE_OF_DISPLACEMENT = 0.1, HOPELESS_MULTIPLE = 10;
/* A small deformation has no other branch to jump to. But past its limit load it runs away, until rounding hides the
 * residual. */
static const double RUNAWAY_MULTIPLE = 100;
/* The residual over the diagonal is far smaller than the error that it stands for. */
static const double SCALED_SHARE = 1e-2;

static PetscErrorCode subtract(const GhostedVector *a, double factor, const GhostedVector *b, GhostedVector *result) {
  return vector_combine((Combination){.a = 1, .x = a, .b = -factor, .y = b}, result);
}

static PetscErrorCode find_reactions(Equilibrium *equilibrium, GhostedVector *u, bool yields) {
  PetscFunctionBeginUser;
  PetscCall(deformation_evaluate(&equilibrium->deformation, u, yields, &equilibrium->reactions));
  PetscCall(subtract(&equilibrium->reactions, 1, &equilibrium->trial_load, &equilibrium->reactions));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The residual is measured against the loads and the reactions. A body that is unloaded again keeps its scale. */
static PetscErrorCode evaluate(void *context, GhostedVector *u, GhostedVector *residual, double *terms) {
  PetscFunctionBeginUser;
  Equilibrium *equilibrium = context;
  GhostedVector *forces = equilibrium->scratch;
  double size;
  PetscCall(find_reactions(equilibrium, u, true));
  PetscCall(vector_copy(&equilibrium->reactions, residual));
  PetscCall(set_constrained_values(equilibrium->model->op, 0, residual));
  PetscCall(
      vector_combine((Combination){1, &equilibrium->trial_load, 1, &equilibrium->reactions, -1, residual, 0}, forces));
  PetscCall(vector_norm(forces, terms));
  PetscCall(vector_norm(u, &size));
  /* A cell may be inverted though all its DoFs are fixed. */
  if (isnan(*terms)) PetscCall(vector_combine((Combination){.shift = NAN}, residual));
  *terms = fmax(*terms, equilibrium->largest.norm);
  equilibrium->scale = (ResidualScale){*terms, fmax(SCALED_SHARE * size, equilibrium->largest.scaled_norm)};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode find_distance(Equilibrium *equilibrium, const GhostedVector *a, const GhostedVector *b,
                                    double *distance) {
  PetscFunctionBeginUser;
  PetscCall(subtract(a, 1, b, equilibrium->scratch));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, equilibrium->scratch, NULL, distance));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve_linearized(void *context, const GhostedVector *u, const GhostedVector *rhs,
                                       double tolerance, GhostedVector *solution, SolveReport *report) {
  PetscFunctionBeginUser;
  Equilibrium *equilibrium = context;
  double distance;
  PetscCall(find_distance(equilibrium, u, &equilibrium->predicted, &distance));
  *report = (SolveReport){.preconditioner = equilibrium->newton.report.preconditioner};
  if (distance <= HOPELESS_MULTIPLE * equilibrium->reach)
    PetscCall(tangent_solve(&equilibrium->solver, u, rhs, tolerance, solution, report));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The vectors that it owns. */
#define ALL_VECTORS(equilibrium)                                                                                       \
  {                                                                                                                    \
    &(equilibrium)->u, &(equilibrium)->change, &(equilibrium)->load, &(equilibrium)->load_change,                      \
        &(equilibrium)->trial, &(equilibrium)->predicted, &(equilibrium)->trial_load, &(equilibrium)->reactions,       \
        &(equilibrium)->scratch[0], &(equilibrium)->scratch[1]                                                         \
  }

PetscErrorCode equilibrium_create(Model *model, Equilibrium *equilibrium) {
  PetscFunctionBeginUser;
  *equilibrium = (Equilibrium){.model = model};
  GhostedVector *vectors[EQUILIBRIUM_VECTORS] = ALL_VECTORS(equilibrium);
  for (int v = 0; v < EQUILIBRIUM_VECTORS; v++) PetscCall(vector_create(&model->layout, vectors[v]));
  PetscCall(deformation_create(model->op, &model->regions[CELLS], &equilibrium->deformation));
  PetscCall(tangent_solver_create(model, &equilibrium->solver));
  const bool yields = equilibrium->deformation.plastic_per_cell > 0;
  const NonlinearSystem system = {model->op,
                                  &equilibrium->solver.linear.diagonal,
                                  deforms_much(model) ? FULL_STEPS : SEARCH_BY_ENERGY,
                                  evaluate,
                                  solve_linearized,
                                  equilibrium,
                                  &equilibrium->scale};
  PetscCall(
      blame_options(newton_create(system, model->problem->solver.tolerance,
                                  yields ? MOST_PLASTIC_ITERATIONS : MOST_NEWTON_ITERATIONS, &equilibrium->newton)));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode equilibrium_destroy(Equilibrium *equilibrium) {
  PetscFunctionBeginUser;
  GhostedVector *vectors[EQUILIBRIUM_VECTORS] = ALL_VECTORS(equilibrium);
  PetscCall(newton_destroy(&equilibrium->newton));
  PetscCall(tangent_solver_destroy(&equilibrium->solver));
  PetscCall(deformation_destroy(&equilibrium->deformation));
  for (int v = 0; v < EQUILIBRIUM_VECTORS; v++) PetscCall(vector_destroy(vectors[v]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode integrate_load(Model *model, double time, GhostedVector *load) {
  PetscFunctionBeginUser;
  double norm;
  PetscCall(model_move_loads(model, time));
  PetscCall(operator_integrate(model->op, operator_rule(model->problem), INTEGRAND_LOAD, load));
  PetscCall(vector_norm(load, &norm));
  if (!isfinite(norm)) PetscCall(model_require_sound(model));
  if (!(norm <= LARGEST_LOAD))
    Refuse("%s: the loads come to %g, beyond the limit of %g; choose other units", model->problem->path, norm,
           LARGEST_LOAD);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The body starts free of load, whatever the loads are at t = 0. */
PetscErrorCode equilibrium_begin(Equilibrium *equilibrium) {
  PetscFunctionBeginUser;
  Model *model = equilibrium->model;
  PetscCall(tangent_solver_build(&equilibrium->solver));
  if (equilibrium->time == 0) PetscFunctionReturn(PETSC_SUCCESS);
  if (equilibrium->earlier_time > 0) PetscCall(integrate_load(model, equilibrium->earlier_time, &equilibrium->load));
  PetscCall(integrate_load(model, equilibrium->time, &equilibrium->trial_load));
  PetscCall(subtract(&equilibrium->trial_load, 1, &equilibrium->load, &equilibrium->load_change));
  PetscCall(vector_copy(&equilibrium->trial_load, &equilibrium->load));
  PetscCall(find_reactions(equilibrium, &equilibrium->u, false));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* How one step's change of the loads, or of the fixed values, compares with that of the step before. */
typedef struct {
  double square, earlier_square, overlap;
} Trend;

static PetscErrorCode measure_trend(const GhostedVector *change, const GhostedVector *earlier, Trend *trend) {
  PetscFunctionBeginUser;
  PetscCall(vector_reduce(REDUCE_DOT, change, change, &trend->square));
  PetscCall(vector_reduce(REDUCE_DOT, earlier, earlier, &trend->earlier_square));
  PetscCall(vector_reduce(REDUCE_DOT, change, earlier, &trend->overlap));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static bool follows(Trend trend, double factor, double misfit) {
  return trend.square - 2 * factor * trend.overlap + factor * factor * trend.earlier_square <=
         misfit * misfit * trend.square;
}

/* `trial` has the new fixed values. Their change goes into `predicted`. The factor is 0 if the last step is no guide.
 */
static PetscErrorCode compare_with_last_step(Equilibrium *equilibrium, Attempt *attempt, double *factor) {
  PetscFunctionBeginUser;
  const Operator *op = equilibrium->model->op;
  GhostedVector *scratch = equilibrium->scratch;
  Trend loads, fixed;
  double load_norm, fixed_norm;
  PetscCall(vector_norm(&equilibrium->trial_load, &load_norm));
  PetscCall(vector_norm(&equilibrium->trial, &fixed_norm));
  PetscCall(subtract(&equilibrium->trial_load, 1, &equilibrium->load, scratch));
  PetscCall(measure_trend(scratch, &equilibrium->load_change, &loads));
  PetscCall(subtract(&equilibrium->trial, 1, &equilibrium->u, scratch));
  PetscCall(vector_zero(&equilibrium->predicted));
  PetscCall(copy_constrained_values(op, scratch, &equilibrium->predicted));
  PetscCall(vector_zero(scratch));
  PetscCall(copy_constrained_values(op, &equilibrium->change, scratch));
  PetscCall(measure_trend(&equilibrium->predicted, scratch, &fixed));

  attempt->load_norm = fmax(load_norm, equilibrium->largest_load);
  attempt->fixed_norm = fmax(fixed_norm, equilibrium->largest_fixed);
  attempt->load_share =
      fmax(loads.square > 0 ? sqrt(loads.square) / attempt->load_norm : 0,
           fixed.square > 0 && attempt->fixed_norm > 0 ? sqrt(fixed.square) / attempt->fixed_norm : 0);
  const Trend *leading = fixed.square > 0 ? &fixed : &loads;
  *factor = leading->earlier_square > 0 ? leading->overlap / leading->earlier_square : 0;
  attempt->turns = *factor < 0 || !follows(loads, *factor, LOAD_MISFIT) || !follows(fixed, *factor, FIXED_MISFIT) ||
                   any_material(&equilibrium->model->regions[CELLS], has_thermal_strain);
  if (attempt->turns || *factor > LONGEST_EXTRAPOLATION || !attempt->may_extrapolate) *factor = 0;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Adds the free DoFs' answer to the change of the fixed values in `predicted`. Those alone would crush the cells next
 * to them. No point flows in this solve, since one that has yielded may be about to unload. */
static PetscErrorCode predict_by_tangent(Equilibrium *equilibrium, SolveReport *report) {
  PetscFunctionBeginUser;
  Operator *op = equilibrium->model->op;
  GhostedVector *rhs = &equilibrium->scratch[0], *answer = &equilibrium->scratch[1];
  PetscCall(find_reactions(equilibrium, &equilibrium->u, false));
  PetscCall(operator_apply_unconstrained(op, &equilibrium->predicted, rhs));
  PetscCall(vector_combine((Combination){.a = 1, .x = rhs, .b = 1, .y = &equilibrium->reactions}, rhs));
  PetscCall(set_constrained_values(op, 0, rhs));
  PetscCall(vector_zero(answer));
  PetscCall(tangent_solve(&equilibrium->solver, &equilibrium->u, rhs, PREDICTION_TOLERANCE, answer, report));
  PetscCall(subtract(&equilibrium->predicted, 1, answer, &equilibrium->predicted));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Sets both `predicted` and `trial`. */
static PetscErrorCode predict(Equilibrium *equilibrium, Attempt *attempt, SolveReport *report) {
  PetscFunctionBeginUser;
  GhostedVector *predicted = &equilibrium->predicted;
  double factor = 0, change, size;
  PetscCall(vector_copy(&equilibrium->model->fixed_values, &equilibrium->trial));
  PetscCall(compare_with_last_step(equilibrium, attempt, &factor));
  PetscCall(factor > 0 ? vector_combine((Combination){.a = factor, .x = &equilibrium->change}, predicted)
                       : predict_by_tangent(equilibrium, report));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, predicted, NULL, &change));
  PetscCall(vector_reduce(REDUCE_ABSOLUTE_MAXIMUM, &equilibrium->u, NULL, &size));
  equilibrium->reach = deforms_much(equilibrium->model) ? fmax(SHARE_OF_CHANGE * change, SHARE_OF_DISPLACEMENT * size)
                                                        : RUNAWAY_MULTIPLE * fmax(change, size);
  PetscCall(vector_combine((Combination){.a = 1, .x = &equilibrium->u, .b = 1, .y = predicted}, predicted));
  PetscCall(copy_constrained_values(equilibrium->model->op, &equilibrium->trial, predicted));
  PetscCall(vector_copy(predicted, &equilibrium->trial));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode judge(Equilibrium *equilibrium, Attempt *attempt) {
  PetscFunctionBeginUser;
  double distance;
  bool is_stable = true;
  if (!attempt->report.converged) {
    const bool has_left = equilibrium->newton.was_cut_short || isnan(attempt->report.residual);
    attempt->verdict = has_left && deforms_much(equilibrium->model) ? STEP_INVERTED : STEP_FAILED;
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  PetscCall(find_distance(equilibrium, &equilibrium->trial, &equilibrium->predicted, &distance));
  if (distance <= equilibrium->reach && attempt->checks_stability)
    PetscCall(tangent_is_stable(&equilibrium->solver, &equilibrium->scratch[0], &equilibrium->scratch[1],
                                &attempt->report.iterations, &is_stable));
  attempt->verdict = distance > equilibrium->reach ? STEP_JUMPED : is_stable ? STEP_SOUND : STEP_UNSTABLE;
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode equilibrium_attempt(Equilibrium *equilibrium, Attempt *attempt) {
  PetscFunctionBeginUser;
  Newton *newton = &equilibrium->newton;
  SolveReport prediction = {.preconditioner = newton->report.preconditioner};
  PetscCall(integrate_load(equilibrium->model, attempt->time, &equilibrium->trial_load));
  PetscCall(predict(equilibrium, attempt, &prediction));
  newton->report.preconditioner = prediction.preconditioner;
  PetscCall(blame_options(newton_solve(newton, NULL, &equilibrium->trial)));
  attempt->report = newton->report;
  attempt->report.iterations += prediction.iterations;
  PetscCall(judge(equilibrium, attempt));
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode equilibrium_accept(Equilibrium *equilibrium, const Attempt *attempt) {
  PetscFunctionBeginUser;
  PetscCall(subtract(&equilibrium->trial, 1, &equilibrium->u, &equilibrium->change));
  PetscCall(subtract(&equilibrium->trial_load, 1, &equilibrium->load, &equilibrium->load_change));
  PetscCall(vector_copy(&equilibrium->trial, &equilibrium->u));
  PetscCall(vector_copy(&equilibrium->trial_load, &equilibrium->load));
  deformation_accept(&equilibrium->deformation);
  equilibrium->earlier_time = equilibrium->time;
  equilibrium->time = attempt->time;
  equilibrium->largest = equilibrium->scale;
  equilibrium->largest_load = attempt->load_norm;
  equilibrium->largest_fixed = attempt->fixed_norm;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Newton's method has vectors of its own, and a large deformation may need GMRES's first ones and deformed shapes. */
double equilibrium_estimate_bytes(const DiscretizationSize *size) {
  enum { NEWTON_VECTORS = 6, GMRES_VECTORS = 14 };
  const bool is_large = size->materials->is_large;
  return deformation_estimate_bytes(size) + is_large * geometry_estimate_bytes(size->type, size->degree, size->cells) +
         size->dofs * sizeof(double) * (EQUILIBRIUM_VECTORS + NEWTON_VECTORS + is_large * GMRES_VECTORS);
}
