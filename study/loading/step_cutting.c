#include "study/loading/step_cutting.h"
#include "model/measure/peaks.h"
#include "model/setup.h"
#include "operator/sampling.h"

/* A step is cut no further once it changes both t and the loads by at most the first share. At t = 0, and where a load
 * jumps, that never happens. It then ends at the second share of the usual step. */
static const double LEAST_CHANGE = 0.004, SHORTEST_STEP = 1e-6;
/* The path of a large deformation may bend sharply and yet go on, where a column buckles or a bar yields. Only such
 * short steps tell that from a jump. */
static const double LEAST_CHANGE_IF_LARGE = 1e-5;
/* After a step with at most so many Newton iterations, the next is twice as long. */
enum { QUICK_ITERATIONS = 6 };

/* Steps end on the user's even steps, on the times of output, and where a load bends. */
static double end_of_step(const Problem *problem, double time, double length) {
  const double step = problem->time.grid.step, index = floor(time / step * (1 + SAME_TIME)) + 1;
  const double even =
      index < problem->loading.count ? index * problem->loading.end / problem->loading.count : problem->loading.end;
  const double other = next_landing(problem, time, even).time, landing = other < even * (1 - SAME_TIME) ? other : even;
  const double pieces = ceil((landing - time) / length * (1 - SAME_TIME));
  return pieces <= 1 ? landing : time + (landing - time) / pieces;
}

static PetscErrorCode locate_inverted_cell(const Equilibrium *equilibrium, Label *place) {
  PetscFunctionBeginUser;
  const Model *model = equilibrium->model;
  const Elements *cells = &model->regions[CELLS].elements;
  Peak found = {.value = -INFINITY};
  int32_t cell;
  double center[3];
  PetscCall(deformation_find_inverted(&equilibrium->deformation, &cell));
  center_point(type_of(cells), center);
  if (cell != NO_CELL) found.value = 1, memcpy(found.at, map_reference_point(cells, cell, center).x, sizeof found.at);
  PetscCall(reduce_peaks(model->mesh->comm, 1, &found));
  if (found.value > 0)
    snprintf(place->text, sizeof place->text, "the cell at %s", point_phrase(cells->dim, found.at).text);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode explain_failure(Equilibrium *equilibrium, const Attempt *attempt, Label *failure) {
  PetscFunctionBeginUser;
  const Model *model = equilibrium->model;
  const Newton *newton = &equilibrium->newton;
  Label cause, cell = {""};
  if (newton->was_cut_short)
    PetscCall(
        deformation_evaluate(&equilibrium->deformation, &equilibrium->newton.outside, true, equilibrium->scratch));
  if (attempt->verdict == STEP_INVERTED) PetscCall(locate_inverted_cell(equilibrium, &cell));
  if (newton->outcome == NEWTON_LINEAR_SOLVE_FAILED &&
      newton->report.iterations >= equilibrium->solver.linear.settings.max_iterations)
    cause = (Label){"a linear solve has reached solver.max_iterations"};
  else if (attempt->load_share > 10 * LEAST_CHANGE &&
           attempt->time - equilibrium->time < LEAST_CHANGE * model->problem->time.grid.step &&
           (equilibrium->time > 0 || attempt->load_share < 1 || !model->problem->loading.has_ramp))
    cause = (Label){"a load jumps there, so no shorter step helps; let it rise over a span of t"};
  else if (*cell.text && equilibrium->largest_load == 0)
    snprintf(cause.text, sizeof cause.text, "any further step turns %.200s inside out", cell.text);
  else if (*cell.text)
    snprintf(cause.text, sizeof cause.text, "the body is at a limit point, or any further step turns %.200s inside out",
             cell.text);
  else if (deforms_much(model) && newton->outcome == NEWTON_LINEAR_SOLVE_FAILED && newton->report.iterations > 0 &&
           newton->report.newton_iterations <= 1)
    cause = (Label){"the linear solver fails there. The body may be at a limit point, or a Poisson ratio too near 0.5"};
  else if (deforms_much(model) && equilibrium->largest_load == 0)
    cause = (Label){"the body buckles, snaps or creases there, or its cells are crushed"};
  else if (deforms_much(model))
    cause = (Label){
        "the body is at a limit point, where it collapses, buckles or snaps through; a fixed displacement in place of "
        "the load may lead past it"};
  else
    cause = (Label){"the body collapses there, at its limit load"};
  snprintf(failure->text, sizeof failure->text,
           "no equilibrium was found between t = %.6g and %.6g: %.300s. The results are those of t = %.6g",
           equilibrium->time, attempt->time, cause.text, equilibrium->time);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode make_attempt(Equilibrium *equilibrium, StepCutting *cutting, Attempt *attempt, LoadStep *step) {
  PetscFunctionBeginUser;
  const SolveReport before = step->report;
  attempt->checks_stability = deforms_much(equilibrium->model) && cutting->unstable_from == 0;
  PetscCall(equilibrium_attempt(equilibrium, attempt));
  cutting->iterations += attempt->report.iterations;
  cutting->newton_iterations += attempt->report.newton_iterations;
  step->report = attempt->report;
  step->turns = attempt->turns;
  step->report.iterations += before.iterations;
  step->report.newton_iterations += before.newton_iterations;
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* An unstable equilibrium is taken only if no shorter step avoids it. A slightly crooked body buckles along a stable
 * path, which a long step would miss. A perfect one has no such path, and goes on along the unstable one. */
PetscErrorCode take_load_step(Equilibrium *equilibrium, const DataTiming *timing, StepCutting *cutting,
                              LoadStep *step) {
  PetscFunctionBeginUser;
  Model *model = equilibrium->model;
  const double usual = model->problem->time.grid.step, time = equilibrium->time;
  double unstable_time = 0;
  Attempt attempt = {.may_extrapolate = true};
  *step = (LoadStep){0};
  for (int cuts = 0;; cuts++, cutting->rejected++) {
    attempt.time = end_of_step(model->problem, time, cutting->length);
    double length = attempt.time - time;
    PetscCall(shorten_to_peaks(timing, time, &length));
    if (length < attempt.time - time) attempt.time = time + length;
    PetscCall(make_attempt(equilibrium, cutting, &attempt, step));
    const bool is_shortest = length <= SHORTEST_STEP * usual;
    if (attempt.verdict == STEP_SOUND ||
        (attempt.verdict == STEP_JUMPED && is_shortest && attempt.load_share > LEAST_CHANGE)) {
      if (cuts == 0 && attempt.report.newton_iterations <= QUICK_ITERATIONS)
        cutting->length = fmin(usual, 2 * cutting->length);
      if (is_shortest) cutting->length = usual;
      break;
    }
    if (attempt.verdict == STEP_UNSTABLE) unstable_time = attempt.time;
    if (is_shortest || fmax(attempt.load_share, length / attempt.time) <=
                           (deforms_much(model) ? LEAST_CHANGE_IF_LARGE : LEAST_CHANGE)) {
      if (attempt.verdict != STEP_UNSTABLE && unstable_time > 0) {
        attempt.time = unstable_time;
        PetscCall(make_attempt(equilibrium, cutting, &attempt, step));
      }
      if (attempt.verdict == STEP_UNSTABLE) cutting->unstable_from = attempt.time, cutting->length = usual;
      step->report.converged = attempt.verdict <= STEP_UNSTABLE;
      break;
    }
    cutting->length = length / (time > 0 ? 2 : 4);
    attempt.may_extrapolate = !deforms_much(model);
  }
  if (!step->report.converged) {
    PetscCall(explain_failure(equilibrium, &attempt, &step->failure));
    PetscFunctionReturn(model_move_loads(model, time));
  }
  cutting->steps++;
  PetscCall(equilibrium_accept(equilibrium, &attempt));
  PetscFunctionReturn(PETSC_SUCCESS);
}
