#include "study/steady/steady.h"
#include "model/mesh/initial_mesh.h"
#include "model/setup.h"
#include "problem/warnings.h"
#include "study/memory_limits.h"
#include "study/meshed_problem.h"
#include "study/steady/reuse.h"
#include "study/steady/steady_solve.h"

/* A solver that is kept for the next case lies beside the results' arrays, so it needs the memory of a larger mesh. */
static const double KEEPING_FACTOR = 1.6;

typedef struct {
  Study study;
  MeshedProblem meshed;
  SteadySolve solve;
} SteadyStudy;

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  SteadyStudy *steady = (SteadyStudy *)study;
  PetscCall(steady_solve_destroy(&steady->solve));
  PetscCall(meshed_problem_destroy(&steady->meshed));
  *steady = (SteadyStudy){.study = *study};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* Leaves the study empty unless the new problem has the operator of the old one. */
static PetscErrorCode try_reuse(SteadyStudy *steady, bool *is_reused) {
  PetscFunctionBeginUser;
  const StudyContext *context = &steady->study.context;
  MeshedProblem *meshed = &steady->meshed;
  *is_reused = has_same_discretization(&meshed->model, context->domain, context->hardware);
  if (*is_reused) {
    mesh_free_forest(&meshed->mesh); /* it may point into the old domain */
    meshed->mesh.coarse = context->domain->coarse;
    PetscCall(model_change_problem(context->domain, &meshed->model, is_reused));
  }
  if (!*is_reused) PetscFunctionReturn(destroy(&steady->study));
  say("Reusing the mesh, the operator and the preconditioner");
  PetscCall(warn_of_idle_conditions(context->domain, &meshed->mesh));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  (void)saved;
  SteadyStudy *steady = (SteadyStudy *)study;
  const StudyContext *context = &study->context;
  MeshedProblem *meshed = &steady->meshed;
  bool is_reused = false;
  study->model = &meshed->model;
  if (steady->solve.is_reusable) PetscCall(try_reuse(steady, &is_reused));
  if (!is_reused) PetscCall(meshed_problem_begin(context, meshed));
  bool is_kept =
      context->has_successor && !context->domain->problem->is_nonlinear && !context->domain->problem->follower;
  if (is_kept && !is_reused)
    PetscCall(fits_memory(context->domain->problem, KEEPING_FACTOR * (double)meshed->mesh.global_cell_count,
                          context->hardware.device, &is_kept));
  hold_warnings(); /* a refusal of the same data would stand alone */
  PetscCall(is_reused ? meshed_problem_review(meshed) : meshed_problem_complete(meshed));
  PetscCall(is_reused ? steady_solve_reload(&steady->solve)
                      : steady_solve_create(context->physics, &meshed->model, is_kept, &steady->solve));
  release_warnings();
  steady->solve.stop_requested = context->stop_requested;
  study->is_reusable = steady->solve.is_reusable;
  finish_setup(study);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  SteadySolve *solve = &((SteadyStudy *)study)->solve;
  PetscCall(steady_solve_run(solve, NULL, &study->solve_seconds));
  study->report = solve->report;
  if (study->report.converged && study->report.is_nonlinear)
    say("Solved in %d Newton steps, %d iterations and %.2f s, residual %.1e", study->report.newton_iterations,
        study->report.iterations, study->solve_seconds, study->report.residual);
  else if (study->report.converged)
    say("Solved in %d iterations and %.2f s, residual %.1e", study->report.iterations, study->solve_seconds,
        study->report.residual);
  study->is_finished = true;
  *outcome = (StepOutcome){.has_results = true};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  const SteadyStudy *steady = (SteadyStudy *)study;
  *is_whole = true;
  return steady_solve_summarize(&steady->solve, &steady->meshed.probes, summary);
}

static PetscErrorCode take_solution(Study *study, const Solution **solution) {
  *solution = &((SteadyStudy *)study)->solve.solution;
  return PETSC_SUCCESS;
}

static PetscErrorCode take_frame(Study *study, Frame *frame) {
  *frame = (Frame){.solution = &((SteadyStudy *)study)->solve.solution};
  return PETSC_SUCCESS;
}

const StudyType steady_study = {.bytes = sizeof(SteadyStudy),
                                .set_up = set_up,
                                .advance = advance,
                                .summarize = summarize,
                                .take_solution = take_solution,
                                .take_frame = take_frame,
                                .destroy = destroy};
