#include "study/steady/steady.h"
#include "problem/warnings.h"
#include "study/meshed_problem.h"
#include "study/steady/steady_solve.h"
#include "study/summary.h"

typedef struct {
  Study study;
  MeshedProblem meshed;
  SteadySolve solve;
} SteadyStudy;

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  (void)saved;
  SteadyStudy *steady = (SteadyStudy *)study;
  study->model = &steady->meshed.model;
  PetscCall(meshed_problem_begin(&study->context, &steady->meshed));
  hold_warnings(); /* a refusal of the same data would stand alone */
  PetscCall(meshed_problem_complete(&steady->meshed));
  PetscCall(steady_solve_create(study->context.physics, &steady->meshed.model, &steady->solve));
  release_warnings();
  steady->solve.stop_requested = study->context.stop_requested;
  finish_setup(study);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  SteadySolve *solve = &((SteadyStudy *)study)->solve;
  PetscCall(steady_solve_run(solve, NULL, &study->solve_seconds));
  study->report = solve->report;
  if (study->report.converged)
    say("Solved in %d iterations and %.2f s, residual %.1e", study->report.iterations, study->solve_seconds,
        study->report.residual);
  study->is_finished = true;
  *outcome = (StepOutcome){.has_results = true};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  PetscFunctionBeginUser;
  const SteadyStudy *steady = (SteadyStudy *)study;
  *is_whole = true;
  PetscCall(describe_model(study->model, summary));
  add_solve_report(&study->report, *summary);
  PetscCall(add_solution_results(&steady->solve.solution, &steady->meshed.probes, NULL, *summary));
  add_balance(study->model->problem, &steady->solve.balance, *summary);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode assess(Study *study, const RecoveryVisitor *visitor, json_t *summary) {
  return study->context.physics->assess(&((SteadyStudy *)study)->solve.solution, visitor, summary);
}

static PetscErrorCode take_frame(Study *study, Frame *frame) {
  *frame = (Frame){.solution = &((SteadyStudy *)study)->solve.solution};
  return PETSC_SUCCESS;
}

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  SteadyStudy *steady = (SteadyStudy *)study;
  PetscCall(steady_solve_destroy(&steady->solve));
  PetscCall(meshed_problem_destroy(&steady->meshed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const StudyType steady_study = {.bytes = sizeof(SteadyStudy),
                                .set_up = set_up,
                                .advance = advance,
                                .summarize = summarize,
                                .assess = assess,
                                .take_frame = take_frame,
                                .destroy = destroy};
