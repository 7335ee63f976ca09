#include "study/steady/adaptive.h"
#include "device/profile.h"
#include "model/adapt/estimate.h"
#include "model/adapt/marking.h"
#include "model/cell_values.h"
#include "model/measure/json.h"
#include "model/setup.h"
#include "problem/warnings.h"
#include "study/memory_limits.h"
#include "study/meshed_problem.h"
#include "study/steady/steady_solve.h"
#include "study/summary.h"

/* One mesh and its solution. */
typedef struct {
  MeshedProblem meshed;
  SteadySolve solve;
  bool has_guess;
  double *guess;  /* [cell][component][node]: the solution of the cycle before, until the solve */
  double *errors; /* [cell] */
  double error_estimate;
} Cycle;

typedef struct {
  Study study;
  Cycle cycles[2], *current; /* the next mesh is made while the current one still stands */
  int number;                /* of the current cycle, from 1 */
  bool has_heading;
} AdaptiveStudy;

static PetscErrorCode cycle_destroy(Cycle *cycle) {
  PetscFunctionBeginUser;
  PetscCall(PetscFree(cycle->errors));
  PetscCall(PetscFree(cycle->guess));
  PetscCall(steady_solve_destroy(&cycle->solve));
  PetscCall(meshed_problem_destroy(&cycle->meshed));
  *cycle = (Cycle){0};
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The cycle has a mesh and a guess on it. Evens out the ranks' shares of both, and numbers the DoFs. */
static PetscErrorCode distribute_and_number(const StudyContext *context, Cycle *cycle) {
  PetscFunctionBeginUser;
  cycle->has_guess = true;
  ProfileCall(EVENT_PARTITION,
              mesh_repartition(&cycle->meshed.mesh, saved_values_per_cell(context->domain->problem), &cycle->guess));
  PetscCall(model_number(context->domain, &cycle->meshed.mesh, context->hardware, &cycle->meshed.model));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode restore_cycle(const StudyContext *context, const SavedState *saved, Cycle *cycle) {
  PetscFunctionBeginUser;
  int rank, ranks;
  Cell *cells;
  PetscCallMPI(MPI_Comm_rank(PETSC_COMM_WORLD, &rank));
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  PetscCall(require_memory(context->domain->problem, (double)saved->cell_count, context->hardware.device));
  const int64_t first = saved->cell_count * rank / ranks;
  const int32_t count = (int32_t)(saved->cell_count * (rank + 1) / ranks - first);
  PetscCall(PetscMalloc1(count, &cells));
  PetscCall(PetscMalloc1((size_t)count * saved->values_per_cell, &cycle->guess));
  PetscCall(saved->read_cells(saved, first, count, cells));
  PetscCall(saved->read_field(saved, 0, first, count, cycle->guess));
  PetscCall(mesh_restore(PETSC_COMM_WORLD, context->domain->coarse, count, cells, &cycle->meshed.mesh));
  PetscCall(distribute_and_number(context, cycle));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* If no further cycle is allowed, *obstacle says why, and `next` is left empty. */
static PetscErrorCode adapt_mesh(const StudyContext *context, const Cycle *solved, Cycle *next, const char **obstacle) {
  PetscFunctionBeginUser;
  const Problem *problem = context->domain->problem;
  const Model *model = &solved->meshed.model;
  Mesh *mesh = &next->meshed.mesh;
  uint8_t *marks;
  int32_t *origins;
  int64_t refined;
  bool fits;
  PetscCall(PetscMalloc1(model->mesh->cell_count, &marks));
  PetscCall(mark_by_error(model, solved->errors, marks, &refined));
  PetscCall(mesh_adapt(model->mesh, marks, mesh, &origins));
  PetscCall(fits_memory(problem, (double)mesh->global_cell_count, context->hardware.device, &fits));
  *obstacle = !refined ? "all cells are at the deepest level" : !fits ? "the next mesh would not fit the memory" : NULL;
  if (!*obstacle) {
    PetscCall(transfer_to_cells(model, solved->solve.solution.values.values, mesh, origins, &next->guess));
    PetscCall(distribute_and_number(context, next));
    if ((double)model_dof_count(&next->meshed.model) > problem->adapt.max_dofs)
      *obstacle = "the next mesh would pass max_dofs";
  }
  if (*obstacle) PetscCall(cycle_destroy(next));
  PetscCall(PetscFree(marks));
  PetscCall(PetscFree(origins));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode estimate_error(Cycle *cycle) {
  PetscFunctionBeginUser;
  const Mesh *mesh = &cycle->meshed.mesh;
  double square = 0;
  PetscCall(PetscMalloc1(mesh->cell_count, &cycle->errors));
  PetscCall(estimate_errors(&cycle->meshed.model, cycle->solve.solution.values.values, cycle->errors));
  for (int32_t cell = 0; cell < mesh->cell_count; cell++) square += cycle->errors[cell] * cycle->errors[cell];
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &square, 1, MPI_DOUBLE, MPI_SUM, mesh->comm));
  cycle->error_estimate = sqrt(square);
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The current cycle has its DoFs numbered. Its set-up began at `setup_start`. */
static PetscErrorCode solve_cycle(AdaptiveStudy *adaptive, double setup_start) {
  PetscFunctionBeginUser;
  Study *study = &adaptive->study;
  Cycle *cycle = adaptive->current;
  Model *model = &cycle->meshed.model;
  GhostedVector guess = {0};
  study->model = model;
  study->position = adaptive->number;
  hold_warnings();
  PetscCall(meshed_problem_complete(&cycle->meshed));
  PetscCall(steady_solve_create(study->context.physics, model, false, &cycle->solve));
  study->setup_seconds += MPI_Wtime() - setup_start;
  if (cycle->has_guess) PetscCall(transfer_to_dofs(model, cycle->guess, &guess));
  PetscCall(PetscFree(cycle->guess));
  PetscCall(steady_solve_run(&cycle->solve, cycle->has_guess ? &guess : NULL, &study->solve_seconds));
  PetscCall(vector_destroy(&guess));
  PetscCall(estimate_error(cycle));
  study->report = cycle->solve.report;
  study->has_state = true;
  study->is_finished = adaptive->number >= model->problem->adapt.cycles;
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  AdaptiveStudy *adaptive = (AdaptiveStudy *)study;
  const AdaptSettings *settings = &study->context.domain->problem->adapt;
  Cycle *cycle = adaptive->current = adaptive->cycles;
  if (!saved) {
    PetscCall(meshed_problem_begin(&study->context, &cycle->meshed));
    if ((double)model_dof_count(&cycle->meshed.model) > settings->max_dofs)
      warn(WARNING_IDLE_SETTING, "%s: the initial mesh already has more than max_dofs",
           value_label(settings->origin).text);
    PetscFunctionReturn(PETSC_SUCCESS);
  }
  int iterations = 0;
  const int unpacked = json_unpack(saved->progress, "{si si}", "cycle", &adaptive->number, "iterations", &iterations);
  PetscCall(saved_state_require(saved, unpacked == 0, "its state is not complete"));
  PetscCall(restore_cycle(&study->context, saved, cycle));
  say("Going on after cycle %d, from %s", adaptive->number, saved->name);
  /* Solving again from the stored field takes no iterations, and brings back the reactions and the estimate. */
  PetscCall(solve_cycle(adaptive, study->context.start));
  study->report.iterations += iterations;
  study->report.newton_iterations += (int)json_integer_value(json_object_get(saved->progress, "newton_iterations"));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  AdaptiveStudy *adaptive = (AdaptiveStudy *)study;
  const double setup_start = study->has_state ? MPI_Wtime() : study->context.start;
  if (study->has_state) {
    Cycle *next = &adaptive->cycles[adaptive->current == adaptive->cycles];
    const char *obstacle = NULL;
    PetscCall(adapt_mesh(&study->context, adaptive->current, next, &obstacle));
    if (obstacle) {
      say("Stopped adapting: %s", obstacle);
      study->is_finished = true;
      *outcome = (StepOutcome){0};
      PetscFunctionReturn(PETSC_SUCCESS);
    }
    PetscCall(cycle_destroy(adaptive->current));
    adaptive->current = next;
  }
  adaptive->number++;
  PetscCall(solve_cycle(adaptive, setup_start));
  *outcome = (StepOutcome){.has_results = true, .adds_row = true, .needs_checkpoint = true};
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  PetscFunctionBeginUser;
  const Cycle *cycle = ((AdaptiveStudy *)study)->current;
  *is_whole = true;
  PetscCall(describe_model(study->model, summary));
  add_solve_report(&study->report, *summary);
  PetscCall(add_solution_results(&cycle->solve.solution, &cycle->meshed.probes, &cycle->error_estimate, *summary));
  add_balance(study->model->problem, &cycle->solve.balance, *summary);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_solution(Study *study, const Solution **solution) {
  *solution = &((AdaptiveStudy *)study)->current->solve.solution;
  return PETSC_SUCCESS;
}

static PetscErrorCode take_frame(Study *study, Frame *frame) {
  const Cycle *cycle = ((AdaptiveStudy *)study)->current;
  *frame = (Frame){.solution = &cycle->solve.solution, .has_cell_errors = true, .cell_errors = cycle->errors};
  return PETSC_SUCCESS;
}

static void print_progress(Study *study, const json_t *summary) {
  AdaptiveStudy *adaptive = (AdaptiveStudy *)study;
  char error[32] = "";
  if (json_object_get(summary, "h1_error")) snprintf(error, sizeof error, " %10.3e", number_at(summary, "h1_error"));
  if (!adaptive->has_heading)
    say("cycle        cells          DoFs  iterations   estimate%s  seconds", *error ? "   H1 error" : "");
  adaptive->has_heading = true;
  say("%5d %12s %13s %11.0f %10.3e%s %8.2f", adaptive->number, count_phrase(number_at(summary, "cells")).text,
      count_phrase(number_at(summary, "dofs")).text, number_at(summary, "iterations"),
      number_at(summary, "error_estimate"), error, number_at(json_object_get(summary, "seconds"), "total"));
}

static StateToSave save(const Study *study) {
  const AdaptiveStudy *adaptive = (const AdaptiveStudy *)study;
  json_t *progress = json_pack("{si si}", "cycle", adaptive->number, "iterations", study->report.iterations);
  if (study->report.is_nonlinear)
    json_object_set_new(progress, "newton_iterations", json_integer(study->report.newton_iterations));
  return (StateToSave){progress, 1, &adaptive->current->solve.solution.values, 0, NULL};
}

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  for (int k = 0; k < 2; k++) PetscCall(cycle_destroy(&((AdaptiveStudy *)study)->cycles[k]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const StudyType adaptive_study = {.bytes = sizeof(AdaptiveStudy),
                                  .counter = "cycle",
                                  .position_phrase = "in cycle",
                                  .has_full_rows = true,
                                  .set_up = set_up,
                                  .advance = advance,
                                  .summarize = summarize,
                                  .take_solution = take_solution,
                                  .take_frame = take_frame,
                                  .print_progress = print_progress,
                                  .save = save,
                                  .destroy = destroy};
