/* What the joints join and pass, for the summary and for `tessera check`. */
#pragma once
#include "model/measure/quantities.h"
#include "model/model.h"

/* Collective. Adds `joints` to the summary, if the problem has any. `u` may be on any device. */
PetscErrorCode add_joint_results(const Model *model, const Quantities *quantities, const GhostedVector *u,
                                 json_t *summary);

/* Collective. The forces of the neighboring sectors on this rank's links: their sum, and that of their magnitudes. */
PetscErrorCode measure_periodic_forces(const Model *model, const GhostedVector *u, double total[3], double *magnitudes);

/* For `tessera check`: adds the joints and the parts that touch to a report, and prints them from it. */
void describe_contacts(const Model *model, json_t *report);
void say_contacts(const json_t *report);
