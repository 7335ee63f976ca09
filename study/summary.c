#include "study/summary.h"
#include "model/joints/results.h"
#include "model/measure/boundary_results.h"
#include "model/measure/cells/cell_results.h"
#include "model/measure/json.h"
#include "model/setup.h"

static const char *exchange_name(Hardware hardware) {
  return hardware.device == ON_HOST ? "host" : hardware.route == ROUTE_DIRECT ? "direct" : "staged";
}

PetscErrorCode describe_model(const Model *model, json_t **summary) {
  PetscFunctionBeginUser;
  int ranks;
  CellCounts counts;
  PetscCallMPI(MPI_Comm_size(model->mesh->comm, &ranks));
  PetscCall(model_count_cells(model, &counts));
  *summary = json_pack("{ss ss ss si sI sI sI sI sI}", "version", TESSERA_VERSION, "device",
                       device_name(model->hardware.device), "exchange", exchange_name(model->hardware), "ranks", ranks,
                       "cells", (json_int_t)model->mesh->global_cell_count, "hanging_cells", (json_int_t)counts.hanging,
                       "tiled_cells", (json_int_t)counts.structured, "dofs", (json_int_t)model_dof_count(model),
                       "ghost_dofs", (json_int_t)counts.ghosts);
  PetscFunctionReturn(PETSC_SUCCESS);
}

void add_solve_report(const SolveReport *report, json_t *summary) {
  json_object_update_new(summary, json_pack("{sb ss si so so}", "converged", report->converged, "preconditioner",
                                            preconditioner_names[report->preconditioner], "iterations",
                                            report->iterations, "residual", json_number(report->residual),
                                            "residual_floor", json_number(report->residual_floor)));
  if (report->is_nonlinear) json_object_set_new(summary, "newton_iterations", json_integer(report->newton_iterations));
}

PetscErrorCode add_solution_results(const Solution *solution, const Probes *probes, const double *error_estimate,
                                    json_t *summary) {
  PetscFunctionBeginUser;
  PetscCall(add_cell_results(solution, summary));
  if (error_estimate) json_object_set_new(summary, "error_estimate", json_number(*error_estimate));
  PetscCall(add_probe_results(solution, probes, summary));
  PetscCall(add_boundary_results(solution, summary));
  PetscCall(add_joint_results(solution->model, solution->quantities, &solution->values, summary));
  PetscFunctionReturn(PETSC_SUCCESS);
}
