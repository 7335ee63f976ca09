#include "app/commands.h"
#include "app/directory.h"
#include "app/forecast.h"
#include "app/probes.h"
#include "app/vtu.h"
#include "device/gpu.h"
#include "device/node.h"

typedef struct {
  Problem problem;
  Place place;
  Directory directory;
  CoarseMesh coarse;
  Mesh mesh;
  Model model;
  Probes probes;
  Steady steady;
  json_t *summary;
  double start, setup_seconds, solve_seconds;
} Run;

static PetscErrorCode set_up(Run *run) {
  PetscFunctionBeginUser;
  const Problem *problem = &run->problem;
  PetscCall(model_create(problem, &run->mesh, run->place, &run->model));
  PetscCall(probes_locate(&run->model, &run->probes));
  PetscCall(steady_create(&run->model, &run->steady));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode summarize(Run *run) {
  PetscFunctionBeginUser;
  const SolveReport *report = &run->steady.report;
  int ranks;
  PetscCallMPI(MPI_Comm_size(PETSC_COMM_WORLD, &ranks));
  run->summary = json_pack("{ss ss si sI si si sI sb si so so}", "version", TESSERA_VERSION, "device",
                           place_name(run->place), "ranks", ranks, "cells", (json_int_t)run->mesh.global_cell_count,
                           "hanging_cells", 0, "tiled_cells", 0, "dofs", (json_int_t)run->model.dofs.global_count,
                           "converged", report->converged, "iterations", report->iterations, "residual",
                           json_number(report->residual), "residual_floor", json_number(report->residual_floor));
  PetscCall(add_cell_results(&run->steady, run->summary));
  PetscCall(add_probe_results(&run->steady, &run->probes, run->summary));
  PetscCall(add_boundary_results(&run->steady, run->summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode add_costs(Run *run) {
  PetscFunctionBeginUser;
  double bytes[2] = {process_peak_bytes(), (double)gpu_peak_bytes()};
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, bytes, 2, MPI_DOUBLE, MPI_MAX, PETSC_COMM_WORLD));
  const double total = MPI_Wtime() - run->start;
  json_object_set_new(run->summary, "seconds",
                      json_pack("{sf sf sf sf}", "setup", run->setup_seconds, "solve", run->solve_seconds, "output",
                                total - run->setup_seconds - run->solve_seconds, "total", total));
  json_object_set_new(run->summary, "memory",
                      json_pack("{sI sI}", "host_bytes", (json_int_t)bytes[0], "device_bytes", (json_int_t)bytes[1]));
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode write_results(Run *run) {
  PetscFunctionBeginUser;
  const bool with_field = run->problem.write_field && run->steady.report.converged;
  if (with_field)
    PetscCall(vtu_write(directory_draft(&run->directory, FIELD_FILE).text, &run->model, run->steady.solution.values));
  PetscCall(directory_draft_problem(&run->directory, &run->problem));
  PetscCall(add_costs(run));
  PetscCall(directory_draft_summary(&run->directory, run->summary));
  PetscCall(directory_publish(&run->directory));
  say("Wrote %s: summary.json, problem.yaml%s (%.2f s in all)", run->directory.path.text,
      with_field ? ", solution.vtu" : "", MPI_Wtime() - run->start);
  PetscFunctionReturn(PETSC_SUCCESS);
}

static PetscErrorCode solve(Run *run, ExitStatus *status) {
  PetscFunctionBeginUser;
  const Problem *problem = &run->problem;
  const SolveReport *report = &run->steady.report;
  PetscCall(choose_place(problem, &run->place));
  PetscCall(require_room(problem, run->place));
  PetscCall(coarse_mesh_from_box(&problem->box, problem->refinements, &run->coarse));
  PetscCall(check_groups(problem, &run->coarse));
  PetscCall(directory_claim(problem, &run->directory));
  PetscCall(mesh_create(PETSC_COMM_WORLD, &run->coarse, problem->refinements, &run->mesh));
  say("Mesh: %s cells in %dD, degree %d", count_phrase((double)run->mesh.global_cell_count).text, problem->dim,
      problem->degree);
  PetscCall(set_up(run));
  run->setup_seconds = MPI_Wtime() - run->start;
  say("Set up %s DoFs in %.2f s", count_phrase((double)run->model.dofs.global_count).text, run->setup_seconds);

  PetscCall(steady_solve(&run->steady, NULL, &run->solve_seconds));
  if (report->converged)
    say("Solved in %d iterations and %.2f s, residual %.1e", report->iterations, run->solve_seconds, report->residual);
  PetscCall(summarize(run));
  if (report->converged) print_results(run->summary);
  PetscCall(write_results(run));
  *status = report->converged ? EXIT_SOLVED : EXIT_NOT_CONVERGED;
  if (!report->converged && is_first_rank())
    fprintf(stderr, "%s: not converged: the residual is %.1e after %d iterations (%s)\n", problem->path,
            report->residual, report->iterations, report->stop_reason);
  PetscFunctionReturn(PETSC_SUCCESS);
}

PetscErrorCode run_solve(const Arguments *arguments, ExitStatus *status) {
  PetscFunctionBeginUser;
  Run run = {.start = MPI_Wtime()};
  PetscCall(problem_load(arguments->problem_path, arguments->overrides, &run.problem));
  const PetscErrorCode code = solve(&run, status);
  directory_release(&run.directory);
  PetscCall(code);
  json_decref(run.summary);
  PetscCall(steady_destroy(&run.steady));
  PetscCall(probes_destroy(&run.probes));
  PetscCall(model_destroy(&run.model));
  PetscCall(mesh_destroy(&run.mesh));
  PetscCall(coarse_mesh_destroy(&run.coarse));
  PetscCall(problem_destroy(&run.problem));
  PetscFunctionReturn(PETSC_SUCCESS);
}
