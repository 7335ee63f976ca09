/* The parts of summary.json that all studies share. All of it is collective, and every rank gets the same object. */
#pragma once
#include "model/measure/probes.h"

/* Begins a new summary with the hardware and the size of the model. */
PetscErrorCode describe_model(const Model *model, json_t **summary);
void add_solve_report(const SolveReport *report, json_t *summary);
/* The results on the cells, at the probes and on the boundaries. The estimate stands between them, unless it is NULL.
 */
PetscErrorCode add_solution_results(const Solution *solution, const Probes *probes, const double *error_estimate,
                                    json_t *summary);

static inline const char *device_name(Device device) { return device == ON_GPU ? "cuda" : "cpu"; }
