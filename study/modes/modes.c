#include "study/modes/modes.h"
#include "device/memory.h"
#include "ghost/algebra.h"
#include "ghost/exchange.h"
#include "model/measure/json.h"
#include "model/setup.h"
#include "problem/warnings.h"
#include "study/meshed_problem.h"
#include "study/modes/pencil.h"
#include "study/modes/resolution.h"
#include "study/modes/shapes.h"
#include "study/summary.h"

static const double PROGRESS_SECONDS = 2;

typedef struct {
  Study study;
  MeshedProblem meshed;
  SteadySolve loaded;
  Pencil pencil;
  double next_progress; /* when to print the next line */
  int count;
  double *values, *residuals;
  GhostedVector *shapes; /* on the host */
  double (*effective_masses)[3], mass;
  Solution shown; /* without a load, it only gives the field file its points */
  Label failure;
} ModalStudy;

static const ModeSettings *settings_of(const ModalStudy *modal) { return &modal->meshed.model.problem->modes; }
static bool is_loaded(const ModalStudy *modal) { return modes_use_loads(settings_of(modal)); }
static bool oscillates(const ModalStudy *modal) { return modal->meshed.model.problem->equation->is_vector; }

/* The frequency, the factor, or the eigenvalue itself. */
static double reported_value(const ModalStudy *modal, double value) {
  return settings_of(modal)->is_buckling ? -1 / value : oscillates(modal) ? sqrt(fmax(0, value)) / (2 * M_PI) : value;
}

static void warn_of_pressures(const Problem *problem) {
  for (int b = 0; b < problem->boundaries.count; b++) {
    const Value *pressure = problem->boundaries.entries[b].property_origins[PRESSURE];
    if (pressure)
      warn(WARNING_FIXED_DIRECTION,
           "%s keeps its direction as the body moves in a mode, but a fluid's would follow the surface; a tube under "
           "outer pressure then buckles up to a quarter sooner. If the direction is meant to stay, write it as a "
           "traction",
           value_label(pressure).text);
  }
}

static PetscErrorCode set_up(Study *study, const SavedState *saved) {
  PetscFunctionBeginUser;
  (void)saved;
  ModalStudy *modal = (ModalStudy *)study;
  const StudyContext *context = &study->context;
  Model *model = &modal->meshed.model;
  study->model = model;
  PetscCall(meshed_problem_begin(context, &modal->meshed));
  hold_warnings(); /* a refusal of the same data would stand alone */
  PetscCall(meshed_problem_complete(&modal->meshed));
  PetscCall(is_loaded(modal) ? steady_solve_create(context->physics, model, true, &modal->loaded)
                             : pencil_create(context->physics, model, NULL, &modal->pencil));
  release_warnings();
  if (is_loaded(modal)) warn_of_pressures(model->problem);
  modal->loaded.stop_requested = context->stop_requested;

  finish_setup(study);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode follow_iteration(void *context, int iteration, int converged) {
  PetscFunctionBeginUser;
  ModalStudy *modal = context;
  const char *cause = NULL;
  if (modal->study.context.stop_requested) PetscCall(modal->study.context.stop_requested(&cause));
  PetscCheck(!cause, PETSC_COMM_WORLD, STOPPED_EARLY,
             "stopped by %s; a search for modes keeps no checkpoint, so it needs the time to finish in one run", cause);
  if (MPI_Wtime() < modal->next_progress) PetscFunctionReturn(PETSC_SUCCESS);
  say("  iteration %d, %d mode(s) converged", iteration, converged);
  modal->next_progress = MPI_Wtime() + PROGRESS_SECONDS * (1 + log10(1 + iteration));
  PetscFunctionReturn(PETSC_SUCCESS);
}

/* The modes below `above` are found too, and passed over. So the search widens until it has enough beyond them. */
static PetscErrorCode find_pairs(ModalStudy *modal, Eigenpairs *pairs, int *skipped) {
  PetscFunctionBeginUser;
  const ModeSettings *settings = settings_of(modal);
  Eigenproblem *problem = &modal->pencil.problem;
  problem->monitor = follow_iteration;
  problem->monitor_context = modal;
  modal->next_progress = MPI_Wtime() + PROGRESS_SECONDS;
  for (int wanted = first_search_count(settings);;
       wanted = *skipped < wanted ? *skipped + settings->count : 2 * wanted) {
    if (wanted > MOST_SEARCHED_MODES)
      RefuseValue(value_find(settings->origin, "above"),
                  ": at least %d modes lie below it, and no more than %d can be searched in all", *skipped,
                  MOST_SEARCHED_MODES);
    PetscCall(eigenpairs_destroy(pairs));
    PetscCall(lobpcg(problem, wanted, pairs));
    modal->study.report.iterations += pairs->iterations;
    *skipped = 0;
    while (settings->above > 0 && *skipped < pairs->converged &&
           reported_value(modal, pairs->values[*skipped]) < settings->above)
      ++*skipped;
    if (pairs->converged < wanted || wanted - *skipped >= settings->count) PetscFunctionReturn(PETSC_SUCCESS);
  }
}

/* The product of a shape and the mass of a translation is how much the shape takes part in that. */
static PetscErrorCode measure_masses(ModalStudy *modal) {
  PetscFunctionBeginUser;
  const Model *model = &modal->meshed.model;
  NodalOperator *mass = &modal->pencil.mass;
  const size_t components = (size_t)model->problem->components, nodes = (size_t)model->dofs.owned_count;
  double *of_nodes;
  PetscCall(PetscMalloc1(nodes, &of_nodes));
  PetscCall(vector_combine((Combination){.shift = 1}, &mass->in));
  PetscCall(operator_apply_unconstrained(mass->op, &mass->in, &mass->out));
  PetscCall(vector_reduce(REDUCE_SUM, &mass->out, NULL, &modal->mass));
  PetscCall(memory_transfer(model->hardware.device, of_nodes, mass->out.values, nodes * sizeof *of_nodes));
  for (int k = 0; k < modal->count; k++)
    for (size_t i = 0; i < nodes * components; i++)
      modal->effective_masses[k][i % components] += of_nodes[i / components] * modal->shapes[k].values[i];
  PetscCallMPI(
      MPI_Allreduce(MPI_IN_PLACE, modal->effective_masses, 3 * modal->count, MPI_DOUBLE, MPI_SUM, model->mesh->comm));
  for (int k = 0; k < 3 * modal->count; k++)
    modal->effective_masses[k / 3][k % 3] *= modal->effective_masses[k / 3][k % 3];
  PetscCall(PetscFree(of_nodes));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode keep_modes(ModalStudy *modal, const Eigenpairs *pairs, int first) {
  PetscFunctionBeginUser;
  const Model *model = &modal->meshed.model;
  int found = 0;
  while (first + found < pairs->converged && pairs->values[first + found] <= pairs->ceiling) found++;
  modal->count = found = PetscMin(found, settings_of(modal)->count);
  PetscCall(PetscCalloc4(found, &modal->values, found, &modal->residuals, found, &modal->shapes, found,
                         &modal->effective_masses));
  for (int k = 0; k < found; k++) {
    const GhostedVector column = block_column(pairs->vectors, first + k);
    modal->values[k] = pairs->values[first + k];
    modal->residuals[k] = pairs->residuals[first + k];
    PetscCall(vector_create(&model->host_layout, &modal->shapes[k]));
    PetscCall(vector_copy(&column, &modal->shapes[k]));
    PetscCall(update_ghosts(&modal->shapes[k]));
  }
  PetscCall(standardize_shapes(model, found, modal->values, modal->shapes));
  for (int k = 0; k < found && settings_of(modal)->is_buckling; k++)
    PetscCall(scale_to_unit_peak(model, &modal->shapes[k]));
  if (!settings_of(modal)->is_buckling) PetscCall(measure_masses(modal));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static void warn_of_few_modes(const ModalStudy *modal, double ceiling) {
  const ModeSettings *settings = settings_of(modal);

  if (!settings->is_buckling)
    warn(WARNING_FEW_MODES, "%s asks for %d modes, but the mesh has only %d; refine it",
         value_label(settings->origin).text, settings->count, modal->count);
  else
    warn(WARNING_FEW_MODES,
         "%s: the loads cause %s buckling up to a factor of %.3g. The search ends there, as %s; only compression makes "
         "a body buckle, so check their sign",
         value_label(settings->origin).text, modal->count > 0 ? "no further" : "no", -1 / ceiling,
         ceiling < modal->pencil.problem.ceiling ? "the reversed loads buckle it a thousand times sooner"
                                                 : "the strain would pass 50%");
}

static PetscErrorCode search_modes(ModalStudy *modal, Eigenpairs *pairs) {
  PetscFunctionBeginUser;
  const ModeSettings *settings = settings_of(modal);
  SolveReport *report = &modal->study.report;
  int skipped = 0;
  PC pc;
  if (modal->pencil.problem.ceiling == 0) RefuseValue(settings->origin, " %s", "needs loads, and these give no stress");
  PetscCall(KSPGetPC(modal->pencil.solver->ksp, &pc));
  PetscCall(preconditioner_get_type(pc, &report->preconditioner));
  if (report->preconditioner != PRECONDITIONER_MULTIGRID && report->preconditioner != PRECONDITIONER_DIRECT)
    RefuseValue(settings->origin, " %s",
                "needs multigrid or direct as its preconditioner, since no other can tell when a mode has converged");
  PetscCall(find_pairs(modal, pairs, &skipped));
  if (pairs->count == 0) RefuseValue(settings->origin, ": %s", "nothing can move, or nothing has any mass");
  if (settings->has_prestress && pairs->values[0] < 0)
    RefuseValue(settings->origin, ": %s",
                "the prestress is past buckling, so the body has no frequencies; lower the loads, or find their limit "
                "with buckling");
  PetscCall(keep_modes(modal, pairs, skipped));
  report->converged = pairs->converged == pairs->count;
  report->residual = 0;
  for (int k = 0; k < pairs->count; k++)
    if (pairs->values[k] <= pairs->ceiling || !report->converged)
      report->residual = fmax(report->residual, pairs->residuals[k]);
  snprintf(modal->failure.text, sizeof modal->failure.text,
           "%d of %d modes have converged, and are kept; raise solver.max_iterations or solver.tolerance", modal->count,
           settings->count);
  report->stop_reason = modal->failure.text;
  if (report->converged && report->residual > 10 * modal->pencil.problem.tolerance)
    warn(WARNING_ROUNDING,
         "rounding stopped the modes at a residual of %.1e, so their values may have few digits: the body is extremely "
         "thin, or its materials differ too much",
         report->residual);
  if (report->converged && modal->count < settings->count) warn_of_few_modes(modal, pairs->ceiling);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode advance(Study *study, StepOutcome *outcome) {
  PetscFunctionBeginUser;
  ModalStudy *modal = (ModalStudy *)study;
  Pencil *pencil = &modal->pencil;
  Eigenpairs pairs = {0};
  study->is_finished = true;
  *outcome = (StepOutcome){.has_results = true};
  if (is_loaded(modal)) {
    PetscCall(steady_solve_run(&modal->loaded, NULL, &study->solve_seconds));
    study->report = modal->loaded.report;
    if (!study->report.converged) PetscFunctionReturn(PETSC_SUCCESS);
    say("Solved for the loads in %d iterations and %.2f s, residual %.1e", study->report.iterations,
        study->solve_seconds, study->report.residual);
    PetscCall(pencil_create(study->context.physics, study->model, &modal->loaded, pencil));
  }
  const double start = MPI_Wtime();
  study->report = (SolveReport){0};
  const PetscErrorCode code = search_modes(modal, &pairs);
  PetscCall(eigenpairs_destroy(&pairs));
  PetscCall(code);

  PetscCall(pencil_destroy(pencil));
  study->solve_seconds += MPI_Wtime() - start;
  study->has_partial_field = modal->count > 0;
  study->has_no_field = modal->count == 0 && !is_loaded(modal);
  if (study->report.converged)
    say("Found %d mode(s) in %d iterations and %.2f s", modal->count, study->report.iterations, MPI_Wtime() - start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static json_t *describe_mode(const ModalStudy *modal, int k) {
  const bool buckles = settings_of(modal)->is_buckling;
  return json_pack("{so so* so}",
                   buckles             ? "factor"
                   : oscillates(modal) ? "frequency"
                                       : "eigenvalue",
                   json_number(reported_value(modal, modal->values[k])), "effective_mass",
                   buckles || !oscillates(modal) ? NULL
                                                 : json_point(modal->meshed.mesh.dim, modal->effective_masses[k]),
                   "residual", json_number(modal->residuals[k]));
}

static PetscErrorCode summarize(Study *study, bool *is_whole, json_t **summary) {
  PetscFunctionBeginUser;
  const ModalStudy *modal = (ModalStudy *)study;
  json_t *list = json_array();
  *is_whole = true;
  PetscCall(is_loaded(modal) ? steady_solve_summarize(&modal->loaded, &modal->meshed.probes, summary)
                             : describe_model(study->model, summary));
  add_solve_report(&study->report, *summary);
  if (!is_loaded(modal) && oscillates(modal)) json_object_set_new(*summary, "mass", json_number(modal->mass));
  for (int k = 0; k < modal->count; k++) json_array_append_new(list, describe_mode(modal, k));
  json_object_set_new(*summary, settings_of(modal)->is_buckling ? "buckling" : "modes", list);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode take_solution(Study *study, const Solution **solution) {
  const ModalStudy *modal = (ModalStudy *)study;
  *solution = is_loaded(modal) ? &modal->loaded.solution : NULL;
  return PETSC_SUCCESS;
}

static PetscErrorCode take_frame(Study *study, Frame *frame) {
  ModalStudy *modal = (ModalStudy *)study;
  if (!is_loaded(modal) && modal->count > 0)
    modal->shown = (Solution){study->model, &study->context.physics->quantities, .values = modal->shapes[0]};
  *frame = (Frame){.solution = is_loaded(modal) ? &modal->loaded.solution : &modal->shown,
                   .shape_count = modal->count,
                   .shapes = modal->shapes};
  return PETSC_SUCCESS;
}

static void print_table(const ModalStudy *modal) {
  const int dim = modal->meshed.mesh.dim;
  const bool has_masses = oscillates(modal) && !settings_of(modal)->is_buckling;
  double totals[3] = {0};
  if (modal->count > 0)
    say("  mode  %s", has_masses          ? (dim == 2 ? "frequency     share of the mass along x and y"
                                                      : "frequency     share of the mass along x, y and z")
                      : oscillates(modal) ? "factor on the loads"
                                          : "eigenvalue");
  for (int k = 0; k < modal->count + (has_masses && modal->count > 1); k++) {
    char row[96];
    int length = k < modal->count
                     ? snprintf(row, sizeof row, "%4d  %-12.6g", k + 1, reported_value(modal, modal->values[k]))
                     : snprintf(row, sizeof row, "%-18s", " all");
    for (int d = 0; d < dim && has_masses; d++) {
      const double share = k < modal->count ? 100 * modal->effective_masses[k][d] / modal->mass : totals[d];
      totals[d] += share;
      length += snprintf(row + length, sizeof row - (size_t)length, " %6.1f%%", share);
    }
    say("  %s", row);
  }
  if (modal->meshed.model.regions[CELLS].elements.is_axisymmetric ||
      periodic_origin(&modal->meshed.model.problem->mesh))
    say("  These are only the modes that have the mesh's symmetry. The whole body has others.");
}

/* The highest mode is the least resolved. */
static PetscErrorCode conclude(Study *study) {
  PetscFunctionBeginUser;
  const ModalStudy *modal = (ModalStudy *)study;
  print_table(modal);
  if (modal->count == 0 || modal->values[modal->count - 1] == 0) PetscFunctionReturn(PETSC_SUCCESS);
  PetscCall(warn_of_coarse_mode(study->model, &study->context.physics->quantities, &modal->shapes[modal->count - 1],
                                modal->count, oscillates(modal) && !settings_of(modal)->is_buckling));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode destroy(Study *study) {
  PetscFunctionBeginUser;
  ModalStudy *modal = (ModalStudy *)study;
  for (int k = 0; k < modal->count; k++) PetscCall(vector_destroy(&modal->shapes[k]));
  PetscCall(PetscFree4(modal->values, modal->residuals, modal->shapes, modal->effective_masses));
  PetscCall(pencil_destroy(&modal->pencil));
  PetscCall(steady_solve_destroy(&modal->loaded));
  PetscCall(meshed_problem_destroy(&modal->meshed));
  PetscFunctionReturn(PETSC_SUCCESS);
}

const StudyType modal_study = {.bytes = sizeof(ModalStudy),
                               .set_up = set_up,
                               .advance = advance,
                               .summarize = summarize,
                               .take_solution = take_solution,
                               .take_frame = take_frame,
                               .conclude = conclude,
                               .destroy = destroy};
